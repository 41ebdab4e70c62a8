import { MAP_SIDE } from './map-grid.js';
import type { Plane } from './plane.js';

/** Averaging along a line keeps veins, which are long, and suppresses noise. It is done in this many directions. */
const DIRECTIONS = 8;

/** The lines' length, as σ in map pixels. */
const ALONG_SIGMA = 3;

export interface Hessian {
  readonly xx: Plane;
  readonly yy: Plane;
  readonly xy: Plane;
}

/** Pixels each way along a line. The filter below is written out for this many. */
const TAPS = 5;

/** The pixels nearest to a short line in each direction, as offsets from its middle with Gaussian weights. */
const LINES = Array.from({ length: DIRECTIONS }, (_, k) => {
  const [cos, sin] = [Math.cos((Math.PI * k) / DIRECTIONS), Math.sin((Math.PI * k) / DIRECTIONS)];
  const stride = 1 / Math.max(Math.abs(cos), Math.abs(sin));
  const steps = Array.from({ length: TAPS + 1 }, (_step, i) => i * stride);
  const weights = steps.map((along) => Math.exp(-0.5 * (along / ALONG_SIGMA) ** 2));
  const total = 2 * weights.reduce((sum, weight) => sum + weight) - weights[0];
  const nearest = (value: number): number => Math.sign(value) * Math.round(Math.abs(value));
  return {
    cos,
    sin,
    offsets: Int32Array.from(steps, (along) => nearest(along * sin) * MAP_SIDE + nearest(along * cos)),
    weights: Float64Array.from(weights, (weight) => weight / total),
  };
});

const SIZE = MAP_SIDE * MAP_SIDE;
const MARGIN = TAPS * (MAP_SIDE + 1);

/** The second derivative across one direction, between margins of zeros. */
const across = new Float32Array(SIZE + 2 * MARGIN);

function raiseTo({ offsets, weights }: (typeof LINES)[number], pixels: Int32Array, best: Float32Array): void {
  const [, o1, o2, o3, o4, o5] = offsets;
  const [w0, w1, w2, w3, w4, w5] = weights;
  const a = across;
  for (let k = 0; k < pixels.length; k++) {
    const i = pixels[k] + MARGIN;
    const near = w0 * a[i] + w1 * (a[i - o1] + a[i + o1]) + w2 * (a[i - o2] + a[i + o2]);
    const sum = near + w3 * (a[i - o3] + a[i + o3]) + w4 * (a[i - o4] + a[i + o4]) + w5 * (a[i - o5] + a[i + o5]);
    if (sum > best[i - MARGIN]) best[i - MARGIN] = sum;
  }
}

/** The largest second derivative across any short line through each pixel of skin: positive along dark lines. */
export function lineCurvature(hessian: Hessian, { data: weight }: Plane): Plane {
  const [xx, yy, xy] = [hessian.xx.data, hessian.yy.data, hessian.xy.data];
  const best = new Float32Array(SIZE);
  const listed = new Int32Array(SIZE);
  let count = 0;
  for (let i = 0; i < SIZE; i++) if (weight[i] > 0) best[(listed[count++] = i)] = -Infinity;
  const pixels = listed.subarray(0, count);
  across.fill(0);
  for (const line of LINES) {
    const [ofXx, ofXy, ofYy] = [line.sin ** 2, -2 * line.sin * line.cos, line.cos ** 2];
    for (let k = 0; k < count; k++) {
      const i = pixels[k];
      across[MARGIN + i] = weight[i] * (ofXx * xx[i] + ofXy * xy[i] + ofYy * yy[i]);
    }
    raiseTo(line, pixels, best);
  }
  return { width: MAP_SIDE, height: MAP_SIDE, data: best };
}
