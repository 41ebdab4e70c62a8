/** From node scores to measurements: the assigned nodes propose warps, and the descriptors refine and score them. */
import type { VeinPattern } from '../graph/pattern.js';
import type { VeinMaps } from '../image/vein-map.js';
import { matchNodes, type NodePair, type NodeScores } from './assignment.js';
import { consensusWarps, inliersOf, supportOf, weightedPair } from './consensus.js';
import { type Aligned, refineWarp } from './dense-alignment.js';
import { fisherZ } from './descriptor-agreement.js';
import { agreementOf, type Measures } from './raw-score.js';
import type { Warp } from './warp.js';

export interface Alignment extends Measures {
  /** From the first pattern's frame to the second's. */
  readonly warp: Warp;
  /** The node pairs that the warp bears out. */
  readonly pairs: readonly NodePair[];
}

/** In a poor capture the true warp is not always the best supported one. */
const WARPS_TRIED = 2;

/** Steps on the coarse copies for every warp, and then for the best; and the most on the descriptors, which a rolled hand needs. */
const STEPS = { trial: 2, coarse: 2, fine: 12 };

/**
 * Nine impostors in ten agree less than this on the coarse copies. The nodes' support counts as in the raw score, since
 * other light changes a hand's broad shapes more than its veins.
 */
const LEAST_AGREEMENT = 0.55;

/** Of their correlation on the coarse copies, such pairs keep about this share on the descriptors themselves. */
const COARSE_SHARE = 0.4;

const promiseOf = ({ likeness, area }: Aligned): number => fisherZ(likeness, area);

/** Refines the rough warps, of which there is at least one, and measures the one that fits best. */
export function alignDensely(
  a: VeinMaps,
  b: VeinMaps,
  rough: readonly Warp[],
  supportAt: (warp: Warp) => number = () => 0,
): Aligned {
  const [best] = rough
    .map((warp) => refineWarp(a.coarse, b.coarse, warp, STEPS.trial))
    .sort((p, q) => promiseOf(q) - promiseOf(p));
  const coarse = refineWarp(a.coarse, b.coarse, best.warp, STEPS.coarse);
  return agreementOf({ ...coarse, support: supportAt(coarse.warp) }) < LEAST_AGREEMENT
    ? { ...coarse, likeness: COARSE_SHARE * coarse.likeness }
    : refineWarp(a.descriptors, b.descriptors, coarse.warp, STEPS.fine);
}

/** `guesses` are tried beside the warps that the nodes agree on. Undefined if there is no warp to try. */
export function checkGeometry(
  a: VeinPattern,
  b: VeinPattern,
  scores: NodeScores,
  guesses: readonly Warp[] = [],
): Alignment | undefined {
  const assigned = matchNodes(scores).map((pair) =>
    weightedPair(a.graph, b.graph, pair, Math.exp(scores.logs[pair[0] * (scores.columns + 1) + pair[1]])),
  );
  const rough = [...consensusWarps(b.graph, assigned, WARPS_TRIED), ...guesses];
  if (rough.length === 0) return undefined;
  const supportAt = (warp: Warp): number => supportOf(b.graph, inliersOf(assigned, warp), warp);
  const aligned = alignDensely(a, b, rough, supportAt);
  const pairs = inliersOf(assigned, aligned.warp).map(({ pair }) => pair);
  return { ...aligned, support: supportAt(aligned.warp), pairs };
}
