/**
 * Makes new hands out of few. A mirror image, a strong warp, or the halves of two hands joined is someone else's hand;
 * a slight warp on top of that is another capture of it.
 */
import { buildGraph } from '../../src/graph/build.js';
import type { VeinGraph } from '../../src/graph/vein-graph.js';
import { FRAME_CENTRE, HAND_RADIUS, MAP_SIDE, toFrame, toMap } from '../../src/image/map-grid.js';
import { clamp, type Point, ramp } from '../../src/image/plane.js';
import { veinAt } from '../../src/image/vein-map.js';
import { matchNodes, type NodePair } from '../../src/match/assignment.js';
import { applyWarp, inRadii, rotationOf, type Warp, warpThrough } from '../../src/match/warp.js';
import type { Random } from '../../src/util/random.js';
import type { View } from './views.js';

/** Deviations of a random warp: shifts and bends in radii, the others as logarithms or shares. */
interface Spread {
  readonly shift: number;
  readonly scale: number;
  readonly stretch: number;
  readonly bend: number;
}

const NEW_HAND: Spread = { shift: 0.08, scale: 0.07, stretch: 0.09, bend: 0.09 };
const NEW_CAPTURE: Spread = { shift: 0.05, scale: 0.035, stretch: 0.018, bend: 0.012 };

/** Two halves blend over this many radii. */
const SEAM_WIDTH = 0.25;

/** Nodes slide along their vein by up to half their spacing, so those this near, in pixels, are counterparts. */
const COUNTERPART_DISTANCE = 7;

/** Keeps the coordinates of two joined hands apart. */
const SECOND_HAND_OFFSET = 1000;

export interface Example {
  readonly veins: Int8Array;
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
  const [[x, y], [squeeze, shear], b, size] = [
    draw(2, shift),
    draw(2, stretch),
    draw(6, bend),
    Math.exp(random.normal(scale)),
  ];
  return ([u, v]) => [
    x + size * ((1 + squeeze) * u + shear * v) + b[0] * u * u + b[1] * u * v + b[2] * v * v,
    y + size * ((1 - squeeze) * v + shear * u) + b[3] * u * u + b[4] * u * v + b[5] * v * v,
  ];
}

const MAP_RADII = Float64Array.from({ length: MAP_SIDE }, (_, pixel) => inRadii(toFrame(pixel)));

/** A vein map ends this many radii from its centre. */
const RIM = 1.38;

/** `side` holds a, b and c of a + b·u + c·v, the share that the view has of each pixel. */
function addWarped(target: Int8Array, { veins }: View, w: Warp, side: readonly number[]): void {
  for (let row = 0; row < MAP_SIDE; row++) {
    const v = MAP_RADII[row];
    for (let column = 0; column < MAP_SIDE; column++) {
      const u = MAP_RADII[column];
      const share = clamp(side[0] + side[1] * u + side[2] * v, 0, 1);
      if (share === 0 || u * u + v * v > RIM * RIM) continue;
      const x = w[0] + u * (w[1] + u * w[3] + v * w[4]) + v * (w[2] + v * w[5]);
      const y = w[6] + u * (w[7] + u * w[9] + v * w[10]) + v * (w[8] + v * w[11]);
      target[row * MAP_SIDE + column] += share * veinAt(veins, toMap(x), toMap(y));
    }
  }
}

/** This share of the captures lose a band to a plaster, a cuff or glare. Lengths are in radii. */
const HIDDEN = { share: 0.15, offset: 0.7, halfWidth: [0.1, 0.4], fade: 0.08 } as const;

function hideBand(veins: Int8Array, random: Random): void {
  const [cos, sin] = turned([1, 0], random.between(0, 2 * Math.PI));
  const [offset, half] = [random.normal(HIDDEN.offset), random.between(...HIDDEN.halfWidth)];
  for (let row = 0, i = 0; row < MAP_SIDE; row++)
    for (let column = 0; column < MAP_SIDE; column++, i++)
      veins[i] *= ramp(Math.abs(cos * MAP_RADII[column] + sin * MAP_RADII[row] - offset), half, half + HIDDEN.fade);
}

/** Invents a hand from one or two, and returns a function that captures it from one view of each. */
export function inventHand(random: Random, mirrored: boolean): (views: readonly View[]) => Example {
  const reshape = randomMap(random, NEW_HAND);
  const [seamAngle, seamOffset] = [random.between(0, 2 * Math.PI), random.normal(0.2)];
  return (views) => {
    const [turn, jitter] = [random.between(0, 2 * Math.PI), randomMap(random, NEW_CAPTURE)];
    const warps = views.map(({ toHand }) =>
      warpThrough(([x, y]) => {
        const [u, v] = reshape(jitter(turned([inRadii(x), inRadii(y)], turn)));
        const inView = turned([mirrored ? -u : u, v], -rotationOf(toHand));
        return [FRAME_CENTRE + HAND_RADIUS * inView[0], FRAME_CENTRE + HAND_RADIUS * inView[1]];
      }),
    );
    const across =
      views.length === 1
        ? [0.5, 0, 0]
        : [seamOffset, ...turned([1, 0], seamAngle - turn)].map((term) => term / SEAM_WIDTH);
    const veins = new Int8Array(MAP_SIDE * MAP_SIDE);
    views.forEach((view, k) =>
      addWarped(
        veins,
        view,
        warps[k],
        across.map((term, i) => (k === 0 ? term : -term) + (i === 0 ? 0.5 : 0)),
      ),
    );
    if (random.chance(HIDDEN.share)) hideBand(veins, random);
    const graph = buildGraph(veins);
    const spots = Array.from(graph.x, (x, node): Point => {
      const k = across[0] + across[1] * inRadii(x) + across[2] * inRadii(graph.y[node]) > 0 ? 0 : 1;
      const [handX, handY] = applyWarp(views[k].toHand, ...applyWarp(warps[k], x, graph.y[node]));
      return [handX + k * SECOND_HAND_OFFSET, handY];
    });
    return { veins, graph, spots };
  };
}

/** A view as it is. */
export function plainExample({ veins, toHand }: View): Example {
  const graph = buildGraph(veins);
  return { veins, graph, spots: Array.from(graph.x, (x, node) => applyWarp(toHand, x, graph.y[node])) };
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
