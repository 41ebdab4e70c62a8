/** From node scores to evidence: assign the nodes, find the warp that they agree on, and compare the veins under it. */
import type { VeinGraph } from '../graph/vein-graph.js';
import type { Placement } from '../image/hand-frame.js';
import { correlation, stillness } from './agreement.js';
import { matchNodes, type NodePair, type NodeScores } from './assignment.js';
import { consensusWarps, inliersOf, totalWeight, type WeightedPair } from './consensus.js';
import { refineWarp } from './refine.js';
import type { Warp } from './warp.js';

export interface Checked {
  readonly veins: Int8Array;
  readonly graph: VeinGraph;
  readonly placement: Placement;
}

export interface Alignment {
  /** 0 where the nodes agree on no warp. */
  readonly evidence: number;
  readonly correlation: number;
  /** The summed confidence of the pairs that the warp bears out. */
  readonly support: number;
  readonly pairs: readonly NodePair[];
  readonly warp?: Warp;
}

/** In a poor capture the true warp is not always the best supported one. */
const WARPS_TRIED = 3;

/** A sensor's flaws may account for this much correlation; a hand that truly has not moved gives far more. */
const SENSOR_SHARE = 0.5;

/** No two captures correlate more; the bound keeps an image's score against itself finite. */
const MAX_CORRELATION = 0.99;

/** Evidence for each node pair that the matcher is sure of and the warp bears out. */
const SUPPORT_WEIGHT = 0.01;

function assignedPairs(scores: NodeScores): WeightedPair[] {
  const weightOf = ([row, column]: NodePair): number => Math.exp(scores.logs[row * (scores.columns + 1) + column]);
  return matchNodes(scores).map((pair) => ({ pair, weight: weightOf(pair) }));
}

export function checkGeometry(a: Checked, b: Checked, scores: NodeScores): Alignment {
  const assigned = assignedPairs(scores);
  let best: Alignment = { evidence: 0, correlation: 0, support: 0, pairs: [] };
  for (const rough of consensusWarps(a.graph, b.graph, assigned, WARPS_TRIED)) {
    const warp = refineWarp(a.graph, b.veins, rough);
    const inliers = inliersOf(a.graph, b.graph, assigned, warp);
    const [found, support] = [correlation(a.veins, b.veins, warp), totalWeight(inliers)];
    const discount = SENSOR_SHARE * stillness(a.placement, b.placement, warp);
    const earned = Math.min(MAX_CORRELATION, (found - discount) / (1 - discount));
    const evidence = earned > 0 ? Math.atanh(earned) + (SUPPORT_WEIGHT * support * earned) / found : 0;
    if (evidence > best.evidence)
      best = { evidence, correlation: found, support, pairs: inliers.map(({ pair }) => pair), warp };
  }
  return best;
}
