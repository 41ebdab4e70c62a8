/** What stays the same in every capture of a made-up hand's skin. Lengths are those of `veins.ts`. */
import { drawPlane, mapPlane, type Plane, type Point, sampleAt } from '../../src/image/plane.js';
import { Random } from '../random.js';
import { smoothNoise, stamp } from './texture.js';
import { growVeins } from './veins.js';

const PIXELS_A_UNIT = 48;
const BOUNDS = { left: -1.7, top: -3.4, width: 164, height: 240 };

const inTexture = ([x, y]: Point): Point => [(x - BOUNDS.left) * PIXELS_A_UNIT, (y - BOUNDS.top) * PIXELS_A_UNIT];

export interface Skin {
  /** From 0 to about 1 on the strongest vein. */
  readonly absorption: Plane;
  /** How well this person's veins show, about 1. */
  readonly visibility: number;
  readonly hairRoots: readonly Point[];
}

export function makeSkin(hand: number, mostVeins = Infinity): Skin {
  const random = new Random('skin', hand);
  const { width, height } = BOUNDS;
  const veins = drawPlane(width, height, () => 0);
  for (const vein of growVeins(random).slice(0, mostVeins)) {
    // Veins dive and surface along their way.
    const phase = random.between(0, 2 * Math.PI);
    const pace = random.between(0.04, 0.15);
    vein.path.forEach((point, step) => {
      const depth = 0.75 + 0.25 * Math.sin(phase + pace * step);
      stamp(veins, inTexture(point), vein.width * PIXELS_A_UNIT, vein.strength * depth);
    });
  }
  const mottling = smoothNoise(random, width, height, 4);
  const blotches = smoothNoise(random, width, height, 16);
  const hairs = random.chance(0.5) ? random.below(700) : 0;
  return {
    absorption: mapPlane(veins, (vein, i) => vein + 0.035 * mottling.data[i] + 0.14 * blotches.data[i]),
    visibility: Math.exp(random.normal(0.3)),
    hairRoots: Array.from({ length: hairs }, () => [random.between(-1, 0.8), 0.9 - 4 * random.next() ** 0.8]),
  };
}

export function absorptionAt({ absorption }: Skin, x: number, y: number): number {
  return sampleAt(absorption, (x - BOUNDS.left) * PIXELS_A_UNIT, (y - BOUNDS.top) * PIXELS_A_UNIT);
}
