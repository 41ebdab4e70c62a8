/** The vein map about each node, sampled bilinearly on a grid that is turned to the node's tangent. */
import { toMap } from '../image/map-grid.js';
import { MAP_UNIT, veinAt } from '../image/vein-map.js';
import type { VeinGraph } from './vein-graph.js';

/** Neighbouring veins mostly run alongside, so the grid is finer across than along. Steps are in map pixels. */
const ALONG = { count: 12, step: 3.6 };
const ACROSS = { count: 18, step: 2.4 };

/** A tangent has no sense of direction. Reading a patch backwards turns it by 180°. */
export const PATCH_SIZE = ALONG.count * ACROSS.count;

/** Writes a node's patch, in local standard deviations, to `target` from `start` on. */
export function samplePatch(
  veins: Int8Array,
  graph: VeinGraph,
  node: number,
  target: Float32Array,
  start: number,
): void {
  const cos = Math.cos(graph.tangent[node]);
  const sin = Math.sin(graph.tangent[node]);
  const x = toMap(graph.x[node]);
  const y = toMap(graph.y[node]);
  for (let i = 0, at = start; i < ALONG.count; i++) {
    const along = (i - (ALONG.count - 1) / 2) * ALONG.step;
    for (let j = 0; j < ACROSS.count; j++) {
      const across = (j - (ACROSS.count - 1) / 2) * ACROSS.step;
      target[at++] = veinAt(veins, x + along * cos - across * sin, y + along * sin + across * cos) / MAP_UNIT;
    }
  }
}
