/** One number a pixel, row after row. Pixel centres lie on whole coordinates. */
export interface Plane<Values extends ArrayLike<number> = Float32Array> {
  readonly width: number;
  readonly height: number;
  readonly data: Values;
}

export type Point = readonly [x: number, y: number];

export interface Circle {
  readonly x: number;
  readonly y: number;
  readonly radius: number;
}

export function mapPlane(plane: Plane<ArrayLike<number>>, value: (old: number, index: number) => number): Plane {
  const data = new Float32Array(plane.data.length);
  for (let i = 0; i < data.length; i++) data[i] = value(plane.data[i], i);
  return { width: plane.width, height: plane.height, data };
}

export function drawPlane(width: number, height: number, value: (x: number, y: number) => number): Plane {
  const data = new Float32Array(width * height);
  for (let y = 0; y < height; y++) for (let x = 0; x < width; x++) data[y * width + x] = value(x, y);
  return { width, height, data };
}

/** The bilinear value at a point, or 0 outside the plane. */
export function sampleAt({ width, height, data }: Plane<ArrayLike<number>>, x: number, y: number): number {
  if (!(x >= 0 && y >= 0 && x < width - 1 && y < height - 1)) return 0;
  const column = x | 0;
  const row = y | 0;
  const right = x - column;
  const at = row * width + column;
  const upper = data[at] + right * (data[at + 1] - data[at]);
  const lower = data[at + width] + right * (data[at + width + 1] - data[at + width]);
  return upper + (y - row) * (lower - upper);
}

/** The part of a plane that starts at (left, top); it must lie inside. */
export function cropPlane(plane: Plane, left: number, top: number, width: number, height: number): Plane {
  if (width === plane.width && height === plane.height) return plane;
  const data = new Float32Array(width * height);
  for (let y = 0; y < height; y++) {
    const start = (top + y) * plane.width + left;
    data.set(plane.data.subarray(start, start + width), y * width);
  }
  return { width, height, data };
}

export const mirrored = (plane: Plane): Plane =>
  mapPlane(plane, (_, i) => plane.data[i + plane.width - 1 - 2 * (i % plane.width)]);

export function largest(values: ArrayLike<number>): number {
  let most = -Infinity;
  for (let i = 0; i < values.length; i++) if (values[i] > most) most = values[i];
  return most;
}

export function clamp(value: number, low: number, high: number): number {
  return value < low ? low : value > high ? high : value;
}

/** Rises smoothly from 0 at `from` to 1 at `to`. */
export function ramp(value: number, from: number, to: number): number {
  const t = clamp((value - from) / (to - from), 0, 1);
  return t * t * (3 - 2 * t);
}

/** Every so many pixels serve for a quantile, since neighbours are alike. */
const QUANTILE_STRIDE = 5;

/** Among some pixels, the values at the given shares of the way from least to greatest; undefined if there are none. */
export function quantilesAt({ data }: Plane, pixels: Int32Array, shares: readonly number[]): number[] {
  const values = new Float32Array(Math.ceil(pixels.length / QUANTILE_STRIDE));
  for (let k = 0; k < values.length; k++) values[k] = data[pixels[k * QUANTILE_STRIDE]];
  values.sort();
  return shares.map((share) => values[Math.floor(share * values.length)]);
}
