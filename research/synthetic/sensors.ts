/** The three made-up sensors. Each has flaws of its own, the same in every capture. */
import { drawPlane, type Plane } from '../../src/image/plane.js';
import { Random } from '../../src/util/random.js';
import type { HandStyle } from './styles.js';
import { grain, smoothNoise } from './texture.js';

export interface Sensor {
  readonly width: number;
  readonly height: number;
  /** Pixels to the hand's half width. */
  readonly unit: number;
  /** Where the middle of the hand lies, as shares of the image, and how far it strays, in half widths. */
  readonly centre: readonly [number, number];
  readonly stray: number;
  /** The turn from fingers down, and its deviation, in radians. */
  readonly turn: number;
  readonly wobble: number;
  /** The share of light that a strong vein absorbs. */
  readonly veinContrast: number;
  /** The skin's level before the sensor's shoulder flattens it; 1 is white. */
  readonly exposure: number;
  /** The deviation of noise, as a share of white. */
  readonly noise: number;
  /** How far in from the outline the skin turns away from the light, in half widths. */
  readonly falloff: number;
}

// prettier-ignore
export const SENSORS: Record<HandStyle, Sensor> = {
  fist: {
    width: 376, height: 280, unit: 92, centre: [0.5, 0.5], stray: 0.07, turn: 0, wobble: 0.12,
    veinContrast: 0.25, exposure: 0.74, noise: 0.006, falloff: 0.36,
  },
  open: {
    width: 640, height: 480, unit: 100, centre: [0.52, 0.5], stray: 0.18, turn: Math.PI / 2, wobble: 0.17,
    veinContrast: 0.085, exposure: 0.98, noise: 0.014, falloff: 0.22,
  },
  'close-up': {
    width: 320, height: 320, unit: 205, centre: [0.5, 0.5], stray: 0.06, turn: Math.PI, wobble: 0.08,
    veinContrast: 0.2, exposure: 0.68, noise: 0.012, falloff: 0.4,
  },
};

const patterns = new Map<HandStyle, Plane>();

/** Each pixel's error of gain: single pixels, columns, and smudges on the glass. */
export function fixedPattern(style: HandStyle): Plane {
  let pattern = patterns.get(style);
  if (pattern === undefined) {
    const { width, height } = SENSORS[style];
    const random = new Random('sensor', style);
    const columns = Array.from({ length: width }, () => random.normal(0.0012));
    const [smudges, pixel] = [smoothNoise(random, width, height, 7).data, grain(random)];
    pattern = drawPlane(width, height, (x, y) => 0.005 * pixel() + columns[x] + 0.0015 * smudges[y * width + x]);
    patterns.set(style, pattern);
  }
  return pattern;
}

/** Linear up to a shoulder, then flattening towards white. */
export function expose(light: number): number {
  const shoulder = 0.8;
  const excess = light - shoulder;
  return excess > 0 ? shoulder + excess / (1 + 2.5 * excess) : light;
}
