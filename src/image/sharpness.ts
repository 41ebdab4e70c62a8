/** Blur, as the hand's outline shows it. Broad veins and blurred ones look much alike; a blurred edge does not. */
import { MAP_SIDE } from './map-grid.js';
import type { Ridges } from './ridges.js';

/** A slope is measured over one map pixel each way, and over this many. */
const LONG_STEP = 4;

/** Along rows, columns and the two diagonals. */
const STEPS = [1, MAP_SIDE, MAP_SIDE + 1, MAP_SIDE - 1];

/** An outline that changes the brightness by less than this share, as in a close-up, says nothing about blur. */
const LEAST_CONTRAST = 0.3;

/**
 * The outline's squared slope over a short step by that over a long one, in the worst direction: 1 for a smooth ramp,
 * and infinite where nothing speaks for blur. Fourth powers are summed, so that the edge outweighs the shading beside it.
 */
export function sharpnessOf({ image: { data }, depth }: Ridges): number {
  const short = new Float64Array(STEPS.length);
  const long = new Float64Array(STEPS.length);
  const contrast = new Float64Array(STEPS.length);
  let brightness = 0;
  for (let y = LONG_STEP; y < MAP_SIDE - LONG_STEP; y++) {
    for (let i = y * MAP_SIDE + LONG_STEP; i < (y + 1) * MAP_SIDE - LONG_STEP; i++) {
      // On both sides of the mask's edge, which may miss the true one by a few pixels.
      if (STEPS.every((step) => depth[i + LONG_STEP * step] > 0 === depth[i - LONG_STEP * step] > 0)) continue;
      brightness += data[i] * data[i];
      for (let k = 0; k < STEPS.length; k++) {
        const near = (data[i + STEPS[k]] - data[i - STEPS[k]]) ** 2;
        const far = (data[i + LONG_STEP * STEPS[k]] - data[i - LONG_STEP * STEPS[k]]) ** 2;
        short[k] += near * near;
        long[k] += far * far;
        contrast[k] += far;
      }
    }
  }
  if (!(Math.max(...contrast) > LEAST_CONTRAST ** 2 * brightness)) return Infinity;
  return Math.min(...short.map((powers, k) => LONG_STEP ** 2 * Math.sqrt(powers / long[k]) || Infinity));
}
