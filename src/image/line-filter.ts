import { MAP_SIDE } from './map-grid.js';
import type { Plane } from './plane.js';

/** A vein runs on and noise does not, so curvature is averaged along lines in this many directions. */
const DIRECTIONS = 8;

/** The lines' length, as σ in map pixels. */
const ALONG_SIGMA = 3;

export interface Hessian {
  readonly xx: Plane;
  readonly yy: Plane;
  readonly xy: Plane;
}

/** The pixels nearest to a short line in each direction, as offsets with Gaussian weights. */
const LINES = Array.from({ length: DIRECTIONS }, (_, k) => {
  const [cos, sin] = [Math.cos((Math.PI * k) / DIRECTIONS), Math.sin((Math.PI * k) / DIRECTIONS)];
  const stride = 1 / Math.max(Math.abs(cos), Math.abs(sin));
  const reach = Math.round((2 * ALONG_SIGMA) / stride);
  const steps = Array.from({ length: 2 * reach + 1 }, (_step, i) => (i - reach) * stride);
  const weights = steps.map((along) => Math.exp(-0.5 * (along / ALONG_SIGMA) ** 2));
  const total = weights.reduce((sum, weight) => sum + weight);
  const nearest = (value: number): number => Math.sign(value) * Math.round(Math.abs(value));
  return {
    cos,
    sin,
    offsets: Int32Array.from(steps, (along) => nearest(along * sin) * MAP_SIDE + nearest(along * cos)),
    weights: Float32Array.from(weights, (weight) => weight / total),
  };
});

/** The largest second derivative across any short line through each pixel: positive along dark lines. */
export function lineCurvature({ xx, yy, xy }: Hessian, weight: Plane): Plane {
  const margin = Math.ceil(2 * ALONG_SIGMA + 1) * (MAP_SIDE + 1);
  const size = MAP_SIDE * MAP_SIDE;
  const across = new Float32Array(size + 2 * margin);
  const best = new Float32Array(size).fill(-Infinity);
  for (const { cos, sin, offsets, weights } of LINES) {
    for (let i = 0; i < size; i++) {
      across[margin + i] =
        weight.data[i] * (sin * sin * xx.data[i] - 2 * sin * cos * xy.data[i] + cos * cos * yy.data[i]);
    }
    for (let i = 0; i < size; i++) {
      let sum = 0;
      if (weight.data[i] > 0)
        for (let k = 0; k < offsets.length; k++) sum += weights[k] * across[margin + i + offsets[k]];
      if (sum > best[i]) best[i] = sum;
    }
  }
  return { width: MAP_SIDE, height: MAP_SIDE, data: best };
}
