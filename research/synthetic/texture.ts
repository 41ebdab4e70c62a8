/** Drawing tools that the made-up hands and the degraded real ones share. */
import { blur, resize } from '../../src/image/opencv.js';
import { drawPlane, type Plane, type Point } from '../../src/image/plane.js';
import { Random } from '../random.js';

/** Smooth noise with a standard deviation near 1 and features about `size` pixels across. */
export function smoothNoise(random: Random, width: number, height: number, size: number): Plane {
  const coarse = drawPlane(Math.ceil(width / size) + 1, Math.ceil(height / size) + 1, () => random.normal(1.8));
  return resize(blur(coarse, 0.6), width, height);
}

/** Raises a plane to a Gaussian spot of the given height, where it is lower. */
export function stamp({ width, height, data }: Plane, [x, y]: Point, sigma: number, peak: number): void {
  const reach = 2.8 * sigma;
  for (let row = Math.max(0, Math.ceil(y - reach)); row <= Math.min(height - 1, y + reach); row++) {
    for (let column = Math.max(0, Math.ceil(x - reach)); column <= Math.min(width - 1, x + reach); column++) {
      const value = peak * Math.exp(-((column - x) ** 2 + (row - y) ** 2) / (2 * sigma * sigma));
      if (value > data[row * width + column]) data[row * width + column] = value;
    }
  }
}

/** Draws one thin, bent hair, for a hand whose half width is `unit` pixels. */
export function drawHair(shade: Plane, random: Random, [x, y]: Point, lie: number, unit: number): void {
  let heading = lie + random.normal(0.45);
  const bend = random.normal(3 / unit);
  const darkness = random.between(0.04, 0.2);
  for (let left = random.between(0.08, 0.25) * unit; left > 0; left--) {
    stamp(shade, [x, y], 0.6, darkness);
    heading += bend;
    x += Math.cos(heading);
    y += Math.sin(heading);
  }
}

/** Darkens an image, in place, with hairs that mostly lie one way. `cover` says how much they count at each pixel. */
export function strewHair(
  { width, height, data }: Plane,
  count: number,
  unit: number,
  random: Random,
  cover: (pixel: number) => number = () => 1,
): void {
  const shade = drawPlane(width, height, () => 0);
  const lie = random.between(0, Math.PI);
  for (let left = count; left > 0; left--)
    drawHair(shade, random, [random.below(width), random.below(height)], lie, unit);
  for (let i = 0; i < data.length; i++) data[i] *= 1 - shade.data[i] * cover(i);
}

const GRAIN_SIZE = 2 ** 16;
let grainTable: Float32Array | undefined;

/** Standard normal noise for every pixel of an image, drawn from a table because there are so many. */
export function grain(random: Random): () => number {
  const source = new Random('grain');
  const table = (grainTable ??= Float32Array.from({ length: GRAIN_SIZE }, () => source.normal()));
  return () => table[(random.next() * GRAIN_SIZE) | 0];
}
