/** What the vein mapper sees of a hand frame. No channel depends on the exposure, or on how the hand is turned. */
import { HAND_FRAME, MAP_SIDE, MAP_STEP } from './map-grid.js';
import { wideBlur } from './opencv.js';
import { type Plane, quantilesAt } from './plane.js';
import type { Ridges } from './ridges.js';
import { CENTRE_DISTANCE } from './skin-depth.js';

/** Ridges, local contrast, brightness, fine detail, and the finder's mask. */
export const MAPPER_CHANNELS = 5;

/** The frame's corners are left out, since a turned hand would show others. */
const REACH = HAND_FRAME / 2 - 3;

/** Local contrast is taken against the mean within this σ, in map pixels, on a plane this many times smaller. */
const SURROUNDINGS = { sigma: 5, coarsening: 4 };

/** Values are flattened towards this, so that ink cannot drown the veins beside it. */
const CEILING = 3;

/** A spread under this is only the rounding of a flat image. */
const LEAST_SPREAD = { ridges: 1e-4, contrast: 1e-3 };

/** Where glare flattens most of the skin, this share of the range between the outer tenths stands in for the spread. */
const OUTER_SHARE = 0.15;

/** Brings skin that is half or twice as bright as usual to about ±1.5. */
const BRIGHTNESS_GAIN = 2.5;

/** The logarithm of fine detail, from none to that of a sharp edge, is brought to between −1.5 and 1.5. */
const DETAIL = { floor: 0.003, gain: 0.55, middle: 0.04 };

const flattened = (value: number): number => value / Math.sqrt(1 + (value * value) / (CEILING * CEILING));

/** The median and the interquartile range, which a stamp or a plaster hardly moves. */
function robustScale(plane: Plane, pixels: Int32Array, least: number): [middle: number, gain: number] {
  const [lowest, low, middle, high, highest] = quantilesAt(plane, pixels, [0.1, 0.25, 0.5, 0.75, 0.9]);
  return middle === undefined ? [0, 0] : [middle, 1 / Math.max(high - low, OUTER_SHARE * (highest - lowest), least)];
}

function localContrast({ logs, weight }: Ridges): Plane {
  const data = new Float32Array(logs.data.length);
  for (let i = 0; i < data.length; i++) data[i] = weight.data[i] * logs.data[i];
  const [sums, skin] = [{ ...logs, data }, weight].map(
    (plane) => wideBlur(plane, SURROUNDINGS.sigma, SURROUNDINGS.coarsening).data,
  );
  for (let i = 0; i < data.length; i++) data[i] = skin[i] > 0.01 ? sums[i] / skin[i] - logs.data[i] : 0;
  return { ...logs, data };
}

const laplacian = (frame: Float32Array, at: number): number =>
  Math.abs(frame[at - 1] + frame[at + 1] + frame[at - HAND_FRAME] + frame[at + HAND_FRAME] - 4 * frame[at]);

/** The mean of an input's fine detail, over the skin that the outline does not reach. */
export const noiseIn = (input: Float32Array, { inner }: Ridges): number =>
  inner.reduce((sum, pixel) => sum + input[pixel * MAPPER_CHANNELS + 3], 0) / inner.length;

/** [height, width, channels]. Fine detail tells the hard edges of ink from veins, and noise from clipped light. */
export function mapperInput(ridges: Ridges): Float32Array {
  const { curvature, logs, level, inner, depth, weight } = ridges;
  const frame = ridges.frame.data;
  const contrast = localContrast(ridges);
  const [ridgeMiddle, ridgeGain] = robustScale(curvature, inner, LEAST_SPREAD.ridges);
  const [contrastMiddle, contrastGain] = robustScale(contrast, inner, LEAST_SPREAD.contrast);
  const [usual = 0] = quantilesAt(logs, inner, [0.5]);
  const input = new Float32Array(MAP_SIDE * MAP_SIDE * MAPPER_CHANNELS);
  for (let y = 0, i = 0; y < MAP_SIDE; y++) {
    for (let x = 0; x < MAP_SIDE; x++, i++) {
      if (CENTRE_DISTANCE[i] > REACH) continue;
      const at = i * MAPPER_CHANNELS;
      const pixel = MAP_STEP * (y * HAND_FRAME + x);
      const upper = laplacian(frame, pixel) + laplacian(frame, pixel + 1);
      const detail = (upper + laplacian(frame, pixel + HAND_FRAME) + laplacian(frame, pixel + HAND_FRAME + 1)) / 4;
      if (weight.data[i] > 0) input[at] = flattened(ridgeGain * (curvature.data[i] - ridgeMiddle));
      if (depth[i] > 0) input[at + 1] = flattened(contrastGain * (contrast.data[i] - contrastMiddle));
      input[at + 2] = flattened(BRIGHTNESS_GAIN * (logs.data[i] - usual));
      input[at + 3] = DETAIL.gain * Math.log((detail / level + DETAIL.floor) / DETAIL.middle);
      input[at + 4] = weight.data[i];
    }
  }
  return input;
}
