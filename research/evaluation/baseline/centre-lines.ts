/**
 * Vein centres by maximum curvature: N. Miura, A. Nagasaka and T. Miyatake, "Extraction of finger-vein patterns using
 * maximum curvature points in image profiles", MVA 2005. The steps are the paper's.
 */
import { blur } from '../../../src/image/opencv.js';
import { drawPlane, mapPlane, type Plane } from '../../../src/image/plane.js';

/** The side of the square that the baseline works on: the hand frame at half scale, where a vein is 3 pixels wide. */
export const SIDE = 112;

export interface BaselineInput {
  readonly image: Plane;
  /** From 0 to 1: how far each pixel is skin, clear of the outline. */
  readonly skin: Plane;
}

/** Where the engine trusts the skin less than this, the outline is near. */
const LEAST_SKIN = 0.3;

/** Step 3 makes the map binary. The weakest centres, up to this share of all, are taken for noise. */
const NOISE_SHARE = 0.35;

/** Profiles run across, down and along both diagonals. */
const DIRECTIONS = [
  { right: 1, down: 0 },
  { right: 0, down: 1 },
  { right: 1, down: 1 },
  { right: 1, down: -1 },
];

/** Step 2 looks this far each way. */
const MARGIN = 2;

const isInside = (x: number, y: number): boolean => Math.min(x, y) >= MARGIN && Math.max(x, y) < SIDE - MARGIN;

/** Step 1-1: κ = P″ / (1 + P′²)^(3/2) along one direction. It is positive in a dent. */
function curvatureAlong({ data }: Plane, skin: Plane, right: number, down: number): Float32Array {
  const step = right + down * SIDE;
  const length = Math.hypot(right, down);
  return drawPlane(SIDE, SIDE, (x, y) => {
    const at = y * SIDE + x;
    if (!isInside(x, y) || skin.data[at] < LEAST_SKIN) return 0;
    const slope = (data[at + step] - data[at - step]) / (2 * length);
    return (data[at + step] - 2 * data[at] + data[at - step]) / length ** 2 / (1 + slope ** 2) ** 1.5;
  }).data;
}

/** Steps 1-2 to 1-4: each dent of a profile scores, at its greatest curvature, that curvature times its width. */
function scoreDents(curvature: Float32Array, step: number, scores: Float32Array): void {
  for (let start = 0; start < curvature.length; start++) {
    if (!(curvature[start] > 0) || curvature[start - step] > 0) continue;
    let centre = start;
    let width = 0;
    for (let at = start; curvature[at] > 0; at += step, width++) if (curvature[at] > curvature[centre]) centre = at;
    scores[centre] += curvature[centre] * width;
  }
}

/** Step 2: a pixel keeps the score that it has on both sides, which joins centres and drops lone ones. */
function connect(scores: Float32Array): Plane {
  return drawPlane(SIDE, SIDE, (x, y) => {
    if (!isInside(x, y)) return 0;
    const at = y * SIDE + x;
    let best = 0;
    for (const { right, down } of DIRECTIONS) {
      const step = right + down * SIDE;
      const ahead = Math.max(scores[at + step], scores[at + 2 * step]);
      best = Math.max(best, Math.min(ahead, Math.max(scores[at - step], scores[at - 2 * step])));
    }
    return best;
  });
}

/** 1 on the veins, 0 elsewhere. `sigma` smooths the profiles. */
export function centreLines({ image, skin }: BaselineInput, sigma: number): Plane {
  const smooth = blur(image, sigma);
  const scores = new Float32Array(SIDE * SIDE);
  for (const { right, down } of DIRECTIONS) {
    scoreDents(curvatureAlong(smooth, skin, right, down), right + down * SIDE, scores);
  }
  const connected = connect(scores);
  const found = connected.data.filter((score) => score > 0).sort();
  const least = found[Math.floor(NOISE_SHARE * found.length)];
  return mapPlane(connected, (score) => Number(score >= least));
}
