// The error-versus-discard characteristic of ISO/IEC 29794-1: does FNMR fall as the poorest captures are left out?
import type { ScoreSet } from '../scores/score-set.js';

/** Points lie at least this share of the pairs apart, which keeps the curve short for qualities of any precision. */
const LEAST_STEP = 0.002;

export interface DiscardPoint {
  /** The lowest quality that is kept. */
  readonly quality: number;
  /** The share of compared genuine pairs that are discarded, and the FNMR of the rest. */
  readonly discarded: number;
  readonly fnmr: number;
}

/** A pair has the lower quality of its two captures, and pairs of equal quality go together. Empty without qualities. */
export function errorVersusDiscard(set: ScoreSet, threshold: number): DiscardPoint[] {
  const pairs: { quality: number; fails: boolean }[] = [];
  for (let pair = 0; pair < set.length; pair++) {
    if (!set.isGenuine(pair) || Number.isNaN(set.scores[pair])) continue;
    const sides = [set.probes[pair], set.references[pair]].map((image) => set.images[image].quality ?? NaN);
    const quality = Math.min(...sides);
    if (Number.isNaN(quality) || Number.isNaN(threshold)) return [];
    pairs.push({ quality, fails: set.scores[pair] < threshold });
  }
  pairs.sort((a, b) => a.quality - b.quality);

  const points: DiscardPoint[] = [];
  let failures = pairs.filter(({ fails }) => fails).length;
  for (const [gone, { quality, fails }] of pairs.entries()) {
    const discarded = gone / pairs.length;
    const isDue = discarded >= (points.at(-1)?.discarded ?? -1) + LEAST_STEP;
    if (isDue && quality !== pairs[gone - 1]?.quality) {
      points.push({ quality, discarded, fnmr: failures / (pairs.length - gone) });
    }
    if (fails) failures--;
  }
  return points;
}
