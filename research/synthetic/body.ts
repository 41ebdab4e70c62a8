/** The outline and shading of a made-up hand, arm and sleeve in one pose. Lengths are those of `veins.ts`. */
import { clamp, drawPlane, type Plane, type Point, ramp, sampleAt } from '../../src/image/plane.js';
import { Random } from '../../src/util/random.js';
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
  /** How much further out the thumb points, in radians; a factor on the fingers' length; the depth of their creases. */
  readonly thumb?: number;
  readonly fingers?: number;
  readonly creases?: number;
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

/** The depth inside a tapering finger. */
function digit([baseX, baseY]: Point, angle: number, length: number, radius: number): (x: number, y: number) => number {
  const [alongX, alongY] = [Math.sin(angle), Math.cos(angle)];
  return (x, y) => {
    const along = clamp((x - baseX) * alongX + (y - baseY) * alongY, 0, length);
    return (
      radius * (1 - 0.13 * along) - Math.sqrt((x - baseX - along * alongX) ** 2 + (y - baseY - along * alongY) ** 2)
    );
  };
}

function drawCloth(pose: Random, { halfWidth, cuff, brightness }: Sleeve): Plane {
  const folds = smoothNoise(pose, BOUNDS.width, BOUNDS.height, 7).data;
  const [offset, slant] = [pose.normal(0.15), pose.normal(0.12)];
  return drawBody((x, y, i) => {
    const depth = Math.min(halfWidth - Math.abs(x - offset), cuff + slant * x - y) + 0.04 * folds[i];
    return brightness * ramp(depth, 0, 0.08) * clamp(0.9 + 0.13 * folds[i], 0.2, 1.1);
  });
}

/** `hand` fixes the proportions; `pose` moves what moves between captures. */
export function makeBody(hand: number, pose: Random, posture: Posture): Body {
  const { spread, sleeve, thumb = 0, fingers = 1, creases = 0 } = posture;
  const random = new Random('body', hand);
  const [wrist, length, slant] = [random.between(0.6, 0.76), random.between(0.92, 1.15), random.between(0, 0.12)];
  const knuckles = KNUCKLES.map((x): Point => [x + random.normal(0.025), length - 0.25 * x * x + slant * x - 0.1]);
  const digits = knuckles.map((base, k) =>
    spread === undefined
      ? digit(base, 0, random.between(0.04, 0.14), 0.22)
      : digit(base, (k - 1.7) * spread + pose.normal(0.025), FINGER_LENGTHS[k] * length * fingers, 0.225),
  );
  if (spread !== undefined)
    digits.push(digit([0.5, -0.75], 0.5 + 1.8 * spread + thumb + pose.normal(0.1), 1.9 * fingers, 0.33));
  const bend = pose.normal(0.07);
  const depth = drawBody((x, y) => {
    const halfWidth = wrist + (1 - wrist) * ramp(y, -1.6, 0.2) + 0.1 * Math.max(0, -1.7 - y);
    const sideways = halfWidth - Math.abs(x - bend * Math.min(0, y + 1));
    let deepest = Math.min(sideways, length - 0.25 * x * x + slant * x - y);
    for (const inside of digits) deepest = Math.max(deepest, inside(x, y));
    return deepest;
  });
  // Tendons fan out alike in all hands, and stand out more or less with the grip.
  const tendons = pose.between(0.3, 1) * (spread === undefined ? 0.045 : 0.02);
  const shadows = smoothNoise(pose, BOUNDS.width, BOUNDS.height, 12).data;
  const relief = drawBody((x, y, i) => {
    const fan = Math.cos((2 * Math.PI * (x / (0.75 + 0.25 * y) - 0.25)) / 0.51);
    const joints = y > 1.2 ? creases * (Math.cos(9 * y + 4 * x * x) - 1) : 0;
    return 1 + joints + (y > -0.6 ? tendons * fan * ramp(y, -0.6, 0.9) * ramp(y, 1.5, 1.1) : 0) + 0.015 * shadows[i];
  });
  return { depth, relief, cloth: sleeve === undefined ? drawBody(() => 0) : drawCloth(pose, sleeve) };
}
