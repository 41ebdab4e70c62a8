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

/** The compared genuine pairs, each with the lower quality of its two captures. Empty without qualities. */
export function genuineQualities(set: ScoreSet): { quality: number; score: number }[] {
  const pairs = [];
  for (const pair of set.genuinePairs()) {
    if (Number.isNaN(set.scores[pair])) continue;
    const quality = Math.min(...[set.probes[pair], set.references[pair]].map((at) => set.images[at].quality ?? NaN));
    if (Number.isNaN(quality)) return [];
    pairs.push({ quality, score: set.scores[pair] });
  }
  return pairs;
}

/** Pairs of equal quality go together. */
export function errorVersusDiscard(set: ScoreSet, threshold: number): DiscardPoint[] {
  const pairs = Number.isNaN(threshold) ? [] : genuineQualities(set).sort((a, b) => a.quality - b.quality);
  const points: DiscardPoint[] = [];
  let failures = pairs.filter(({ score }) => score < threshold).length;
  for (const [gone, { quality, score }] of pairs.entries()) {
    const discarded = gone / pairs.length;
    const isDue = discarded >= (points.at(-1)?.discarded ?? -1) + LEAST_STEP;
    if (isDue && quality !== pairs[gone - 1]?.quality) {
      points.push({ quality, discarded, fnmr: failures / (pairs.length - gone) });
    }
    if (score < threshold) failures--;
  }
  return points;
}
