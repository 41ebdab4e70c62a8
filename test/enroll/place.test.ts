import { expect, test } from 'vitest';
import { place } from '../../enroll/place.js';

/** "left* null" is a subject with a left hand that the capture matches, and an unstated one that it does not; ~ falls just short. */
const ownHands = (text) =>
  text
    .split(' ')
    .filter(Boolean)
    .map((word) => ({
      hand: word.startsWith('null') ? null : word.replace(/[*~]/, ''),
      samples: 1,
      score: word.endsWith('*') ? 90 : word.endsWith('~') ? 49.9 : 10,
    }));

function outcome(own, stated, options) {
  try {
    const { hand, statesSide } = place('subject-1', stated, ownHands(own), options);
    return statesSide ? `becomes ${hand}` : hand;
  } catch (error) {
    return error.reason;
  }
}

test.each([
  ['', null, null, null],
  ['', 'left', 'left', 'left'],
  ['null*', null, null, null],
  ['null', null, 'disagrees', null],
  ['null*', 'left', 'becomes left', 'becomes left'],
  ['null', 'left', 'left', 'left'],
  ['left*', null, 'left', 'left'],
  ['left', null, 'disagrees', null],
  ['left', 'left', 'disagrees', 'left'],
  ['left', 'right', 'right', 'right'],
  ['left~', 'left', 'disagrees', 'left'],
  ['left~', null, 'disagrees', null],
  ['left~', 'right', 'right', 'right'],
  ['left~ right*', 'left', 'wrong-hand', 'left'],
  ['left right~', 'left', 'disagrees', 'left'],
  ['left*', 'right', 'wrong-hand', 'right'],
  ['left right*', null, 'right', 'right'],
  ['left right*', 'left', 'wrong-hand', 'left'],
  ['left null*', 'left', 'wrong-hand', 'left'],
  ['left null*', 'right', 'becomes right', 'becomes right'],
  ['left null', 'right', 'disagrees', 'right'],
])('with the hands "%s", a capture stated as %s gives %s, and forced %s', (own, stated, plain, forced) => {
  expect([false, true].map((force) => outcome(own, stated, { force, secondHand: true }))).toEqual([plain, forced]);
});

test.each(['null', 'left', 'left~', 'left null'])(
  'with the hands "%s", even force makes no new side unasked',
  (own) => {
    expect(outcome(own, 'right', { force: true })).toBe('second-hand');
    expect(outcome(own, 'right', {})).toBe(own === 'left null' ? 'disagrees' : 'second-hand');
  },
);

test('suggests stating the side only where the subject may have another hand', () => {
  expect(() => place('subject-1', null, ownHands('null'), {})).toThrow(/left or right/);
  expect(() => place('subject-1', null, ownHands('left right'), {})).toThrow(/whose hand/);
});
