/**
 * Makes new hands out of few. A mirror image, a strong warp, or the halves of two hands joined is someone else's hand;
 * a slight warp on top of that is another capture of it.
 */
import { buildGraph } from '../../src/graph/build.js';
import type { Maps } from '../../src/graph/hand-axes.js';
import type { VeinGraph } from '../../src/graph/vein-graph.js';
import { CELL_SIDE, FRAME_CENTRE, HAND_RADIUS, MAP_SIDE, toFrame, toMap } from '../../src/image/map-grid.js';
import { clamp, type Point, ramp } from '../../src/image/plane.js';
import { CELL_SIZE, veinAt } from '../../src/image/vein-map.js';
import { matchNodes, type NodePair } from '../../src/match/assignment.js';
import { CELL_COUNT, CELL_RADII, warpCells } from '../../src/match/descriptor-agreement.js';
import { applyWarp, inRadii, rotationOf, type Warp, warpThrough } from '../../src/match/warp.js';
import type { Random } from '../random.js';
import type { View } from './views.js';

/** Deviations of a random warp: shifts and bends in radii, the others as logarithms or shares. */
interface Spread {
  readonly shift: number;
  readonly scale: number;
  readonly stretch: number;
  readonly bend: number;
}

const NEW_HAND: Spread = { shift: 0.08, scale: 0.07, stretch: 0.12, bend: 0.12 };
const NEW_CAPTURE: Spread = { shift: 0.05, scale: 0.035, stretch: 0.018, bend: 0.012 };

/** Often a frame slides along the forearm, or a hand is tilted. */
const STRAY_CAPTURE: Spread = { shift: 0.13, scale: 0.08, stretch: 0.035, bend: 0.02 };
const STRAY_SHARE = 0.4;

/** Two halves blend over this many radii. */
const SEAM_WIDTH = 0.25;

/** Nodes slide along their vein by up to half their spacing, so those this near, in pixels, are counterparts. */
const COUNTERPART_DISTANCE = 7;

/** Keeps the coordinates of two joined hands apart. */
const SECOND_HAND_OFFSET = 1000;

export interface Example extends Maps {
  readonly graph: VeinGraph;
  /** Where each node lies on the hand. */
  readonly spots: readonly Point[];
}

type Map2 = (point: Point) => Point;

function turned([u, v]: Point, angle: number): Point {
  return [u * Math.cos(angle) - v * Math.sin(angle), u * Math.sin(angle) + v * Math.cos(angle)];
}

function randomMap(random: Random, { shift, scale, stretch, bend }: Spread): Map2 {
  const draw = (count: number, deviation: number): number[] =>
    Array.from({ length: count }, () => random.normal(deviation));
  const [x, y] = draw(2, shift);
  const [squeeze, shear] = draw(2, stretch);
  const b = draw(6, bend);
  const size = Math.exp(random.normal(scale));
  return ([u, v]) => [
    x + size * ((1 + squeeze) * u + shear * v) + b[0] * u * u + b[1] * u * v + b[2] * v * v,
    y + size * ((1 - squeeze) * v + shear * u) + b[3] * u * u + b[4] * u * v + b[5] * v * v,
  ];
}

const MAP_RADII = Float64Array.from({ length: MAP_SIDE }, (_, pixel) => inRadii(toFrame(pixel)));

/** A vein map ends this many radii from its centre. */
const RIM = 1.38;

const warped = new Float32Array(CELL_COUNT * CELL_SIZE);

/** Adds a view to a capture's maps. `shareAt` takes a place in radii. */
function addWarped(target: Maps, view: View, w: Warp, shareAt: (u: number, v: number) => number): void {
  const shareWithinRim = (u: number, v: number): number => (u * u + v * v > RIM * RIM ? 0 : shareAt(u, v));
  for (let row = 0; row < MAP_SIDE; row++) {
    const v = MAP_RADII[row];
    for (let column = 0; column < MAP_SIDE; column++) {
      const u = MAP_RADII[column];
      const share = shareWithinRim(u, v);
      if (share === 0) continue;
      const x = w[0] + u * (w[1] + u * w[3] + v * w[4]) + v * (w[2] + v * w[5]);
      const y = w[6] + u * (w[7] + u * w[9] + v * w[10]) + v * (w[8] + v * w[11]);
      target.veins[row * MAP_SIDE + column] += share * veinAt(view.veins, toMap(x), toMap(y));
    }
  }
  warpCells(view.descriptors, w, warped);
  for (let cell = 0, at = 0; cell < CELL_COUNT; cell++) {
    const u = CELL_RADII[cell % CELL_SIDE];
    const v = CELL_RADII[Math.floor(cell / CELL_SIDE)];
    const share = shareWithinRim(u, v);
    for (let k = 0; k < CELL_SIZE; k++, at++) target.descriptors[at] += share * warped[at];
  }
}

/** This share of the captures lose a band to a plaster, a cuff or glare. Lengths are in radii. */
const HIDDEN = { share: 0.15, offset: 0.7, narrowest: 0.1, widest: 0.4, fade: 0.08 };

/** How much of each place shows. */
function randomVisibility(random: Random): (u: number, v: number) => number {
  if (!random.chance(HIDDEN.share)) return () => 1;
  const [cos, sin] = turned([1, 0], random.between(0, 2 * Math.PI));
  const offset = random.normal(HIDDEN.offset);
  const half = random.between(HIDDEN.narrowest, HIDDEN.widest);
  return (u, v) => ramp(Math.abs(cos * u + sin * v - offset), half, half + HIDDEN.fade);
}

/** Invents a hand from one or two, and returns a function that captures it from one view of each. */
export function inventHand(random: Random, mirrored: boolean): (views: readonly View[]) => Example {
  const reshape = randomMap(random, NEW_HAND);
  const seamAngle = random.between(0, 2 * Math.PI);
  const seamOffset = random.normal(0.2);
  return (views) => {
    const turn = random.between(0, 2 * Math.PI);
    const jitter = randomMap(random, random.chance(STRAY_SHARE) ? STRAY_CAPTURE : NEW_CAPTURE);
    const warps = views.map(({ toHand }) =>
      warpThrough(([x, y]) => {
        const [u, v] = reshape(jitter(turned([inRadii(x), inRadii(y)], turn)));
        const inView = turned([mirrored ? -u : u, v], -rotationOf(toHand));
        return [FRAME_CENTRE + HAND_RADIUS * inView[0], FRAME_CENTRE + HAND_RADIUS * inView[1]];
      }),
    );
    const [acrossU, acrossV] = turned([1, 0], seamAngle - turn);
    const shareOfFirst = (u: number, v: number): number =>
      views.length === 1 ? 1 : clamp(0.5 + (seamOffset + acrossU * u + acrossV * v) / SEAM_WIDTH, 0, 1);
    const shown = randomVisibility(random);
    const maps = { veins: new Int8Array(MAP_SIDE * MAP_SIDE), descriptors: new Int8Array(warped.length) };
    views.forEach((view, k) =>
      addWarped(maps, view, warps[k], (u, v) => Math.abs(shareOfFirst(u, v) - k) * shown(u, v)),
    );
    const graph = buildGraph(maps.veins);
    const spots = Array.from(graph.x, (x, node): Point => {
      const k = shareOfFirst(inRadii(x), inRadii(graph.y[node])) > 0.5 ? 0 : 1;
      const [handX, handY] = applyWarp(views[k].toHand, ...applyWarp(warps[k], x, graph.y[node]));
      return [handX + k * SECOND_HAND_OFFSET, handY];
    });
    return { ...maps, graph, spots };
  };
}

/** A view as it is. */
export function plainExample({ veins, descriptors, toHand }: View): Example {
  const graph = buildGraph(veins);
  return { veins, descriptors, graph, spots: Array.from(graph.x, (x, node) => applyWarp(toHand, x, graph.y[node])) };
}

/** The nodes of two captures of one hand that stand for the same spots. */
export function counterparts(a: readonly Point[], b: readonly Point[]): NodePair[] {
  const logs = new Float32Array((a.length + 1) * (b.length + 1));
  a.forEach(([x, y], row) =>
    b.forEach((spot, column) => {
      logs[row * (b.length + 1) + column] = COUNTERPART_DISTANCE ** 2 - (spot[0] - x) ** 2 - (spot[1] - y) ** 2;
    }),
  );
  return matchNodes({ rows: a.length, columns: b.length, logs });
}
