/** What the network sees of a vein graph. Nothing in it changes when the hand turns. */
import { PATCH_SIZE, samplePatch } from '../graph/patches.js';
import type { VeinGraph } from '../graph/vein-graph.js';
import { inRadii } from '../match/warp.js';
import type { GraphInput } from '../network/batch.js';

/** The hand's centre, as seen along and across the node's tangent, is spread over a grid of bumps this many a side. */
const GRID = 5;
const GRID_REACH = 1.1;
const BUMP_SIGMA = 0.42;
const BUMP_HEIGHT = 3;

const INPUTS = PATCH_SIZE + GRID * GRID;

const bump = (offset: number, knot: number): number =>
  Math.exp(-0.5 * ((offset - GRID_REACH * ((2 * knot) / (GRID - 1) - 1)) / BUMP_SIGMA) ** 2);

/** A tangent could as well point the other way, so each node has two views, one the other turned by 180°. */
export function veinInput(veins: Int8Array, graph: VeinGraph): GraphInput {
  const features = new Float32Array(graph.x.length * 2 * INPUTS);
  for (let node = 0; node < graph.x.length; node++) {
    const start = node * 2 * INPUTS;
    samplePatch(veins, graph, node, features, start);
    const [u, v] = [inRadii(graph.x[node]), inRadii(graph.y[node])];
    const [cos, sin] = [Math.cos(graph.tangent[node]), Math.sin(graph.tangent[node])];
    for (let i = 0; i < GRID; i++) {
      const along = BUMP_HEIGHT * bump(u * cos + v * sin, i);
      for (let j = 0; j < GRID; j++) features[start + PATCH_SIZE + i * GRID + j] = along * bump(v * cos - u * sin, j);
    }
    for (let k = 0; k < PATCH_SIZE; k++) features[start + INPUTS + k] = features[start + PATCH_SIZE - 1 - k];
    for (let k = PATCH_SIZE; k < INPUTS; k++)
      features[start + INPUTS + k] = features[start + INPUTS - 1 - (k - PATCH_SIZE)];
  }
  return { ...graph, features, views: 2 };
}

/** The smallest input, for creating or checking weights. */
export const EXAMPLE_INPUT: GraphInput = {
  x: [0],
  y: [0],
  edges: [],
  features: new Float32Array(2 * INPUTS),
  views: 2,
};
