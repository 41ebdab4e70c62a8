/** Soft patterns on a hand: cast shadows, and prints on thin cloth. The numbers only spread the looks widely. */
import { drawPlane, ramp, sampleAt } from '../../src/image/plane.js';
import type { Random } from '../random.js';
import { bounce, type Field } from './coverings.js';
import { smoothNoise } from './texture.js';

/** The distance from a point to the nearest dark part. Both are in periods of the pattern. */
type Layout = (random: Random) => Field;

const offWhole = (value: number): number => Math.abs(value - Math.round(value));
const lengthOf = (x: number, y: number): number => Math.sqrt(x * x + y * y);

/** The sine of 60°. */
const SLANT = Math.sqrt(3) / 2;

/** Noise with features about a period across. */
function wandering(random: Random): Field {
  const noise = smoothNoise(random, 192, 192, 8);
  return (u, v) => sampleAt(noise, bounce(96 + 12 * u, 190), bounce(96 + 12 * v, 190));
}

const LAYOUTS = {
  bars: () => (u) => offWhole(u),
  railings(random) {
    const gap = random.logBetween(2, 8);
    return (u, v) => Math.min(offWhole(u), gap * offWhole(v / gap));
  },
  grid(random) {
    const gap = random.pick([1, random.between(1, 2)]);
    const shear = random.pick([0, random.normal(0.4)]);
    return (u, v) => Math.min(offWhole(u), gap * offWhole((v + shear * u) / gap));
  },
  trellis: () => (u, v) => Math.min(offWhole(u), offWhole(u / 2 + SLANT * v), offWhole(u / 2 - SLANT * v)),
  bricks: () => (u, v) => Math.min(offWhole(u), 2 * offWhole((v + Math.floor(u)) / 2)),
  rings(random) {
    const centre = random.between(0, 8);
    return (u, v) => offWhole(lengthOf(u - centre, v));
  },
  spokes(random) {
    const centre = random.between(2, 8);
    const count = Math.round(6 * centre) / (2 * Math.PI);
    return (u, v) => (offWhole(count * Math.atan2(v, u - centre)) * lengthOf(u - centre, v)) / count;
  },
  waves(random) {
    const length = random.logBetween(0.8, 4);
    const height = length * random.between(0.1, 0.8);
    const isZigzag = random.chance(0.5);
    return (u, v) => offWhole(u + height * (isZigzag ? offWhole(v / length) : ramp(offWhole(v / length), 0, 0.5) / 2));
  },
  holes(random) {
    const radius = random.between(0, 0.5);
    const stagger = random.pick([0, 0.5]);
    return (u, v) => Math.abs(lengthOf(offWhole(u), offWhole(v + stagger * Math.round(u))) - radius);
  },
  lace(random) {
    const noise = wandering(random);
    const motif = drawPlane(17, 17, (x, y) => Math.abs(noise(x / 16, y / 16)) / 4);
    return (u, v) => sampleAt(motif, 31 * offWhole(u / 2), 31 * offWhole(v / 2));
  },
  loops(random) {
    const noise = wandering(random);
    const level = random.pick([0, random.normal(0.5)]);
    const step = 0.05;
    return (u, v) => {
      const here = noise(u, v);
      const slope = lengthOf(noise(u + step, v) - here, noise(u, v + step) - here) / step;
      return Math.abs(here - level) / (slope + 0.2);
    };
  },
  leaves(random) {
    const noise = wandering(random);
    return (u, v) => Math.max(0, noise(u, v) + 0.5) / 3;
  },
  honeycomb: () => (u, v) => {
    const depthIn = (x: number, y: number): number => 0.5 - Math.max(x, x / 2 + SLANT * y);
    const [x, y] = [offWhole(u), 2 * SLANT * offWhole(v / (2 * SLANT))];
    return Math.max(depthIn(x, y), depthIn(0.5 - x, SLANT - y));
  },
} satisfies Record<string, Layout>;

export type PatternKind = keyof typeof LAYOUTS;

/** No network is trained on it, so that it can show how one does on a pattern that it has never seen. */
export const UNSEEN_PATTERN: PatternKind = 'honeycomb';

/** Winding lines are too like veins to be taken away from among them, so they count as cloth and never as a shadow. */
export const KNITTED_PATTERNS: readonly PatternKind[] = ['loops', 'loops', 'loops', 'lace'];

/** The commonest count twice. */
export const TRAINED_PATTERNS: readonly PatternKind[] = [
  ...(Object.keys(LAYOUTS) as PatternKind[]).filter((kind) => ![UNSEEN_PATTERN, ...KNITTED_PATTERNS].includes(kind)),
  'bars',
  'grid',
  'railings',
];

/** The share of the light that reaches each point, for a hand of this radius in the caller's lengths. */
export function softPattern(
  kind: PatternKind,
  radius: number,
  random: Random,
  { widest = 0.09, deepest = 0.6, coarsest = 0.75 } = {},
): Field {
  const distanceAt: Field = LAYOUTS[kind](random);
  const period = radius * random.logBetween(kind === 'bars' ? 0.1 : 0.18, coarsest);
  const halfWidth = Math.min(0.25, (radius * random.logBetween(0.015, widest)) / period);
  const softness = Math.min(0.25, (radius * random.logBetween(0.02, widest + 0.02)) / period);
  const depth = random.logBetween(0.07, deepest);
  const isInverted = random.chance(0.15);
  const turn = random.between(0, 2 * Math.PI);
  const [cos, sin] = [Math.cos(turn) / period, Math.sin(turn) / period];
  const [u0, v0] = [random.next(), random.next()];
  // A shadow bends over the rounded hand, and widens away from its lamp.
  const roundness = (random.pick([0, 0.05, 0.12]) * period) / radius;
  const [bendU, bendV, widening] = [0, 1, 2].map(() => random.normal(roundness));
  return (x, y) => {
    const u = cos * x + sin * y;
    const v = cos * y - sin * x;
    const distance = distanceAt(u0 + u + bendU * v * v + widening * u * u, v0 + v + bendV * u * u);
    const lit = ramp(distance, halfWidth - softness, halfWidth + softness);
    return 1 - depth * (isInverted ? lit : 1 - lit);
  };
}
