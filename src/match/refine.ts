/** Bends a rough warp until one graph's nodes sit on the crests of the other's vein map. */
import type { VeinGraph } from '../graph/vein-graph.js';
import { MAP_STEP, toMap } from '../image/map-grid.js';
import { MAP_UNIT, veinAt } from '../image/vein-map.js';
import { applyWarp, fitWarp, type LineConstraint, rotationOf, type Warp } from './warp.js';

/** Each round searches less far across the vein, in map pixels, and lets the warp bend more. */
const ROUNDS = [
  { reach: 4, stretch: 6, bend: 12 },
  { reach: 3, stretch: 3, bend: 4 },
  { reach: 2, stretch: 2, bend: 2 },
  { reach: 2, stretch: 2, bend: 1.4 },
];

/** A crest is judged at three points this many map pixels apart along the vein, so that crossing veins count less. */
const ALONG = 2.5;

/** Crests count fully from this height. */
const FULL_CREST = 3 * 1.2 * MAP_UNIT;

const profile = new Float32Array(2 * ROUNDS[0].reach + 3);

function crestConstraint(
  graph: VeinGraph,
  node: number,
  veins: Int8Array,
  warp: Warp,
  rotation: number,
  reach: number,
): LineConstraint | undefined {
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
  if (weight === 0) return undefined;
  return {
    from: [graph.x[node], graph.y[node]],
    to: [landed[0] - shift * sin, landed[1] + shift * cos],
    normal: [-sin, cos],
    weight,
  };
}

export function refineWarp(graph: VeinGraph, veins: Int8Array, rough: Warp): Warp {
  let warp = rough;
  for (const round of ROUNDS) {
    const rotation = rotationOf(warp);
    const constraints: LineConstraint[] = [];
    for (let node = 0; node < graph.x.length; node++) {
      const constraint = crestConstraint(graph, node, veins, warp, rotation, round.reach);
      if (constraint !== undefined) constraints.push(constraint);
    }
    warp = fitWarp(constraints, warp, round);
  }
  return warp;
}
