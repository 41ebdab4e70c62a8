import { describe, expect, it } from 'vitest';
import { buildGraph, NODE_SPACING } from '../../../src/graph/build.js';
import { MAP_SIDE, toFrame } from '../../../src/image/map-grid.js';
import { drawPlane } from '../../../src/image/plane.js';

/** A Y, and a short vein apart from it, in frame pixels. */
const VEINS = [
  [110, 200, 110, 110],
  [110, 110, 50, 40],
  [110, 110, 180, 50],
  [30, 130, 40, 190],
];

function distanceTo([x0, y0, x1, y1], x, y) {
  const t = Math.max(0, Math.min(1, ((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / Math.hypot(x1 - x0, y1 - y0) ** 2));
  return Math.hypot(x - x0 - t * (x1 - x0), y - y0 - t * (y1 - y0));
}

const nearest = (x, y) => VEINS.toSorted((a, b) => distanceTo(a, x, y) - distanceTo(b, x, y))[0];
const offVein = (x, y) => distanceTo(nearest(x, y), x, y);
const map = drawPlane(MAP_SIDE, MAP_SIDE, (x, y) => 60 * Math.exp(-(offVein(toFrame(x), toFrame(y)) ** 2) / 18));
const { x, y, tangent, edges } = buildGraph(Int8Array.from(map.data));
const nodes = [...x.keys()];
const joined = [...Array(edges.length / 2).keys()].map((k) => [edges[2 * k], edges[2 * k + 1]]);
const fromFork = (node) => Math.hypot(x[node] - 110, y[node] - 110);

describe('the graph of a vein map', () => {
  it('has nodes along the veins, spaced and pointing their way', () => {
    expect(nodes.length).toBeGreaterThan(18);
    for (const node of nodes.filter((other) => fromFork(other) > 12)) {
      const [x0, y0, x1, y1] = nearest(x[node], y[node]);
      expect(offVein(x[node], y[node])).toBeLessThan(1.5);
      expect(Math.abs(Math.sin(tangent[node] - Math.atan2(y1 - y0, x1 - x0)))).toBeLessThan(0.15);
    }
    for (const [a, b] of joined) expect(Math.hypot(x[a] - x[b], y[a] - y[b])).toBeGreaterThan(NODE_SPACING - 3);
  });

  it('has a node with three edges at the junction', () => {
    const [fork] = nodes.toSorted((a, b) => fromFork(a) - fromFork(b));
    expect(fromFork(fork)).toBeLessThan(5);
    expect(joined.filter((edge) => edge.includes(fork))).toHaveLength(3);
  });

  it('has edges along the skeleton alone: two trees', () => {
    expect(joined).toHaveLength(nodes.length - 2);
    for (const [a, b] of joined) expect(offVein((x[a] + x[b]) / 2, (y[a] + y[b]) / 2)).toBeLessThan(3);
  });

  it('is empty for an empty map', () => {
    expect(buildGraph(new Int8Array(MAP_SIDE * MAP_SIDE)).x).toHaveLength(0);
  });
});
