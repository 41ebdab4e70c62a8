/** From the skeleton to a graph. Junctions alone are too few and too unsteady, so nodes lie all along the veins. */
import { clamp } from '../image/plane.js';
import { MAP_SIDE, MAP_STEP, toFrame } from '../image/map-grid.js';
import { MAP_UNIT, veinAt } from '../image/vein-map.js';
import { AROUND, isJunction, type Skeleton, skeletonise } from './skeleton.js';
import type { VeinGraph } from './vein-graph.js';

/** Covers a typical hand; the cost of attention grows with the square. */
const MAX_NODES = 64;

/** In frame pixels: about two vein widths. */
export const NODE_SPACING = 11;

/** A junction goes before a plain ridge that is up to this much stronger. */
const JUNCTION_BONUS = MAP_UNIT;

/** A tangent is fitted within this many map pixels. */
const TANGENT_REACH = 4;

const columnOf = (pixel: number): number => pixel % MAP_SIDE;
const rowOf = (pixel: number): number => Math.floor(pixel / MAP_SIDE);

function chooseNodes(veins: Int8Array, skeleton: Skeleton): number[] {
  const ranked = skeleton.pixels
    .map((pixel) => ({ pixel, rank: veins[pixel] + (isJunction(skeleton, pixel) ? JUNCTION_BONUS : 0) }))
    .sort((a, b) => b.rank - a.rank);
  const spacing = NODE_SPACING / MAP_STEP;
  const reach = Math.floor(spacing);
  const taken = new Uint8Array(veins.length);
  const nodes: number[] = [];
  for (const { pixel } of ranked) {
    if (taken[pixel]) continue;
    if (nodes.push(pixel) === MAX_NODES) break;
    for (let dy = -reach; dy <= reach; dy++) {
      const half = Math.floor(Math.sqrt(spacing ** 2 - dy ** 2));
      const middle = pixel + dy * MAP_SIDE;
      if (middle >= half) taken.fill(1, middle - half, middle + half + 1);
    }
  }
  return nodes;
}

/** Across the map's main gradient, by the structure tensor. */
function tangentAt(veins: Int8Array, pixel: number): number {
  let difference = 0;
  let product = 0;
  for (let dy = -TANGENT_REACH; dy <= TANGENT_REACH; dy++) {
    for (let dx = -TANGENT_REACH; dx <= TANGENT_REACH; dx++) {
      const weight = (TANGENT_REACH + 1) ** 2 - dx * dx - dy * dy;
      const at = pixel + dy * MAP_SIDE + dx;
      if (weight <= 0 || at < MAP_SIDE || at >= veins.length - MAP_SIDE) continue;
      const gx = veins[at + 1] - veins[at - 1];
      const gy = veins[at + MAP_SIDE] - veins[at - MAP_SIDE];
      difference += weight * (gx * gx - gy * gy);
      product += weight * 2 * gx * gy;
    }
  }
  return Math.atan2(product, difference) / 2 + Math.PI / 2;
}

/** The ridge's crest between the pixels, by a parabola across it. */
function crestNear(veins: Int8Array, pixel: number, tangent: number): [number, number] {
  const x = columnOf(pixel);
  const y = rowOf(pixel);
  const acrossX = -Math.sin(tangent);
  const acrossY = Math.cos(tangent);
  const [before, after] = [veinAt(veins, x - acrossX, y - acrossY), veinAt(veins, x + acrossX, y + acrossY)];
  const bend = 2 * veins[pixel] - before - after;
  const shift = bend > 0 ? clamp((after - before) / (2 * bend), -1, 1) : 0;
  return [toFrame(x + shift * acrossX), toFrame(y + shift * acrossY)];
}

/** Grows all nodes along the skeleton at one pace; two that meet share an edge. */
function joinNodes({ on }: Skeleton, nodes: readonly number[]): Uint8Array {
  const owner = new Int16Array(on.length).fill(-1);
  nodes.forEach((pixel, node) => (owner[pixel] = node));
  const edges = new Set<number>();
  const queue = [...nodes];
  for (const pixel of queue) {
    for (const offset of AROUND) {
      const next = pixel + offset;
      if (!on[next]) continue;
      if (owner[next] < 0) {
        owner[next] = owner[pixel];
        queue.push(next);
      } else if (owner[next] !== owner[pixel]) {
        edges.add(Math.min(owner[next], owner[pixel]) * MAX_NODES + Math.max(owner[next], owner[pixel]));
      }
    }
  }
  return Uint8Array.from([...edges].flatMap((edge) => [Math.floor(edge / MAX_NODES), edge % MAX_NODES]));
}

export function buildGraph(veins: Int8Array): VeinGraph {
  const skeleton = skeletonise(veins);
  const nodes = chooseNodes(veins, skeleton);
  const tangent = Float32Array.from(nodes, (pixel) => tangentAt(veins, pixel));
  const crests = nodes.map((pixel, node) => crestNear(veins, pixel, tangent[node]));
  return {
    x: Float32Array.from(crests, ([x]) => x),
    y: Float32Array.from(crests, ([, y]) => y),
    tangent,
    edges: joinNodes(skeleton, nodes),
  };
}
