/** From node scores to measurements: assign the nodes, find the warps that they agree on, and compare the veins. */
import { CELL_SIZE, FULL_CONFIDENCE } from '../image/vein-map.js';
import { agreementOf } from './agreement.js';
import { matchNodes, type NodePair, type NodeScores } from './assignment.js';
import { consensusWarps, inliersOf, weightedPair, type WeightedPair } from './consensus.js';
import { CELL_COUNT, correlateCells, warpCells } from './descriptor-agreement.js';
import type { Measures } from './raw-score.js';
import { refinedWarps } from './refine.js';
import type { Placed } from './placement.js';
import { ownShare } from './sensor-marks.js';
import type { Warp } from './warp.js';

export interface Alignment extends Measures {
  /** From the first pattern's frame to the second's. */
  readonly warp: Warp;
  /** The node pairs that the warp bears out. Their summed confidence is the support. */
  readonly pairs: readonly NodePair[];
}

/** In a poor capture the true warp is not always the best supported one. */
const WARPS_TRIED = 3;

/** The second pattern's descriptors on the first one's grid. Reused, because a comparison must not cost allocations. */
const warped = new Float32Array(CELL_COUNT * CELL_SIZE);

/** Refines the rough warps and measures the one that fits best. If the sensor's marks may be why, the next is tried too. */
export function bestAlignment(
  a: Placed,
  b: Placed,
  rough: readonly Warp[],
  assigned: readonly WeightedPair[] = [],
): Alignment | undefined {
  let best: Alignment | undefined;
  for (const warp of refinedWarps(a.graph, b.veins, rough)) {
    const agreement = agreementOf(a.veins, b.veins, warp);
    const [{ correlation, overlap, crosswise }, kept] = [agreement, ownShare(a, b, warp, agreement)];
    if (best === undefined || kept * correlation > best.correlation) {
      const inliers = inliersOf(assigned, warp);
      const support = kept * kept * inliers.reduce((sum, { weight }) => sum + weight, 0);
      const pairs = inliers.map(({ pair }) => pair);
      warpCells(b.descriptors, warp, warped, a.descriptors);
      const { likeness, area } = correlateCells(a.descriptors, warped, FULL_CONFIDENCE);
      const own = { correlation: kept * correlation, crosswise: kept * crosswise, likeness: kept * likeness };
      best = { ...own, overlap, area, support, warp, pairs };
    }
    if (kept === 1) break;
  }
  return best;
}

/** Undefined if the nodes agree on no warp. */
export function checkGeometry(a: Placed, b: Placed, scores: NodeScores): Alignment | undefined {
  const assigned = matchNodes(scores).map((pair) =>
    weightedPair(a.graph, b.graph, pair, Math.exp(scores.logs[pair[0] * (scores.columns + 1) + pair[1]])),
  );
  return bestAlignment(a, b, consensusWarps(b.graph, assigned, WARPS_TRIED), assigned);
}
