/** What the network sees of a vein graph. Nothing in it changes when the hand turns. */
import { handAxes, type Maps, OVERVIEW_SIZE, overviewOf } from '../graph/hand-axes.js';
import { type PatchGrid, samplePatch, sizeOf, VEIN_PATCH } from '../graph/patches.js';
import type { VeinGraph } from '../graph/vein-graph.js';
import { FRAME_CENTRE, HAND_RADIUS } from '../image/map-grid.js';
import { drawPlane, type Point } from '../image/plane.js';
import { channelOf, confidenceOf, DESCRIPTOR_UNIT, veinPlane } from '../image/vein-map.js';
import type { GraphInput } from '../network/batch.js';

/** Descriptors are fine, and keep in step with a node only near it. Confidence shows where no vein could be seen. */
const DESCRIPTOR_PATCH: PatchGrid = { along: { count: 5, step: 8 }, across: { count: 9, step: 4 } };
const CONFIDENCE_PATCH: PatchGrid = { along: { count: 5, step: 20 }, across: { count: 5, step: 20 } };

/** Those of a descriptor's numbers that do not change when the hand turns. */
const STEADY_CHANNELS = [0, 1];

/** A place is spread over a grid of bumps, `side` to a side. Lengths are in radii. */
const BUMPS = { side: 5, reach: 1.1, sigma: 0.42, height: 3 };

/** The cosine and the sine of twice the angle between a node's tangent and the hand's axis. */
const BEARINGS = 2;

export const NODE_INPUTS =
  sizeOf(VEIN_PATCH) +
  2 * BUMPS.side ** 2 +
  STEADY_CHANNELS.length * sizeOf(DESCRIPTOR_PATCH) +
  sizeOf(CONFIDENCE_PATCH) +
  BEARINGS;

const KNOTS = Array.from({ length: BUMPS.side }, (_, knot) => BUMPS.reach * ((2 * knot) / (BUMPS.side - 1) - 1));

/** Where a node lies from a point, along and across a direction. */
function placeOf(graph: VeinGraph, node: number, [fromX, fromY]: Point, angle: number): Float32Array {
  const u = (graph.x[node] - fromX) / HAND_RADIUS;
  const v = (graph.y[node] - fromY) / HAND_RADIUS;
  const [along, across] = [u * Math.cos(angle) + v * Math.sin(angle), v * Math.cos(angle) - u * Math.sin(angle)].map(
    (offset) => KNOTS.map((knot) => Math.exp(-0.5 * ((offset - knot) / BUMPS.sigma) ** 2)),
  );
  return drawPlane(BUMPS.side, BUMPS.side, (j, i) => BUMPS.height * along[i] * across[j]).data;
}

/** A tangent could as well point the other way, so each node has two views, one the other turned by 180°. */
export function veinInput(maps: Maps, graph: VeinGraph): GraphInput {
  const axes = handAxes(maps);
  const veins = veinPlane(maps.veins);
  const confidence = confidenceOf(maps.descriptors);
  const channels = STEADY_CHANNELS.map((channel) => channelOf(maps.descriptors, channel, DESCRIPTOR_UNIT));
  const features = new Float32Array(graph.x.length * 2 * NODE_INPUTS);
  graph.tangent.forEach((tangent, node) => {
    const bearing = tangent - axes.angle;
    // New parts go last, so that older models can do without them.
    const parts = [
      samplePatch(veins, VEIN_PATCH, graph, node),
      placeOf(graph, node, [FRAME_CENTRE, FRAME_CENTRE], tangent),
      ...channels.map((channel) => samplePatch(channel, DESCRIPTOR_PATCH, graph, node)),
      samplePatch(confidence, CONFIDENCE_PATCH, graph, node).map((shown) => shown - 1),
      placeOf(graph, node, axes.centre, axes.angle + (Math.cos(bearing) < 0 ? Math.PI : 0)),
      Float32Array.of(2 * Math.cos(2 * bearing)),
      Float32Array.of(2 * Math.sin(2 * bearing)),
    ];
    let at = node * 2 * NODE_INPUTS;
    for (const part of parts) {
      features.set(part, at);
      features.set(part.reverse(), at + NODE_INPUTS);
      at += part.length;
    }
  });
  return { ...graph, features, views: 2, overview: overviewOf(veins, axes) };
}

/** The smallest input, for creating or checking weights. */
export const EXAMPLE_INPUT: GraphInput = {
  x: [0],
  y: [0],
  edges: [],
  features: new Float32Array(2 * NODE_INPUTS),
  views: 2,
  overview: new Float32Array(OVERVIEW_SIZE),
};
