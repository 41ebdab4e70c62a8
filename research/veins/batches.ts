/** The mapper's batches: groups of two captures each of two hands that look alike. They depend on the seed and the step alone. */
import { FRAME_CENTRE, HAND_FRAME, HAND_RADIUS } from '../../src/image/map-grid.js';
import { MAPPER_CHANNELS } from '../../src/image/mapper-input.js';
import type { Point } from '../../src/image/plane.js';
import { warpVeins } from '../../src/match/fusion.js';
import { composed, inverseOf, similarity, UNMOVED, type Warp, warpThrough } from '../../src/match/warp.js';
import { Random } from '../random.js';
import type { Coverings } from '../synthetic/coverings.js';
import { UNSEEN_PATTERN } from '../synthetic/shadows.js';
import { type Canvas, glove, type Obstacle, OBSTACLES, shadowOf } from './obstacles.js';
import { retake, type Retaken } from './retake.js';
import type { Pairing, Source } from './sources.js';

export interface PairedSources {
  readonly sources: readonly Source[];
  /** By source: its pairings with other captures of its hand. */
  readonly genuine: readonly (readonly Pairing[])[];
  readonly impostors: readonly Pairing[];
}

export interface MapperMaterial extends Coverings {
  readonly real: PairedSources;
  readonly synthetic?: PairedSources;
}

export interface MapperPair {
  readonly first: number;
  readonly second: number;
  readonly warp: Warp;
  readonly genuine: boolean;
  /** Impostors with the same obstacle or glove. */
  readonly sharesMarks: boolean;
}

export interface MapperBatch {
  readonly captures: readonly Retaken[];
  readonly pairs: readonly MapperPair[];
}

export interface MapperPlan {
  readonly seed: string | number;
  readonly syntheticShare: number;
  /** New groups a step. */
  readonly groups: number;
}

/** Of groups: close-ups, one obstacle that the hands share, and one glove. Of other captures: an obstacle, a glove, no veins. */
const SHARES = { closeUp: 0.12, sameObstacle: 0.36, sameGlove: 0.04, obstacle: 0.2, glove: 0.06, veinless: 0.08 };

/** What may lie on the hands of a group: as in training, nothing, or a shadow of the kind that training leaves out. */
const CONDITIONS = {
  usual: { ...SHARES, obstacles: OBSTACLES },
  bare: { ...SHARES, sameObstacle: 0, sameGlove: 0, obstacle: 0, glove: 0, obstacles: OBSTACLES },
  unseen: { ...SHARES, sameObstacle: 1, sameGlove: 0, glove: 0, obstacles: [shadowOf([UNSEEN_PATTERN])] },
} satisfies Record<string, typeof SHARES & { obstacles: Obstacle[] }>;

export type Condition = keyof typeof CONDITIONS;

const CENTRE: Point = [FRAME_CENTRE, FRAME_CENTRE];

/** A stretch and a bend that make other hands of these. */
function reshaping(random: Random, zoom: number): Warp {
  const spread = [0, 0.07, 0.07, 0.035, 0.035, 0.035];
  const scaled = similarity(CENTRE, CENTRE, 1 / zoom, 0);
  return scaled.map((value, k) => value + (HAND_RADIUS / zoom) * random.normal(spread[k % spread.length]));
}

function pose(random: Random): Warp {
  const turn = random.between(0, 2 * Math.PI);
  const scale = Math.exp(random.normal(0.05));
  const centre: Point = [FRAME_CENTRE + random.normal(4), FRAME_CENTRE + random.normal(4)];
  return similarity(CENTRE, centre, scale * Math.cos(turn), scale * Math.sin(turn));
}

/** Of two by lot, the one that agrees less: mostly of another day, when hair and creases no longer help. */
function harderPartner(sources: readonly Source[], pairings: readonly Pairing[], random: Random): Pairing {
  const agreementOf = ([first, second, warp]: Pairing): number =>
    warpVeins(sources[second].target.data, warp).reduce((sum, value, i) => sum + value * sources[first].target.data[i]);
  const [one, other] = [random.pick(pairings), random.pick(pairings)];
  return agreementOf(one) <= agreementOf(other) ? one : other;
}

/** In frame pixels, for each term of a warp: the matcher never aligns two captures exactly. */
const MISALIGNMENT = 0.4;

/** Of a group's four captures. The first two pairs are genuine. */
const PAIRS = [[0, 1], [2, 3], [0, 2], [1, 3], [0, 3], [1, 2]]; // prettier-ignore

async function drawGroup(
  material: MapperMaterial,
  { seed, syntheticShare }: MapperPlan,
  number: number,
  condition: Condition = 'usual',
): Promise<MapperBatch> {
  const random = new Random('group', seed, number);
  const { obstacles, ...shares } = CONDITIONS[condition];
  const { sources, genuine, impostors } = (random.chance(syntheticShare) && material.synthetic) || material.real;
  const [a, b, across] = random.pick(impostors);
  const [[, otherA, withinA], [, otherB, withinB]] = [a, b].map((own) => harderPartner(sources, genuine[own], random));
  const closeUp = random.chance(shares.closeUp);
  const shape = reshaping(random, closeUp ? random.between(1, 1.7) : 1);
  const sameGlove = random.chance(shares.sameGlove);
  const shared = random.chance(shares.sameObstacle) ? random.pick(obstacles) : undefined;
  const usualSeverity = random.chance(0.5) ? random.next() ** 1.5 : undefined;
  const members: { capture: Retaken; toFirst: Warp; bare: boolean }[] = [];
  for (const [k, source] of [a, otherA, b, otherB].entries()) {
    const view = composed(pose(random), shape);
    const toFirst = composed(view, inverseOf([UNMOVED, withinA, across, composed(across, withinB)][k]));
    const gloved = sameGlove || random.chance(shares.glove);
    const veinless = gloved || random.chance(shares.veinless);
    const own = random.chance(shares.obstacle) ? random.pick(obstacles) : undefined;
    const obstacle = gloved ? glove : (shared ?? own);
    // Shared marks line up between two hands and not between a hand's captures, so that they can only do harm.
    const marks = sameGlove || shared ? new Random('marks', seed, number, k % 2) : random;
    const severity = (veinless ? 0.5 : 1) * (usualSeverity ?? (random.chance(0.4) ? 0 : random.between(0, 1.1)));
    const faintness = random.chance(0.25) ? random.between(0, 1.15) : severity;
    const setting = {
      view,
      toObstacles: toFirst,
      contrast: veinless ? 0 : 1 - faintness * random.between(0.4, 0.8),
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
    const exact = composed(members[first].toFirst, inverseOf(members[second].toFirst));
    const warp = exact.map((term) => term + random.normal(MISALIGNMENT));
    return [{ first, second, warp, genuine: k < 2, sharesMarks: k >= 2 && (sameGlove || shared !== undefined) }];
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
  const side = Math.sqrt(values.length / channels);
  const result = new Int8Array(values.length);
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
    pairs: pairs.map((pair) => ({
      ...pair,
      warp: composed(warps[pair.first], pair.warp, inverseOf(warps[pair.second])),
    })),
  };
}

/** Drawing a group costs more than learning from it, so each is used again, turned or mirrored, so many steps later. */
const ECHOES = [0, 20, 50, 90, 150, 230];

function joined(groups: readonly MapperBatch[]): MapperBatch {
  const captures: Retaken[] = [];
  const pairs = groups.flatMap((group) => {
    const start = captures.push(...group.captures) - group.captures.length;
    return group.pairs.map((pair) => ({ ...pair, first: start + pair.first, second: start + pair.second }));
  });
  return { captures, pairs };
}

const drawn = new Map<number, MapperBatch>();

export async function mapperBatch(material: MapperMaterial, plan: MapperPlan, step: number): Promise<MapperBatch> {
  const random = new Random('mapper batch', plan.seed, step);
  const groups: MapperBatch[] = [];
  for (const delay of ECHOES) {
    const first = (step >= delay ? step - delay : Math.floor(step * random.next())) * plan.groups;
    for (let number = first; number < first + plan.groups; number++) {
      const group = drawn.get(number) ?? (await drawGroup(material, plan, number));
      drawn.set(number, group);
      groups.push(turnedGroup(group, random));
    }
  }
  for (const number of drawn.keys()) if (number < (step - Math.max(...ECHOES)) * plan.groups) drawn.delete(number);
  return joined(groups);
}

/** As large as a batch of training, with no group repeated, and the same whatever the run's seed. */
export async function heldOutBatch(
  material: MapperMaterial,
  condition: Condition,
  groups: number,
  number: number,
): Promise<MapperBatch> {
  const count = ECHOES.length * groups;
  const parts: MapperBatch[] = [];
  for (let k = number * count; parts.length < count; k++)
    parts.push(await drawGroup(material, { seed: 0, syntheticShare: 0, groups }, k, condition));
  return joined(parts);
}
