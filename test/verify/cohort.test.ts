import fc from 'fast-check';
import { expect, it } from 'vitest';
import { loadModel } from '../../src/engine/model-file.js';
import { scoreOfFmr } from '../../src/match/score.js';
import { cohortFactor, lowered } from '../../verify/cohort.js';
import { upTo } from '../support/network.js';

const { calibration: scale } = await loadModel();

async function after(score, scores, hands = scores.length) {
  const all = scores.toSorted((a, b) => b - a).map((rival, pseudonym) => ({ score: rival, pseudonym }));
  const rivals = async (count, leftOut) => all.filter(({ pseudonym }) => !leftOut.includes(pseudonym)).slice(0, count);
  const cohort = { hands, rivals };
  return lowered(scale, score, await cohortFactor(scale, { score, leftOut: [] }, cohort, async () => cohort));
}

it('never raises a score', () => {
  const score = fc.double({ min: 0, max: 400, noNaN: true });
  const property = fc.asyncProperty(score, fc.array(score, { maxLength: 30 }), async (own, rivals) => {
    expect(await after(own, rivals)).toBeLessThanOrEqual(own + 1e-9);
  });
  return fc.assert(property, { seed: 1 });
});

it.each([100, 10_000, 1_000_000])(
  'charges a gallery of %i no more for its nearest hands than one of 16',
  async (hands) => {
    const nearest = (among) => upTo(16).map((rank) => scoreOfFmr((rank + 1) / among));
    expect(await after(90, nearest(hands), hands)).toBeCloseTo(await after(90, nearest(16), 16));
  },
);

it('still notices a pattern in a large gallery', async () => {
  expect(await after(90, Array(16).fill(85), 100_000)).toBeLessThan(50);
});
