import { describe, expect, it } from 'vitest';
import { describeComparison } from '../../../app/cli/reports/adaptation.js';
import { beforeAndAfter } from '../../../research/training/adaptation/before-and-after.js';
import { upTo } from '../../support/network.js';

const people = upTo(10).map((person) => `subject-${person}`);

/** Ten people with four images each. The first `rejected` people fail once, and the first impostors score as given. */
function outcome({ rejected = 0, highest = [], usable = 4 } = {}) {
  const pairs = upTo((usable * (usable - 1)) / 2);
  return {
    acquired: people.map((subject) => ({ subject, images: 4, usable })),
    genuine: people.flatMap((subject, person) =>
      pairs.map((pair) => ({ subjects: [subject, subject], score: pair === 0 && person < rejected ? 40 : 90 })),
    ),
    impostors: upTo(900).map((k) => ({ subjects: [people[k % 10], people[(k + 1) % 10]], score: highest[k] ?? 3 })),
  };
}

describe('before and after adapting', () => {
  it.each([
    ['no better', {}, {}],
    ['no better', { rejected: 1 }, {}],
    ['better', { rejected: 8 }, {}],
    ['better', { usable: 3 }, {}],
    ['worse', {}, { rejected: 8 }],
    ['worse', {}, { usable: 3 }],
    ['worse', { rejected: 8 }, { highest: [55] }],
    ['worse', { rejected: 8 }, { highest: Array(40).fill(25) }],
    ['safer', { highest: [55] }, { rejected: 8 }],
    ['safer', { highest: Array(40).fill(25) }, {}],
  ])('is %s, case %#', (verdict, before, after) => {
    const comparison = beforeAndAfter(outcome(before), outcome(after), 'split');
    expect(comparison.verdict).toBe(verdict);
    expect(describeComparison(comparison).at(-1)).toContain(`The new model is ${verdict}`);
  });

  it('counts the pairs of a refused image as false rejections', () => {
    const { after } = beforeAndAfter(outcome(), outcome({ usable: 3, rejected: 2 }), 'split');
    expect(after).toMatchObject({ images: 40, refusedImages: 10, genuinePairs: 60, falseRejections: 32, eer: 0 });
  });

  it('claims nothing without genuine pairs', () => {
    expect(beforeAndAfter(outcome({ usable: 1 }), outcome({ usable: 1 }), 'folds')).toBeNull();
  });
});
