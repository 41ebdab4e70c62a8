/** The mapper's batches: groups of two captures each of two hands that look alike. They depend on the seed and the step alone. */
import { FRAME_CENTRE, HAND_FRAME, HAND_RADIUS } from '../../src/image/map-grid.js';
import { MAPPER_CHANNELS } from '../../src/image/mapper-input.js';
import type { Point } from '../../src/image/plane.js';
import { agreementOf } from '../../src/match/agreement.js';
import { applyWarp, inverseOf, similarity, type Warp, warpThrough } from '../../src/match/warp.js';
import { Random } from '../../src/util/random.js';
import type { MapperMaterial } from './material.js';
import { type Canvas, glove, OBSTACLES } from './obstacles.js';
import { retake, type Retaken } from './retake.js';
import type { Pairing, Source } from './sources.js';

export interface MapperPair {
  readonly first: number;
  readonly second: number;
  readonly warp: Warp;
  readonly genuine: boolean;
}

export interface MapperBatch {
  readonly captures: readonly Retaken[];
  readonly pairs: readonly MapperPair[];
}

export interface MapperPlan {
  readonly seed: number;
  readonly syntheticShare: number;
  /** New groups a step. */
  readonly groups: number;
}

/** Of groups: close-ups, one obstacle on all four captures, and one glove. Of other captures: an obstacle, a glove, no veins. */
const SHARES = { closeUp: 0.12, sameObstacle: 0.2, sameGlove: 0.02, obstacle: 0.25, glove: 0.04, veinless: 0.025 };

const CENTRE: Point = [FRAME_CENTRE, FRAME_CENTRE];
const UNMOVED = similarity(CENTRE, CENTRE, 1, 0);

const chain = (...warps: Warp[]): Warp =>
  warpThrough((start) => warps.reduce<Point>((point, warp) => applyWarp(warp, ...point), start));

/** A stretch and a bend that make other hands of these. */
function reshaping(random: Random, zoom: number): Warp {
  const spread = [0, 0.07, 0.07, 0.035, 0.035, 0.035];
  const scaled = similarity(CENTRE, CENTRE, 1 / zoom, 0);
  return scaled.map((value, k) => value + (HAND_RADIUS / zoom) * random.normal(spread[k % spread.length]));
}

function pose(random: Random): Warp {
  const [turn, scale] = [random.between(0, 2 * Math.PI), Math.exp(random.normal(0.05))];
  const centre: Point = [FRAME_CENTRE + random.normal(4), FRAME_CENTRE + random.normal(4)];
  return similarity(CENTRE, centre, scale * Math.cos(turn), scale * Math.sin(turn));
}

/** Of two by lot, the one that agrees less: mostly of another day, when hair and creases no longer help. */
function harderPartner(sources: readonly Source[], pairings: readonly Pairing[], random: Random): Pairing {
  const correlationOf = ([first, second, warp]: Pairing): number =>
    agreementOf(sources[first].target.data, sources[second].target.data, warp).correlation;
  const [one, other] = [random.pick(pairings), random.pick(pairings)];
  return correlationOf(one) <= correlationOf(other) ? one : other;
}

/** In frame pixels, for each term of a warp: the matcher never aligns two captures exactly. */
const MISALIGNMENT = 0.6;

/** Of a group's four captures. The first two pairs are genuine. */
const PAIRS = [[0, 1], [2, 3], [0, 2], [1, 3], [0, 3], [1, 2]]; // prettier-ignore

async function drawGroup(
  material: MapperMaterial,
  { seed, syntheticShare }: MapperPlan,
  number: number,
): Promise<MapperBatch> {
  const random = new Random('group', seed, number);
  const synthetic = material.synthetic.impostors.length > 0 && random.chance(syntheticShare);
  const { sources, genuine, impostors } = synthetic ? material.synthetic : material.real;
  const [a, b, across] = random.pick(impostors);
  const [[, otherA, withinA], [, otherB, withinB]] = [a, b].map((own) => harderPartner(sources, genuine[own], random));
  const closeUp = random.chance(SHARES.closeUp);
  const shape = reshaping(random, closeUp ? random.between(1, 1.7) : 1);
  const [sameGlove, sameObstacle] = [random.chance(SHARES.sameGlove), random.chance(SHARES.sameObstacle)];
  const [shared, usualSeverity] = [random.pick(OBSTACLES), random.chance(0.5) ? random.next() : undefined];
  const members: { capture: Retaken; toFirst: Warp; bare: boolean }[] = [];
  for (const [k, source] of [a, otherA, b, otherB].entries()) {
    const view = chain(pose(random), shape);
    const toFirst = chain(view, inverseOf([UNMOVED, withinA, across, chain(across, withinB)][k]));
    const [gloved, veinless] = [sameGlove || random.chance(SHARES.glove), random.chance(SHARES.veinless)];
    const own = random.chance(SHARES.obstacle) ? random.pick(OBSTACLES) : undefined;
    const obstacle = gloved ? glove : sameObstacle ? shared : own;
    const marks = sameGlove || sameObstacle ? new Random('marks', seed, number) : random;
    const severity = (gloved ? 0.3 : 1) * (usualSeverity ?? (random.chance(0.4) ? 0 : random.between(0, 1.1)));
    const faintness = random.chance(0.2) ? random.next() : severity;
    const setting = {
      view,
      toObstacles: toFirst,
      contrast: gloved || veinless ? 0 : 1 - faintness * random.between(0.4, 0.8),
      severity,
      reach: closeUp ? random.between(76, 92) : HAND_FRAME,
      cover: obstacle && ((canvas: Canvas) => obstacle(canvas, material, marks)),
    };
    members.push({
      capture: await retake(sources[source], setting, material, random),
      toFirst,
      bare: setting.contrast > 0,
    });
  }
  const pairs = PAIRS.flatMap(([first, second], k) => {
    if (k < 2 && !(members[first].bare && members[second].bare)) return [];
    const exact = chain(members[first].toFirst, inverseOf(members[second].toFirst));
    return [{ first, second, warp: exact.map((term) => term + random.normal(MISALIGNMENT)), genuine: k < 2 }];
  });
  return { captures: members.map(({ capture }) => capture), pairs };
}

/** One of the eight ways to turn and mirror a square, as where a point of the result lies in the original. */
function reorient([x, y]: Point, way: number, end: number): Point {
  const [u, v] = [way & 1 ? end - x : x, way & 2 ? end - y : y];
  return way & 4 ? [v, u] : [u, v];
}

/** The ways that keep a hand's side, and those that mirror it. */
const WAYS = [[0, 3, 5, 6], [1, 2, 4, 7]]; // prettier-ignore

function reoriented(values: Int8Array, channels: number, way: number): Int8Array {
  const [side, result] = [Math.sqrt(values.length / channels), new Int8Array(values.length)];
  const indexOf = (point: Point): number => {
    const [x, y] = reorient(point, way, side - 1);
    return (y * side + x) * channels;
  };
  const origin = indexOf([0, 0]);
  const [right, down] = [indexOf([1, 0]) - origin, indexOf([0, 1]) - origin];
  for (let y = 0, to = 0; y < side; y++)
    for (let x = 0, from = origin + y * down; x < side; x++, from += right)
      for (let k = 0; k < channels; k++) result[to++] = values[from + k];
  return result;
}

function turnedGroup({ captures, pairs }: MapperBatch, random: Random): MapperBatch {
  const side = random.pick(WAYS);
  const ways = captures.map(() => random.pick(side));
  const warps = ways.map((way) => warpThrough((point) => reorient(point, way, HAND_FRAME - 1)));
  return {
    captures: captures.map(({ input, target, labels }, k) => ({
      input: reoriented(input, MAPPER_CHANNELS, ways[k]),
      target: reoriented(target, 1, ways[k]),
      labels: reoriented(labels, 2, ways[k]),
    })),
    pairs: pairs.map((pair) => ({ ...pair, warp: chain(warps[pair.first], pair.warp, inverseOf(warps[pair.second])) })),
  };
}

/** Drawing a group costs more than learning from it, so each is used again, turned or mirrored, so many steps later. */
const ECHOES = [0, 40, 130];

const drawn = new Map<number, MapperBatch>();

export async function mapperBatch(material: MapperMaterial, plan: MapperPlan, step: number): Promise<MapperBatch> {
  const random = new Random('mapper batch', plan.seed, step);
  const [captures, pairs]: [Retaken[], MapperPair[]] = [[], []];
  for (const delay of ECHOES) {
    const first = (step >= delay ? step - delay : Math.floor(step * random.next())) * plan.groups;
    for (let number = first; number < first + plan.groups; number++) {
      const group = drawn.get(number) ?? (await drawGroup(material, plan, number));
      drawn.set(number, group);
      const turned = turnedGroup(group, random);
      const start = captures.length;
      pairs.push(...turned.pairs.map((pair) => ({ ...pair, first: start + pair.first, second: start + pair.second })));
      captures.push(...turned.captures);
    }
  }
  for (const number of drawn.keys()) if (number < (step - Math.max(...ECHOES)) * plan.groups) drawn.delete(number);
  return { captures, pairs };
}
