/** The made-up sensors. Each has flaws of its own, the same in every capture. */
import { resize } from '../../src/image/opencv.js';
import { cropPlane, drawPlane, mapPlane, type Plane } from '../../src/image/plane.js';
import { Random } from '../random.js';
import { drawBackground } from './background.js';
import type { Background, HandStyle } from './styles.js';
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
  readonly background: Background;
}

// prettier-ignore
export const SENSORS: Record<HandStyle, Sensor> = {
  fist: {
    width: 376, height: 280, unit: 92, centre: [0.5, 0.5], stray: 0.07, turn: 0, wobble: 0.12,
    veinContrast: 0.25, exposure: 0.74, noise: 0.006, falloff: 0.36, background: 'dark',
  },
  open: {
    width: 640, height: 480, unit: 100, centre: [0.52, 0.5], stray: 0.18, turn: Math.PI / 2, wobble: 0.17,
    veinContrast: 0.085, exposure: 0.98, noise: 0.014, falloff: 0.22, background: 'dark',
  },
  'close-up': {
    width: 320, height: 320, unit: 205, centre: [0.5, 0.5], stray: 0.06, turn: Math.PI, wobble: 0.08,
    veinContrast: 0.2, exposure: 0.68, noise: 0.012, falloff: 0.4, background: 'dark',
  },
  // The size and the setting of the Bosphorus database.
  'open-light': {
    width: 300, height: 240, unit: 58, centre: [0.5, 0.64], stray: 0.1, turn: Math.PI, wobble: 0.1,
    veinContrast: 0.11, exposure: 0.66, noise: 0.007, falloff: 0.16, background: 'light',
  },
};

/** Beside the skin's. */
const LIGHT_BACKGROUND = 1.15;

/** Clutter is drawn at this size and enlarged, as if out of focus. */
const CLUTTER = { side: 200, objects: 24, brightness: 1.4 };

const backgrounds = new Map<string, Plane>();

/** The light that comes from behind the hand, the same in every capture; none if it is dark. */
export function backgroundOf(style: HandStyle, kind: Background): Plane | undefined {
  if (kind === 'dark') return undefined;
  const key = `${style} ${kind}`;
  if (!backgrounds.has(key)) {
    const { width, height } = SENSORS[style];
    const random = new Random('behind', key);
    const clutter = (): Plane => resize(drawBackground(random, CLUTTER.side, CLUTTER.objects), width, width);
    backgrounds.set(
      key,
      kind === 'light'
        ? mapPlane(smoothNoise(random, width, height, width / 3), (value) => LIGHT_BACKGROUND + 0.04 * value)
        : mapPlane(cropPlane(clutter(), 0, 0, width, height), (level) => CLUTTER.brightness * level),
    );
  }
  return backgrounds.get(key);
}

const patterns = new Map<HandStyle, Plane>();

/** Each pixel's error of gain: single pixels, columns, and smudges on the glass. */
export function fixedPattern(style: HandStyle): Plane {
  let pattern = patterns.get(style);
  if (pattern === undefined) {
    const { width, height } = SENSORS[style];
    const random = new Random('sensor', style);
    const columns = Array.from({ length: width }, () => random.normal(0.0012));
    const smudges = smoothNoise(random, width, height, 7).data;
    const pixel = grain(random);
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
