/** The outline and shading of a made-up hand, arm and sleeve in one pose. Lengths are those of `veins.ts`. */
import { clamp, drawPlane, type Plane, type Point, ramp, sampleAt } from '../../src/image/plane.js';
import { Random } from '../random.js';
import type { Field } from './coverings.js';
import { smoothNoise } from './texture.js';

export interface Sleeve {
  /** Its half width: past 1, it is wider than the hand. */
  readonly halfWidth: number;
  /** The y of the cuff. The wrist is at about −1.4. */
  readonly cuff: number;
  /** Beside the skin's. */
  readonly brightness: number;
}

export interface Posture {
  /** The angle between neighbouring fingers in radians, or undefined for a fist. */
  readonly spread?: number;
  readonly sleeve?: Sleeve;
  /** How much further out the thumb points, in radians. A fist shows its thumb only if this is given. */
  readonly thumb?: number;
  /** A factor on the fingers' length. */
  readonly fingers?: number;
  /** The depth of their creases. */
  readonly creases?: number;
  /** How far skin fills the dents between a fist's knuckles. */
  readonly plumpness?: number;
}

export interface Body {
  /** The distance to the skin's outline, positive inside. */
  readonly depth: Plane;
  /** Light reflected by the skin's relief, about 1. */
  readonly relief: Plane;
  /** Light reflected by cloth where it covers the arm, and 0 elsewhere. */
  readonly cloth: Plane;
}

const PIXELS_A_UNIT = 20;
const BOUNDS = { left: -3, top: -6, width: 120, height: 196 };
const KNUCKLES = [-0.76, -0.27, 0.25, 0.76];
const FINGER_LENGTHS = [1.35, 1.8, 1.95, 1.75];

export function bodyAt(plane: Plane, x: number, y: number): number {
  return sampleAt(plane, (x - BOUNDS.left) * PIXELS_A_UNIT, Math.max(0, y - BOUNDS.top) * PIXELS_A_UNIT);
}

function drawBody(value: (x: number, y: number, index: number) => number): Plane {
  const { left, top, width, height } = BOUNDS;
  return drawPlane(width, height, (x, y) => value(left + x / PIXELS_A_UNIT, top + y / PIXELS_A_UNIT, y * width + x));
}

/** The depth inside a tapering finger, which `joints` makes a little wider at each. */
function digit([baseX, baseY]: Point, angle: number, length: number, radius: number, joints = 0): Field {
  const [alongX, alongY] = [Math.sin(angle), Math.cos(angle)];
  return (x, y) => {
    const along = clamp((x - baseX) * alongX + (y - baseY) * alongY, 0, length);
    const halfWidth = radius * (1 - 0.13 * along + joints * Math.cos((4 * Math.PI * along) / length));
    return halfWidth - Math.sqrt((x - baseX - along * alongX) ** 2 + (y - baseY - along * alongY) ** 2);
  };
}

/** The depth inside two parts together, with skin drawn across the angle between them. `web` says how much. */
function joined(a: number, b: number, web: number): number {
  const nearness = web > 0 ? Math.max(0, 1 - Math.abs(a - b) / web) : 0;
  return Math.max(a, b) + (nearness * nearness * web) / 4;
}

/** A loose cuff: it flares towards the hand, and its hem hangs in folds. */
function drawCloth(pose: Random, { halfWidth, cuff, brightness }: Sleeve): Plane {
  const folds = smoothNoise(pose, BOUNDS.width, BOUNDS.height, 7).data;
  const offset = pose.normal(0.15);
  const slant = pose.normal(0.12);
  const flare = pose.between(0, 0.15);
  const sag = pose.between(0, 0.15);
  return drawBody((x, y, i) => {
    const fromHem = cuff + slant * x + sag * (x * x - 1) - y;
    const depth = Math.min(halfWidth * (1 - flare * ramp(fromHem, 0, 1.5)) - Math.abs(x - offset), fromHem);
    return brightness * ramp(depth + 0.04 * folds[i], 0, 0.08) * clamp(0.9 + 0.13 * folds[i], 0.2, 1.1);
  });
}

/** The depth inside a whole hand, given that inside its back. */
type Outline = (x: number, y: number, back: number) => number;

function fistOutline(knuckles: readonly Point[], { thumb, plumpness = 0 }: Posture, random: Random): Outline {
  const bumps = knuckles.map((base) => digit(base, 0, random.between(0.04, 0.14), 0.22));
  if (thumb !== undefined) bumps.push(digit([0.45, -0.6], 0.45 + 0.4 * thumb, random.between(0.9, 1.6), 0.4));
  return (x, y, back) => bumps.reduce((deepest, bump) => joined(deepest, bump(x, y), plumpness), back);
}

/** Each finger has a spread of its own at each visit. */
function openOutline(
  knuckles: readonly Point[],
  length: number,
  posture: Posture,
  random: Random,
  pose: Random,
): Outline {
  const { spread = 0, thumb = 0, fingers = 1 } = posture;
  const girth = random.between(0.25, 0.29);
  const thumbWeb = random.between(0.35, 0.7);
  const digits = knuckles.map((base, k) =>
    digit(base, (k - 1.7) * spread + pose.normal(0.045), FINGER_LENGTHS[k] * length * fingers, girth, 0.035),
  );
  const thumbAt = digit([0.4, -0.7], 0.55 + 1.4 * spread + thumb + pose.normal(0.08), 2.2 * fingers, 0.36, 0.03);
  return (x, y, back) => {
    const inFingers = digits.reduce((deepest, finger) => Math.max(deepest, finger(x, y)), -Infinity);
    return joined(joined(back, inFingers, 0.3), thumbAt(x, y), thumbWeb * ramp(y, -2, -0.2) + 0.01);
  };
}

/** `hand` fixes the proportions; `pose` moves what moves between captures. */
export function makeBody(hand: number, pose: Random, posture: Posture): Body {
  const { sleeve, creases = 0 } = posture;
  const isOpen = posture.spread !== undefined;
  const random = new Random('body', hand);
  const wrist = random.between(0.6, 0.76);
  const length = random.between(0.92, 1.15);
  const slant = random.between(0, 0.12);
  const knuckleLine = (x: number): number => length - 0.25 * x * x + slant * x;
  const knuckles = KNUCKLES.map((x): Point => [x + random.normal(0.025), knuckleLine(x) - 0.1]);
  const outline = isOpen
    ? openOutline(knuckles, length, posture, random, pose)
    : fistOutline(knuckles, posture, random);
  const bend = pose.normal(0.07);
  const depth = drawBody((x, y) => {
    const halfWidth = wrist + (1 - wrist) * ramp(y, -1.6, 0.2) + 0.1 * Math.max(0, -1.7 - y);
    const sideways = halfWidth - Math.abs(x - bend * Math.min(0, y + 1));
    return outline(x, y, Math.min(sideways, knuckleLine(x) + (isOpen ? 0.06 : 0) - y));
  });
  // Tendons fan out alike in all hands, and stand out more or less with the grip.
  const grip = pose.between(0.3, 1);
  const tendons = grip * (isOpen ? 0.025 : 0.045);
  const shadows = smoothNoise(pose, BOUNDS.width, BOUNDS.height, 12).data;
  const relief = drawBody((x, y, i) => {
    const fan = Math.cos((2 * Math.PI * (x / (0.75 + 0.25 * y) - 0.25)) / 0.51);
    const joints = y > 1.2 ? creases * (Math.cos(9 * y + 4 * x * x) - 1) : 0;
    const ofKnuckles = isOpen ? 0.05 * grip * (fan - 0.5) * ramp(Math.abs(y - knuckleLine(x)), 0.35, 0) : 0;
    const ofTendons = y > -0.6 ? tendons * fan * ramp(y, -0.6, 0.9) * ramp(y, 1.5, 1.1) : 0;
    return 1 + joints + ofTendons + 0.015 * shadows[i] + ofKnuckles;
  });
  return { depth, relief, cloth: sleeve === undefined ? drawBody(() => 0) : drawCloth(pose, sleeve) };
}
