/** What the hand finder sees of an image: its levels, and its fine detail, both free of the exposure. */
import { clamp, type Plane } from './plane.js';

export const FINDER_CHANNELS = 2;

/** It gives the logits of skin, and of the disc that covers the back of a hand. */
export const FINDER_MAPS = 2;

/** The network halves its input four times, so sides are multiples of this. */
export const FINDER_GRID = 16;

/** The darkest and the brightest of this share of the pixels are clipped. A hand may cover little more. */
const CLIPPED = 0.004;

/** A flatter image is not stretched to the full range, since only its noise would be. */
const LEAST_RANGE = 0.04;

/** Brings a faint vein or outline to about a third of the range. */
const DETAIL_GAIN = 24;

const BINS = 1024;

function levelRange(levels: Float32Array): [low: number, high: number] {
  const counts = new Uint32Array(BINS);
  for (let i = 0; i < levels.length; i++) counts[clamp(levels[i] * BINS, 0, BINS - 1) | 0]++;
  let [low, high] = [0, BINS - 1];
  for (let passed = counts[low]; passed < CLIPPED * levels.length;) passed += counts[++low];
  for (let passed = counts[high]; passed < CLIPPED * levels.length;) passed += counts[--high];
  return [low / BINS, Math.max((high + 1) / BINS, low / BINS + LEAST_RANGE)];
}

/** [height, width, channels], between −1 and 1. */
export function finderInput({ width, height, data }: Plane): Float32Array {
  const [low, high] = levelRange(data);
  const gain = 1 / (high - low);
  const input = new Float32Array(FINDER_CHANNELS * data.length);
  for (let y = 0, i = 0; y < height; y++) {
    const up = Math.min(2, y) * width;
    const down = Math.min(2, height - 1 - y) * width;
    for (let x = 0; x < width; x++, i++) {
      const around = data[i - up] + data[i + down] + data[i - Math.min(2, x)] + data[i + Math.min(2, width - 1 - x)];
      const detail = DETAIL_GAIN * gain * (data[i] - around / 4);
      input[2 * i] = clamp(2 * gain * (data[i] - low) - 1, -1, 1);
      input[2 * i + 1] = detail / (1 + Math.abs(detail));
    }
  }
  return input;
}
