/** Straight bands across the whole hand, as a flickering lamp and a rolling shutter make, or a sensor's columns. */
import type { Hessian } from './line-filter.js';
import { MAP_SIDE } from './map-grid.js';
import { blur, secondDerivative } from './opencv.js';
import { mapPlane, type Plane } from './plane.js';

/** A band shows alike in each of this many stretches of its line; a vein seldom runs so straight. */
const STRETCHES = 4;

/** Lines are numbered across the map, in any direction. */
const LINES = 2 * MAP_SIDE;

/** A shorter line, in pixels, says nothing. */
const SHORTEST_LINE = 32;

/**
 * Bands are removed from this share of the curvature across them; they are expected along rows and columns. Removal would
 * wipe out straight parallel veins, which reach the first share in one faint training image in 250. A sensor's own lines
 * are narrow, and stand out best in the unsmoothed image, where no training hand reaches more than 0.014.
 */
const LEAST_SHARE = { expected: 0.1, slanted: 0.2, narrow: 0.025 };

export interface Bands {
  /** The direction across them, in radians. */
  readonly angle: number;
  /** The share of the curvature across them that is theirs. */
  readonly share: number;
}

/** The pixels that lie well inside the skin. */
type Pixels = Int32Array;

function linesOf(pixels: Pixels, angle: number): Uint8Array {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const lines = new Uint8Array(pixels.length);
  for (let k = 0; k < pixels.length; k++) {
    const y = (pixels[k] / MAP_SIDE) | 0;
    lines[k] = (pixels[k] - y * MAP_SIDE - MAP_SIDE / 2) * cos + (y - MAP_SIDE / 2) * sin + LINES / 2 + 0.5;
  }
  return lines;
}

function bandsAt(curvature: Plane, pixels: Pixels, angle: number): Bands {
  const lines = linesOf(pixels, angle);
  const lengths = new Uint8Array(LINES);
  const passed = new Uint8Array(LINES);
  for (let k = 0; k < lines.length; k++) lengths[lines[k]]++;
  const sums = new Float32Array(LINES * STRETCHES);
  let energy = 0;
  for (let k = 0; k < lines.length; k++) {
    const line = lines[k];
    if (lengths[line] < SHORTEST_LINE) continue;
    const across = curvature.data[pixels[k]];
    sums[line * STRETCHES + (((STRETCHES * passed[line]++) / lengths[line]) | 0)] += across;
    energy += across * across;
  }
  const common: number[] = [];
  let count = 0;
  for (let line = 0; line < LINES; line++) {
    if (lengths[line] < SHORTEST_LINE) continue;
    let [least, most] = [Infinity, -Infinity];
    for (let k = line * STRETCHES; k < (line + 1) * STRETCHES; k++) {
      least = Math.min(least, sums[k]);
      most = Math.max(most, sums[k]);
    }
    // What all stretches have in common: the smallest of them, if they have one sign.
    common.push((STRETCHES * Math.max(0, least, -most)) / lengths[line]);
    count += lengths[line];
  }
  // The median, because bands are on most lines and straight veins on few.
  const typical = common.sort((a, b) => a - b)[common.length >> 1];
  return { angle, share: (typical * typical * count) / energy || 0 };
}

/** The direction in which the image curves most, and from 0 to 1 how much of its curvature has that direction. */
export function mainDirection({ xx, yy, xy }: Hessian, pixels: Pixels): { angle: number; alignment: number } {
  let energy = 0;
  let cos = 0;
  let sin = 0;
  let traceCos = 0;
  let traceSin = 0;
  for (let k = 0; k < pixels.length; k++) {
    const half = (xx.data[pixels[k]] - yy.data[pixels[k]]) / 2;
    const mixed = xy.data[pixels[k]];
    const trace = xx.data[pixels[k]] + yy.data[pixels[k]];
    energy += half * half + mixed * mixed;
    cos += half * half - mixed * mixed;
    sin += 2 * half * mixed;
    traceCos += trace * half;
    traceSin += trace * mixed;
  }
  return { angle: Math.atan2(traceSin, traceCos) / 2, alignment: Math.hypot(cos, sin) / energy };
}

function curvatureAcross({ xx, yy, xy }: Hessian, angle: number): Plane {
  const cos = Math.cos(angle);
  const sin = Math.sin(angle);
  return mapPlane(xx, (own, i) => cos * cos * own + 2 * cos * sin * xy.data[i] + sin * sin * yy.data[i]);
}

export function findBands(logs: Plane, hessian: Hessian, pixels: Pixels): Bands | undefined {
  const beyond = (least: number, curvature: Plane, angle: number): Bands[] =>
    [bandsAt(curvature, pixels, angle)].filter(({ share }) => share > least);
  const slant = mainDirection(hessian, pixels).angle;
  return [
    ...beyond(LEAST_SHARE.expected, hessian.xx, 0),
    ...beyond(LEAST_SHARE.expected, hessian.yy, Math.PI / 2),
    ...beyond(LEAST_SHARE.narrow, secondDerivative(logs, 2, 0), 0),
    ...beyond(LEAST_SHARE.narrow, secondDerivative(logs, 0, 2), Math.PI / 2),
    ...beyond(LEAST_SHARE.slanted, curvatureAcross(hessian, slant), slant),
  ].sort((a, b) => b.share - a.share)[0];
}

/** Of a line's steps, this share is left out at each end: those of veins that run along it. */
const TRIMMED_SHARE = 0.38;

/** Bands are measured nearly up to the outline, and what varies more slowly than this σ, in lines, is the hand's shading. */
const LEAST_WEIGHT = 0.68;
const SHADING_SIGMA = 6;

const EVERY_PIXEL = Int32Array.from({ length: MAP_SIDE * MAP_SIDE }, (_, i) => i);

/** Sums each line's typical step, less the shading. */
function profileOf(steps: readonly number[][]): Float32Array {
  const profile = new Float32Array(LINES + 1);
  steps.forEach((line, k) => {
    const trimmed = Math.floor(TRIMMED_SHARE * line.length);
    const middle = line.toSorted((a, b) => a - b).slice(trimmed, line.length - trimmed);
    profile[k + 1] = profile[k] + middle.reduce((sum, step) => sum + step / middle.length, 0);
  });
  const shading = blur({ width: profile.length, height: 1, data: profile }, SHADING_SIGMA).data;
  return profile.map((level, k) => level - shading[k]);
}

/** The error is one noisy sample, so it is overstated: a band left in costs less than a vein taken out. */
const ERROR_CAUTION = 1.5;

/** A Wiener filter. Bands are the same in both halves of a line and veins are not, so the halves' difference is the error. */
function withoutError(profile: Float32Array, error: Float32Array): Float32Array {
  const result = new Float32Array(profile.length);
  for (let cycles = 1; cycles < profile.length / 2; cycles++) {
    const waves = [Math.cos, Math.sin].map((wave) =>
      profile.map((_, k) => wave((2 * Math.PI * cycles * k) / profile.length)),
    );
    const [own, other] = [profile, error].map((values) =>
      waves.map((wave) => (2 * wave.reduce((sum, value, k) => sum + value * values[k], 0)) / profile.length),
    );
    const gain = Math.max(0, 1 - ERROR_CAUTION * (Math.hypot(...other) / Math.hypot(...own)) ** 2) || 0;
    for (let k = 0; k < result.length; k++) result[k] += gain * (own[0] * waves[0][k] + own[1] * waves[1][k]);
  }
  return result;
}

/** The bands of a log image. From each line to the next, the typical step is theirs: veins hardly move it. */
export function bandsIn(logs: Plane, weight: Plane, { angle }: Bands): Plane {
  const lines = linesOf(EVERY_PIXEL, angle);
  const next =
    Math.abs(Math.cos(angle)) > Math.SQRT1_2 ? Math.sign(Math.cos(angle)) : MAP_SIDE * Math.sign(Math.sin(angle));
  const steps = Array.from({ length: LINES }, (): number[] => []);
  for (const i of EVERY_PIXEL)
    if (weight.data[i] > LEAST_WEIGHT && lines[i + next] === lines[i] + 1)
      steps[lines[i]].push(logs.data[i + next] - logs.data[i]);
  const profile = profileOf(steps);
  const [first, second] = [0, 1].map((half) =>
    profileOf(steps.map((line) => line.slice((half * line.length) >> 1, ((half + 1) * line.length) >> 1))),
  );
  const bands = withoutError(
    profile,
    first.map((level, k) => (level - second[k]) / 2),
  );
  return mapPlane(logs, (_, i) => bands[lines[i]]);
}
