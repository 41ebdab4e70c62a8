/**
 * Grows the veins of a made-up hand. Lengths here are in half widths of the hand; y runs from the forearm (negative)
 * to the knuckles (about 1.1), and the thumb lies towards positive x.
 */
import type { Point } from '../../src/image/plane.js';
import type { Random } from '../random.js';

export interface Vein {
  readonly path: readonly Point[];
  /** The σ of its profile. */
  readonly width: number;
  /** The share of light that it absorbs, beside a hand's strongest vein. */
  readonly strength: number;
}

const STEP = 0.03;
const FOREARM_END = -3.2;

/** A vein that comes this near to another flows into it, but not within its first steps. */
const MERGE_DISTANCE = 0.05;
const FREE_STEPS = 12;

function wander(random: Random, start: Point, target: Point, steps: number, others: readonly Vein[]): Point[] {
  const path: Point[] = [start];
  let [x, y] = start;
  let heading = Math.atan2(target[1] - y, target[0] - x) + random.normal(0.5);
  let turning = 0;
  const restlessness = random.between(0.015, 0.06);
  for (let step = 0; step < steps && y > FOREARM_END; step++) {
    const wanted = y > target[1] || steps * STEP < 2 ? Math.atan2(target[1] - y, target[0] - x) : -Math.PI / 2;
    turning = 0.8 * turning + random.normal(restlessness);
    heading += turning + 0.1 * Math.sin(wanted - heading) + (random.chance(0.02) ? random.normal(0.6) : 0);
    x += STEP * Math.cos(heading);
    y += STEP * Math.sin(heading);
    path.push([x, y]);
    const meets = ([otherX, otherY]: Point): boolean => (otherX - x) ** 2 + (otherY - y) ** 2 < MERGE_DISTANCE ** 2;
    const mouth = step > FREE_STEPS ? others.find((vein) => vein.path.some(meets))?.path.find(meets) : undefined;
    if (mouth !== undefined) return [...path, mouth];
  }
  return path;
}

/** Trunks run from between the knuckles to the wrist; arches and tributaries branch off them. */
export function growVeins(random: Random): Vein[] {
  const veins: Vein[] = [];
  for (const across of random.shuffled([-0.9, -0.5, 0, 0.5, 0.9])) {
    if (veins.length >= 3 && random.chance(0.2)) continue;
    const start: Point = [across + random.normal(0.12), random.between(0.7, 1.2)];
    const target: Point = [0.55 * across + random.normal(0.25), random.between(-1.6, -0.8)];
    const path = wander(random, start, target, 170, veins);
    veins.push({ path, width: random.between(0.024, 0.05), strength: random.between(0.5, 1) });
  }
  for (let branches = 6 + random.below(9); branches > 0; branches--) {
    const onHand = random.pick(veins).path.filter(([x, y]) => y > -1.1 && y < 1 && Math.abs(x) < 0.9);
    const start = onHand.length > 0 ? random.pick(onHand) : veins[0].path[0];
    const heading = random.between(0, 2 * Math.PI);
    const target: Point = [start[0] + 2 * Math.cos(heading), start[1] + 2.5 * Math.sin(heading)];
    const path = wander(random, start, target, 12 + random.below(35), veins);
    veins.push({ path, width: random.between(0.02, 0.042), strength: random.between(0.35, 0.9) });
  }
  return veins;
}
