// A door's logic on a simulated clock. A frame's grey level says whose hand it shows.
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { RecentFrames } from '../../../app/shared/frames.js';
import { KeyRefusedError } from '../../../app/terminal/decider.js';
import { Door } from '../../../app/terminal/door.js';
import { Faults } from '../../../app/terminal/faults.js';
import { flatFrame } from '../../support/terminal.js';

const LEVELS = { nobody: 0, ann: 50, ben: 100, impostor: 150, blurred: 200 };
const whose = ({ data }) => Object.keys(LEVELS).find((name) => LEVELS[name] === data[0]);

const recogniser = {
  async guide(frame) {
    const reason = { nobody: 'no-hand', blurred: 'blurred' }[whose(frame)] ?? null;
    return {
      reason,
      advice: reason && 'Do better.',
      hand: reason === 'no-hand' ? null : { x: 0.5, y: 0.5, radius: 0.2 },
    };
  },
  extract: async (burst) => ({ template: whose(burst.at(-1)) }),
  compare: async (probe, [reference]) => [{ score: probe === reference ? 100 : 0 }],
};

function fairly(hand, card) {
  return hand !== 'impostor' && hand === (card ?? hand) ? { is: 'match', subject: hand } : { is: 'no-match' };
}

function doorWith({ needsCard = false, answer = fairly } = {}) {
  const [events, attempts, visits, abandoned] = [[], [], [], []];
  const recent = new RecentFrames();
  const emit = ({ event, subject, reason }) => events.push([event, subject ?? reason].join(' ').trim());
  const decide = async (burst, { card, visit }) => (
    attempts.push(card),
    visits.push(visit),
    answer(whose(burst.at(-1)), card)
  );
  const faults = new Faults(emit);
  const listeners = { onLook: (hand) => (recent.hand = hand), onAbandoned: (reason) => abandoned.push(reason) };
  const door = new Door({ recogniser, decider: { decide }, needsCard, timeoutMs: 3000, ...listeners }, faults, emit);
  let count = 0;
  /** Under `frozen`, only a clock in a corner changes. A `busy` terminal attends to none of these frames. */
  async function show(hand, seconds, { frozen = false, busy = false } = {}) {
    for (let left = 10 * seconds; left > 0; left--) {
      vi.advanceTimersByTime(100);
      const [oldest] = recent.frames;
      const frame = flatFrame(LEVELS[hand], frozen ? 0 : count, performance.now());
      frame.data[1] += count++ % 3;
      const isNew = recent.add(frame);
      // The camera reuses the memory of the frames that it drops.
      if (!recent.frames.includes(oldest)) oldest?.data.fill(LEVELS.impostor);
      if (isNew && !busy) await door.attend(recent.frames);
    }
  }
  return { events, attempts, visits, abandoned, recent, faults, show, swipe: (name) => door.presentCard(name) };
}

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

it('gives each visit one verdict, whether the hand stays for a second try or not', async () => {
  const { events, attempts, visits, show } = doorWith();
  for (const [hand, seconds] of [
    ['impostor', 10],
    ['ann', 10],
    ['impostor', 0.5],
    ['ben', 1],
    ['impostor', 0.5],
  ]) {
    await show(hand, seconds);
  }
  await show('nobody', 1);
  expect(events).toEqual(['no-match', 'match ann', 'no-match', 'match ben', 'no-match']);
  expect([attempts.length, new Set(visits).size, visits[0]]).toEqual([6, 5, visits[1]]);
});

it('reports only the match when the second try succeeds', async () => {
  const answers = [{ is: 'no-match' }, { is: 'match', subject: 'ann' }];
  const { events, show } = doorWith({ answer: () => answers.shift() });
  await show('ann', 5);
  await show('nobody', 1);
  expect(events).toEqual(['match ann']);
});

it('advises once on a pattern that many hands share, and reports one failure', async () => {
  const { events, show } = doorWith({ answer: () => ({ is: 'no-match', sharedPattern: true }) });
  await show('ann', 5);
  await show('nobody', 1);
  expect(events).toEqual(['advice shared-pattern', 'no-match']);
});

it('advises once on lasting trouble, and not on a hand that is on its way in', async () => {
  const { events, show } = doorWith();
  for (const [hand, seconds] of [
    ['blurred', 0.3],
    ['ann', 1],
    ['nobody', 5],
    ['blurred', 5],
    ['ben', 1],
  ]) {
    await show(hand, seconds);
  }
  expect(events).toEqual(['match ann', 'advice blurred', 'match ben']);
});

it('stays shut on a match that comes late, and tries again once the server is back', async () => {
  const delays = [3001, 2900];
  const answer = (hand) => (vi.advanceTimersByTime(delays.shift()), fairly(hand));
  const { events, faults, show } = doorWith({ answer });
  await show('ann', 5);
  expect(events).toEqual(['server-unreachable', 'no-decision']);
  faults.end('server-recovered');
  await show('ann', 5);
  expect(events).toEqual(['server-unreachable', 'no-decision', 'server-recovered', 'match ann']);
});

it('reports each visit during an outage, and tells a refused key from a server that is down', async () => {
  const { events, show } = doorWith({ answer: () => Promise.reject(new KeyRefusedError('Revoked.')) });
  for (const hand of ['ann', 'nobody', 'ben']) await show(hand, 3);
  expect(events).toEqual(['key-refused', 'no-decision', 'no-decision']);
});

it('opens for nobody while its camera is lent, nor afterwards for the hand that is still there', async () => {
  const { events, attempts, abandoned, faults, show } = doorWith();
  faults.begin('camera-lent');
  for (const hand of ['blurred', 'nobody', 'ann']) await show(hand, 2);
  faults.end('camera-returned');
  await show('ann', 2);
  expect([events, attempts, abandoned]).toEqual([
    ['camera-lent', 'advice blurred', 'no-decision', 'camera-returned'],
    [],
    [],
  ]);
  for (const hand of ['nobody', 'ann']) await show(hand, 1);
  expect(events.at(-1)).toBe('match ann');
});

it('notes a visit that ends with advice, and none that goes on to a decision', async () => {
  const { abandoned, show } = doorWith();
  for (const hand of ['blurred', 'nobody', 'blurred', 'ann', 'nobody']) await show(hand, 2);
  expect(abandoned).toEqual(['blurred']);
});

it('judges no frozen hand under a running clock, even from frames that came before its first look', async () => {
  const { attempts, recent, show } = doorWith();
  await show('ann', 1, { frozen: true, busy: true });
  await show('ann', 3, { frozen: true });
  expect([attempts.length, recent.isFrozen]).toEqual([0, true]);
  await show('ann', 1);
  expect([attempts.length, recent.isFrozen]).toEqual([1, false]);
});

it('reports a lock for each visit, and its end when it runs out or is lifted', async () => {
  let isLocked = true;
  const answer = (hand) => (isLocked ? { is: 'locked', what: 'terminal', retryAfter: 10 } : fairly(hand));
  const { events, show } = doorWith({ answer });
  await show('ann', 12);
  await show('ben', 1);
  isLocked = false;
  await show('ann', 12);
  expect(events).toEqual(['locked', 'unlocked', 'locked', 'unlocked', 'match ann']);
});

describe('with cards', () => {
  it('verifies a card that comes before or after the hand, once', async () => {
    const { events, attempts, show, swipe } = doorWith({ needsCard: true });
    swipe('ann');
    for (const hand of ['nobody', 'ann', 'nobody', 'ann', 'ben']) await show(hand, 1);
    swipe('ben');
    await show('ben', 1);
    expect(events).toEqual(['match ann', 'advice no-card', 'advice no-card', 'match ben']);
    expect(attempts).toEqual(['ann', 'ben']);
  });

  it('forgets a card after a few seconds, and after a hand that is not its own', async () => {
    const { events, attempts, show, swipe } = doorWith({ needsCard: true });
    swipe('ann');
    await show('nobody', 6);
    await show('ann', 1);
    await show('nobody', 1);
    swipe('ann');
    await show('ben', 0.5);
    await show('ann', 1);
    expect([events, attempts]).toEqual([['advice no-card', 'no-match', 'advice no-card'], ['ann']]);
  });

  it("does not charge the next person's card with the hand that has just matched", async () => {
    const { events, show, swipe } = doorWith({ needsCard: true });
    for (const card of ['ann', 'ben']) {
      swipe(card);
      await show('ann', 2);
    }
    await show('ben', 1);
    expect(events).toEqual(['match ann', 'match ben']);
  });

  it.each([0.5, 2, 4])('takes a card that the reader repeats every %d s for one', async (seconds) => {
    for (const [hand, tries, verdict] of [
      ['impostor', ['ann', 'ann'], 'no-match'],
      ['ann', ['ann'], 'match ann'],
    ]) {
      const { events, attempts, show, swipe } = doorWith({ needsCard: true });
      for (let count = 0; count < 20; count++) {
        swipe('ann');
        await show(hand, seconds);
      }
      expect([attempts, events]).toEqual([tries, [verdict]]);
    }
  });

  it('lets a card holder in again who has gone and come back', async () => {
    const { events, show, swipe } = doorWith({ needsCard: true });
    for (let count = 0; count < 2; count++) {
      swipe('ann');
      for (const hand of ['ann', 'nobody']) await show(hand, 2);
    }
    expect(events).toEqual(['match ann', 'match ann']);
  });

  it('does not open for a card alone, when the picture has frozen on its holder', async () => {
    const { events, show, swipe } = doorWith({ needsCard: true });
    await show('ann', 1);
    await show('ann', 7, { frozen: true });
    swipe('ann');
    await show('ann', 3, { frozen: true });
    expect(events).toEqual(['advice no-card']);
  });
});
