/** A map about each node, sampled bilinearly on a grid that is turned to the node's tangent. */
import { HAND_FRAME } from '../image/map-grid.js';
import { type Plane, sampleAt } from '../image/plane.js';
import type { VeinGraph } from './vein-graph.js';

/** Steps are in frame pixels. A tangent has no sense of direction: reading a patch backwards turns it by 180°. */
export type PatchGrid = Record<'along' | 'across', { readonly count: number; readonly step: number }>;

/** Neighbouring veins mostly run alongside, so the grid is finer across than along. */
export const VEIN_PATCH: PatchGrid = { along: { count: 12, step: 7.2 }, across: { count: 18, step: 4.8 } };

export const sizeOf = ({ along, across }: PatchGrid): number => along.count * across.count;

/** `map` covers the hand frame, on any grid. */
export function samplePatch(map: Plane, grid: PatchGrid, graph: VeinGraph, node: number): Float32Array {
  const zoom = map.width / HAND_FRAME;
  const cos = zoom * Math.cos(graph.tangent[node]);
  const sin = zoom * Math.sin(graph.tangent[node]);
  const x = zoom * (graph.x[node] + 0.5) - 0.5;
  const y = zoom * (graph.y[node] + 0.5) - 0.5;
  const patch = new Float32Array(sizeOf(grid));
  for (let i = 0, at = 0; i < grid.along.count; i++) {
    const along = (i - (grid.along.count - 1) / 2) * grid.along.step;
    for (let j = 0; j < grid.across.count; j++) {
      const across = (j - (grid.across.count - 1) / 2) * grid.across.step;
      patch[at++] = sampleAt(map, x + along * cos - across * sin, y + along * sin + across * cos);
    }
  }
  return patch;
}
