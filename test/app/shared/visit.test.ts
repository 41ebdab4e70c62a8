import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { isBlank, RecentFrames } from '../../../app/shared/frames.js';
import { VisitTracker } from '../../../app/shared/visit.js';
import { flatFrame } from '../../support/terminal.js';

const EMPTY = { seconds: 1 };
const resting = (hand, seconds, more = {}) => ({ hand, seconds, ...more });

/** Plays shots to a tracker, with a perfect finder. Hands under 3 are enrolled. Only every `lookEvery`th frame is offered. */
function play(shots, { fps = 15, lookEvery = 1 } = {}) {
  const [recent, tracker] = [new RecentFrames(), new VisitTracker()];
  const result = { bursts: [], looks: 0, recent };
  const handOf = new Map();
  let count = 0;
  for (const { hand = 0, seconds, x = () => 0.5, usable = true, found = true, frozen, level = 40 * hand } of shots) {
    const first = count;
    for (; count < first + seconds * fps; count++) {
      const frame = flatFrame(level, frozen ? first : count, (1000 * count) / fps);
      handOf.set(frame, hand);
      if (!recent.add(frame) || count % lookEvery > 0 || !tracker.wantsLook(frame)) continue;
      result.looks++;
      const sighting = { hand: hand && found ? { x: x(count - first), y: 0.5, radius: 0.2 } : null, usable };
      let step = tracker.see(recent.frames, sighting);
      if (step.kind === 'compare') {
        tracker.compared(step.burst, handOf.get(step.earlier.at(-1)) === hand);
        step = tracker.see(recent.frames, sighting);
      }
      if (step.kind !== 'decide') continue;
      result.bursts.push({ hand, frames: step.burst });
      tracker.decided(step.burst, { tryAgain: hand >= 3 });
    }
  }
  return { ...result, hands: result.bursts.map(({ hand }) => hand) };
}

describe('a visit', () => {
  it('decides once on a resting hand, and again when it has left and come back', () => {
    expect(play([resting(1, 10), EMPTY, resting(1, 10)]).hands).toEqual([1, 1]);
  });

  it('gives a resting impostor a second try with more and newer frames, and no third', () => {
    const { bursts } = play([resting(3, 60)]);
    const [first, second] = bursts.map(({ frames }) => frames);
    expect(bursts).toHaveLength(2);
    expect(second.length).toBeGreaterThan(first.length);
    expect(second[0].at).toBeGreaterThan(first.at(-1).at);
  });

  it('decides on a hand that replaces another in the same place, with no empty frame', () => {
    expect(play([resting(1, 2), resting(2, 2), resting(3, 3), resting(1, 2)]).hands).toEqual([1, 2, 3, 3, 1]);
  });

  it.each([
    ['moves', resting(1, 2, { x: () => 0.8, level: 90 })],
    ['is missed by the finder', resting(1, 5, { found: false })],
    ['is hidden by a flash', resting(1, 0.3, { found: false, level: 250 })],
    ['is unusable for a while', resting(1, 5, { usable: false, level: 90 })],
  ])('goes on when the hand %s', (_, shot) => {
    expect(play([resting(1, 0.4), shot, resting(1, 2)]).hands).toEqual([1]);
  });

  it('waits until the hand is steady and usable', () => {
    const [moving, poor] = [resting(1, 3, { x: (frame) => 0.02 * frame }), resting(1, 3, { usable: false })];
    expect([play([moving]).hands, play([poor]).hands]).toEqual([[], []]);
    expect([play([moving, resting(1, 1)]).hands, play([poor, resting(1, 2)]).hands]).toEqual([[1], [1]]);
  });

  it('looks no more at a scene that does not change', () => {
    for (const shot of [resting(0, 2), resting(1, 2)]) {
      expect(play([{ ...shot, seconds: 60 }]).looks).toBe(play([shot]).looks);
    }
  });

  it('serves each visitor once, and each impostor twice, at any frame rate and on a slow machine', () => {
    const visits = fc.array(fc.record({ hand: fc.integer({ min: 1, max: 5 }), gap: fc.boolean() }), { maxLength: 5 });
    const pace = fc.record({ fps: fc.constantFrom(5, 15, 30), lookEvery: fc.integer({ min: 1, max: 5 }) });
    const property = fc.property(visits, pace, (all, options) => {
      const distinct = all.filter(({ hand, gap }, k) => gap || hand !== all[k - 1]?.hand);
      const shots = all.flatMap(({ hand, gap }) => [resting(0, gap ? 2 : 0), resting(hand, 5)]);
      expect(play(shots, options).hands).toEqual(distinct.flatMap(({ hand }) => (hand < 3 ? [hand] : [hand, hand])));
    });
    fc.assert(property, { seed: 1, numRuns: 25 });
  });
});

describe('a frozen camera', () => {
  it('is noticed, decides nothing, and is forgiven by a new frame', () => {
    const frozen = resting(1, 3, { frozen: true });
    expect(play([EMPTY, frozen])).toMatchObject({ hands: [], recent: { isFrozen: true } });
    expect(play([EMPTY, frozen, resting(1, 1)])).toMatchObject({ hands: [1], recent: { isFrozen: false } });
  });

  /** Plays 20 s at 10 frames a second, of a stream that changes only at key frames, and then only if `changes`. */
  function statesOf({ hand = null, keyEvery, changes }) {
    const recent = Object.assign(new RecentFrames(), { hand });
    const states = Array.from({ length: 200 }, (_, count) => {
      const noise = changes ? Math.floor(count / keyEvery) : 0;
      recent.add({ ...flatFrame(40, noise, 100 * count), isKey: count % keyEvery === 0 });
      return recent.isFrozen;
    });
    return states.filter((state, k) => state !== states[k - 1]);
  }

  it('is told from an empty scene that changes only at key frames, and does not flap with them', () => {
    const hand = { x: 0.5, y: 0.5, radius: 0.2 };
    for (const keyEvery of [10, 40, 80]) {
      expect(statesOf({ keyEvery, changes: true })).toEqual([false]);
      expect(statesOf({ keyEvery, changes: false })).toEqual([false, true]);
      expect(statesOf({ keyEvery, changes: true, hand })).toEqual([false, true]);
    }
  });

  it('is blank with no noise, under a clock too, and not when the scene is only dark', () => {
    const black = { data: new Uint8Array(128 * 96), width: 128, height: 96 };
    const clocked = { ...black, data: black.data.slice().fill(255, 0, 300) };
    const grey = { ...black, data: black.data.slice().fill(128), isKey: true };
    const dark = { ...black, data: black.data.map((_, i) => i % 3) };
    expect([black, clocked, grey, dark].map(isBlank)).toEqual([true, true, true, false]);
  });

  it('is not suspected of a scene with no light', () => {
    const recent = new RecentFrames();
    for (const at of [0, 5000]) recent.add({ data: new Uint8Array(12), width: 4, height: 3, at });
    expect(recent.isFrozen).toBe(false);
  });
});
