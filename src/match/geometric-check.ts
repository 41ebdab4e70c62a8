/** From node scores to evidence: assign the nodes, find the warp that they agree on, and compare the veins under it. */
import type { VeinPattern } from '../graph/pattern.js';
import { clamp } from '../image/plane.js';
import { type Agreement, agreementOf } from './agreement.js';
import { matchNodes, type NodePair, type NodeScores } from './assignment.js';
import { consensusWarps, inliersOf, totalWeight, type WeightedPair } from './consensus.js';
import { refineWarp } from './refine.js';
import { sensorShare } from './sensor-flaws.js';
import type { Warp } from './warp.js';
import { sparsityFactor, worthOf } from './worth.js';

export interface Alignment extends Agreement {
  /** 0 where the nodes agree on no warp. */
  readonly evidence: number;
  /** The summed confidence of the pairs that the warp bears out. */
  readonly support: number;
  readonly pairs: readonly NodePair[];
  readonly warp?: Warp;
}

/** In a poor capture the true warp is not always the best supported one. */
const WARPS_TRIED = 3;

/** No two captures correlate more; the bound keeps an image's evidence against itself finite. */
const MAX_CORRELATION = 0.99;

/** What each sure node pair adds, as a share. On training people, more lifts impostors as much as genuine pairs. */
const SUPPORT_WEIGHT = 0.03;

/**
 * Suspicion of the sensor, or of sparse graphs, takes evidence down to this and no further: far short of a match, but above most
 * impostors, since a faint hand that lay still between two captures looks the same.
 */
const SUSPECT_EVIDENCE = 0.55;

function assignedPairs(scores: NodeScores): WeightedPair[] {
  const weightOf = ([row, column]: NodePair): number => Math.exp(scores.logs[row * (scores.columns + 1) + column]);
  return matchNodes(scores).map((pair) => ({ pair, weight: weightOf(pair) }));
}

function evidenceOf(
  a: VeinPattern,
  b: VeinPattern,
  warp: Warp,
  { correlation, crosswise }: Agreement,
  support: number,
): number {
  if (correlation <= 0) return 0;
  const beyond = (share: number): number => {
    const earned = clamp((correlation - share) / (1 - share), 0, MAX_CORRELATION);
    const agreement = Math.atanh(earned) + (crosswise * earned) / correlation;
    return agreement * (1 + (SUPPORT_WEIGHT * support * earned) / correlation) * worthOf(a, b);
  };
  const sure = beyond(sensorShare(a, b, warp, { correlation, crosswise })) * sparsityFactor(a, b);
  return Math.max(sure, Math.min(beyond(0), SUSPECT_EVIDENCE));
}

export function checkGeometry(a: VeinPattern, b: VeinPattern, scores: NodeScores): Alignment {
  const assigned = assignedPairs(scores);
  let best: Alignment = { evidence: 0, correlation: 0, crosswise: 0, support: 0, pairs: [] };
  for (const rough of consensusWarps(a.graph, b.graph, assigned, WARPS_TRIED)) {
    const warp = refineWarp(a.graph, b.veins, rough);
    const inliers = inliersOf(a.graph, b.graph, assigned, warp);
    const [agreement, support] = [agreementOf(a.veins, b.veins, warp), totalWeight(inliers)];
    const evidence = evidenceOf(a, b, warp, agreement, support);
    if (evidence > best.evidence)
      best = { ...agreement, evidence, support, pairs: inliers.map(({ pair }) => pair), warp };
  }
  return best;
}
