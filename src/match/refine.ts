/** Bends a rough warp until one graph's nodes sit on the crests of the other's vein map. */
import type { VeinGraph } from '../graph/vein-graph.js';
import { MAP_STEP, toMap } from '../image/map-grid.js';
import { MAP_UNIT, veinAt } from '../image/vein-map.js';
import { applyWarp, rotationOf, type Warp, WarpFit } from './warp.js';

/** Each round searches less far across the vein, in map pixels, and lets the warp bend more. */
const ROUNDS = [
  { reach: 4, stretch: 6, bend: 12 },
  { reach: 3, stretch: 3, bend: 4 },
  { reach: 2, stretch: 2, bend: 2 },
  { reach: 2, stretch: 2, bend: 1.4 },
];

const TRIAL_ROUNDS = 2;

/** A crest is judged at three points this many map pixels apart along the vein, so that crossing veins count less. */
const ALONG = 2.5;

/** Crests count fully from this height. */
const FULL_CREST = 3 * 1.2 * MAP_UNIT;

const profile = new Float32Array(2 * ROUNDS[0].reach + 3);

/** Pulls a node towards the best crest across its vein. */
function pullToCrest(
  fit: WarpFit,
  graph: VeinGraph,
  node: number,
  veins: Int8Array,
  warp: Warp,
  rotation: number,
  reach: number,
): void {
  const landed = applyWarp(warp, graph.x[node], graph.y[node]);
  const cos = Math.cos(graph.tangent[node] + rotation);
  const sin = Math.sin(graph.tangent[node] + rotation);
  for (let k = 0; k < 2 * reach + 3; k++) {
    const x = toMap(landed[0]) - (k - reach - 1) * sin;
    const y = toMap(landed[1]) + (k - reach - 1) * cos;
    profile[k] =
      veinAt(veins, x, y) +
      veinAt(veins, x + ALONG * cos, y + ALONG * sin) +
      veinAt(veins, x - ALONG * cos, y - ALONG * sin);
  }
  let weight = 0;
  let shift = 0;
  for (let k = 1; k <= 2 * reach + 1; k++) {
    if (profile[k] <= profile[k - 1] || profile[k] < profile[k + 1]) continue;
    const offset =
      k - reach - 1 + (profile[k + 1] - profile[k - 1]) / (2 * (2 * profile[k] - profile[k - 1] - profile[k + 1]));
    // Tukey's weight: far crests are likelier to be another vein's.
    const trust = Math.min(1, profile[k] / FULL_CREST) * (1 - (offset / (reach + 1)) ** 2) ** 2;
    if (trust <= weight) continue;
    weight = trust;
    shift = offset * MAP_STEP;
  }
  if (weight > 0)
    fit.add(graph.x[node], graph.y[node], landed[0] - shift * sin, landed[1] + shift * cos, -sin, cos, weight);
}

function refine(graph: VeinGraph, veins: Int8Array, rough: Warp, rounds: typeof ROUNDS): Warp {
  return rounds.reduce((warp, round) => {
    const [fit, rotation] = [new WarpFit(warp, round), rotationOf(warp)];
    for (let node = 0; node < graph.x.length; node++) pullToCrest(fit, graph, node, veins, warp, rotation, round.reach);
    return fit.solve();
  }, rough);
}

/** The summed height of the other map where the nodes land. */
function heightUnder({ x, y }: VeinGraph, veins: Int8Array, warp: Warp): number {
  let sum = 0;
  for (let node = 0; node < x.length; node++) {
    const landed = applyWarp(warp, x[node], y[node]);
    sum += veinAt(veins, toMap(landed[0]), toMap(landed[1]));
  }
  return sum;
}

/** Each rough warp gets the first rounds. The one that then fits best gets the rest, and the others only if asked for. */
export function* refinedWarps(graph: VeinGraph, veins: Int8Array, rough: readonly Warp[]): Generator<Warp> {
  const started = rough
    .map((warp) => refine(graph, veins, warp, ROUNDS.slice(0, TRIAL_ROUNDS)))
    .map((warp) => ({ warp, height: heightUnder(graph, veins, warp) }))
    .sort((p, q) => q.height - p.height);
  for (const { warp } of started) yield refine(graph, veins, warp, ROUNDS.slice(TRIAL_ROUNDS));
}
