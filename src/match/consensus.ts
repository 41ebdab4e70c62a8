/** The turns, shifts and scalings that most of the assigned node pairs agree on. */
import type { VeinGraph } from '../graph/vein-graph.js';
import type { NodePair } from './assignment.js';
import { applyWarp, rotationOf, similarity, type Warp, WarpFit } from './warp.js';

/** Two assigned nodes: where each lies, and the turn from the first one's tangent to the second's. */
export interface WeightedPair {
  readonly pair: NodePair;
  /** The matcher's confidence, from 0 to 1. */
  readonly weight: number;
  readonly ax: number;
  readonly ay: number;
  readonly bx: number;
  readonly by: number;
  readonly cos: number;
  readonly sin: number;
}

/** Every two of this many most confident pairs propose a similarity. */
const PROPOSERS = 24;

/** Nodes closer than this, in pixels, fix no angle. */
const SHORTEST_BASELINE = 22;

/** The hand's circle grows or shrinks with the pose by less than this factor. */
const MAX_SCALING = 1.4;

/** Nodes of one vein point alike, within about 25°, and slide along it by up to their spacing. */
const MAX_TANGENT_SINE = 0.42;
const INLIER_DISTANCE = 11;
const SLIDE_WEIGHT = 0.15;

/** A warp with less than this share of the best one's support is not worth trying. */
const LEAST_RIVALRY = 0.3;

const NEARLY_RIGID = { stretch: 6, bend: 30, inertia: 0.05 };

export function weightedPair(a: VeinGraph, b: VeinGraph, pair: NodePair, weight: number): WeightedPair {
  const turn = b.tangent[pair[1]] - a.tangent[pair[0]];
  const [cos, sin] = [Math.cos(turn), Math.sin(turn)];
  return { pair, weight, ax: a.x[pair[0]], ay: a.y[pair[0]], bx: b.x[pair[1]], by: b.y[pair[1]], cos, sin };
}

/** A pair's weight, lowered by how far from its partner a warp of this turn lands it; 0 if it does not agree. */
function agreement(pair: WeightedPair, x: number, y: number, cos: number, sin: number): number {
  const distance =
    ((x - pair.bx) * (x - pair.bx) + (y - pair.by) * (y - pair.by)) / (INLIER_DISTANCE * INLIER_DISTANCE);
  return distance < 1 && pointsAlike(pair, cos, sin) ? pair.weight * (1 - distance / 2) : 0;
}

const pointsAlike = (pair: WeightedPair, cos: number, sin: number): boolean =>
  Math.abs(pair.sin * cos - pair.cos * sin) < MAX_TANGENT_SINE;

/** The pairs that a warp bears out. */
export function inliersOf(pairs: readonly WeightedPair[], warp: Warp): WeightedPair[] {
  const [cos, sin] = [Math.cos(rotationOf(warp)), Math.sin(rotationOf(warp))];
  return pairs.filter((pair) => {
    const landed = applyWarp(warp, pair.ax, pair.ay);
    return agreement(pair, landed[0], landed[1], cos, sin) > 0;
  });
}

/** As σ: across the vein in pixels, and of the sine between the tangents. One hand's veins meet this closely, and look-alikes' do not. */
const EXACT = { across: 1.5, sine: 0.25 };

/** The pairs' confidence, each weighted by how exactly the warp lays one node on the other's vein. */
export function supportOf(b: VeinGraph, inliers: readonly WeightedPair[], warp: Warp): number {
  const turn = rotationOf(warp);
  return inliers.reduce((sum, { pair, weight, ax, ay, bx, by, cos, sin }) => {
    const [x, y] = applyWarp(warp, ax, ay);
    const across = (by - y) * Math.cos(b.tangent[pair[1]]) - (bx - x) * Math.sin(b.tangent[pair[1]]);
    const sine = sin * Math.cos(turn) - cos * Math.sin(turn);
    return sum + weight * Math.exp(-0.5 * ((across / EXACT.across) ** 2 + (sine / EXACT.sine) ** 2));
  }, 0);
}

/** The similarity that takes `origin` to its partner, turning and scaling by a complex number. */
interface Proposal {
  readonly origin: WeightedPair;
  readonly real: number;
  readonly imaginary: number;
  readonly support: number;
}

function propose(origin: WeightedPair, second: WeightedPair, pairs: readonly WeightedPair[]): Proposal | undefined {
  const ax = second.ax - origin.ax;
  const ay = second.ay - origin.ay;
  const bx = second.bx - origin.bx;
  const by = second.by - origin.by;
  const baseline = ax * ax + ay * ay;
  const scale = Math.sqrt((bx * bx + by * by) / baseline);
  if (baseline < SHORTEST_BASELINE * SHORTEST_BASELINE || scale > MAX_SCALING || scale < 1 / MAX_SCALING)
    return undefined;
  const real = (ax * bx + ay * by) / baseline;
  const imaginary = (ax * by - ay * bx) / baseline;
  const cos = real / scale;
  const sin = imaginary / scale;
  if (!pointsAlike(origin, cos, sin) || !pointsAlike(second, cos, sin)) return undefined;
  let support = 0;
  for (const pair of pairs) {
    const u = pair.ax - origin.ax;
    const v = pair.ay - origin.ay;
    support += agreement(pair, origin.bx + real * u - imaginary * v, origin.by + imaginary * u + real * v, cos, sin);
  }
  return { origin, real, imaginary, support };
}

function fitted(b: VeinGraph, inliers: readonly WeightedPair[], rough: Warp): Warp {
  const fit = new WarpFit(rough, NEARLY_RIGID);
  for (const { pair, ax, ay, bx, by, weight } of inliers) {
    const cos = Math.cos(b.tangent[pair[1]]);
    const sin = Math.sin(b.tangent[pair[1]]);
    fit.add(ax, ay, bx, by, -sin, cos, weight);
    fit.add(ax, ay, bx, by, cos, sin, SLIDE_WEIGHT * weight);
  }
  return fit.solve();
}

/** Up to `count` warps, the best supported first, each resting mostly on pairs that the earlier ones left over. */
export function consensusWarps(b: VeinGraph, pairs: readonly WeightedPair[], count: number): Warp[] {
  const proposers = pairs.toSorted((p, q) => q.weight - p.weight).slice(0, PROPOSERS);
  const proposals: Proposal[] = [];
  for (let second = 1; second < proposers.length; second++) {
    for (let first = 0; first < second; first++) {
      const proposal = propose(proposers[first], proposers[second], pairs);
      if (proposal !== undefined) proposals.push(proposal);
    }
  }
  proposals.sort((p, q) => q.support - p.support);
  const used = new Set<WeightedPair>();
  const warps: Warp[] = [];
  for (const { origin, real, imaginary, support } of proposals) {
    if (support < LEAST_RIVALRY * proposals[0].support) break;
    if (used.has(origin)) continue;
    const rough = similarity([origin.ax, origin.ay], [origin.bx, origin.by], real, imaginary);
    const inliers = inliersOf(pairs, rough);
    if (2 * inliers.filter((pair) => used.has(pair)).length > inliers.length) continue;
    const warp = fitted(b, inliers, rough);
    for (const pair of [...inliers, ...inliersOf(pairs, warp)]) used.add(pair);
    if (warps.push(warp) === count) break;
  }
  return warps;
}
