/** The turns, shifts and scalings that most of the assigned node pairs agree on. */
import type { VeinGraph } from '../graph/vein-graph.js';
import type { NodePair } from './assignment.js';
import { applyWarp, fitWarp, type LineConstraint, rotationOf, similarity, type Warp } from './warp.js';

export interface WeightedPair {
  readonly pair: NodePair;
  /** The matcher's confidence, from 0 to 1. */
  readonly weight: number;
}

/** Every two of this many most confident pairs propose a similarity. */
const PROPOSERS = 28;

/** Nodes closer than this, in pixels, fix no angle. */
const SHORTEST_BASELINE = 22;

/** The inscribed circle grows or shrinks with the pose by less than this factor. */
const MAX_SCALING = 1.4;

/** Nodes of one vein point alike, within about 25°, and slide along it by up to their spacing. */
const MAX_TANGENT_SINE = 0.42;
const INLIER_DISTANCE = 11;
const SLIDE_WEIGHT = 0.15;

const NEARLY_RIGID = { stretch: 6, bend: 30 };

function pointAlike(a: VeinGraph, b: VeinGraph, [i, j]: NodePair, rotation: number): boolean {
  return Math.abs(Math.sin(b.tangent[j] - a.tangent[i] - rotation)) < MAX_TANGENT_SINE;
}

/** The pairs that a warp bears out, each weighted down by its distance. */
export function inliersOf(a: VeinGraph, b: VeinGraph, pairs: readonly WeightedPair[], warp: Warp): WeightedPair[] {
  const rotation = rotationOf(warp);
  const inliers: WeightedPair[] = [];
  for (const { pair, weight } of pairs) {
    const landed = applyWarp(warp, a.x[pair[0]], a.y[pair[0]]);
    const miss = ((landed[0] - b.x[pair[1]]) ** 2 + (landed[1] - b.y[pair[1]]) ** 2) / INLIER_DISTANCE ** 2;
    if (miss < 1 && pointAlike(a, b, pair, rotation)) inliers.push({ pair, weight: weight * (1 - miss / 2) });
  }
  return inliers;
}

export const totalWeight = (pairs: readonly WeightedPair[]): number =>
  pairs.reduce((sum, { weight }) => sum + weight, 0);

function propose(a: VeinGraph, b: VeinGraph, first: NodePair, second: NodePair): Warp | undefined {
  const ax = a.x[second[0]] - a.x[first[0]];
  const ay = a.y[second[0]] - a.y[first[0]];
  const bx = b.x[second[1]] - b.x[first[1]];
  const by = b.y[second[1]] - b.y[first[1]];
  const baseline = ax * ax + ay * ay;
  const growth = (bx * bx + by * by) / baseline;
  if (baseline < SHORTEST_BASELINE ** 2 || growth > MAX_SCALING ** 2 || growth < MAX_SCALING ** -2) return undefined;
  const real = (ax * bx + ay * by) / baseline;
  const imaginary = (ax * by - ay * bx) / baseline;
  const rotation = Math.atan2(imaginary, real);
  if (!pointAlike(a, b, first, rotation) || !pointAlike(a, b, second, rotation)) return undefined;
  return similarity([a.x[first[0]], a.y[first[0]]], [b.x[first[1]], b.y[first[1]]], real, imaginary);
}

function constraintsOf(a: VeinGraph, b: VeinGraph, { pair: [i, j], weight }: WeightedPair): LineConstraint[] {
  const [from, to] = [[a.x[i], a.y[i]] as const, [b.x[j], b.y[j]] as const];
  const [cos, sin] = [Math.cos(b.tangent[j]), Math.sin(b.tangent[j])];
  return [
    { from, to, normal: [-sin, cos], weight },
    { from, to, normal: [cos, sin], weight: SLIDE_WEIGHT * weight },
  ];
}

/** Up to `count` warps, the best supported first, each resting mostly on pairs that the earlier ones left over. */
export function consensusWarps(a: VeinGraph, b: VeinGraph, pairs: readonly WeightedPair[], count: number): Warp[] {
  const proposers = pairs.toSorted((p, q) => q.weight - p.weight).slice(0, PROPOSERS);
  const proposals: { warp: Warp; inliers: WeightedPair[]; support: number }[] = [];
  for (let second = 1; second < proposers.length; second++) {
    for (let first = 0; first < second; first++) {
      const warp = propose(a, b, proposers[first].pair, proposers[second].pair);
      if (warp === undefined) continue;
      const inliers = inliersOf(a, b, pairs, warp);
      proposals.push({ warp, inliers, support: totalWeight(inliers) });
    }
  }
  const used = new Set<NodePair>();
  const warps: Warp[] = [];
  for (const proposal of proposals.sort((p, q) => q.support - p.support)) {
    if (2 * proposal.inliers.filter(({ pair }) => used.has(pair)).length > proposal.inliers.length) continue;
    const warp = fitWarp(
      proposal.inliers.flatMap((inlier) => constraintsOf(a, b, inlier)),
      proposal.warp,
      NEARLY_RIGID,
    );
    for (const { pair } of [...proposal.inliers, ...inliersOf(a, b, pairs, warp)]) used.add(pair);
    if (warps.push(warp) === count) break;
  }
  return warps;
}
