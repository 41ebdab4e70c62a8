/** The squares that training scenes take their backgrounds, cloth and ink from. */
import { decodeImage } from '../../src/image/decode.js';
import { resize } from '../../src/image/opencv.js';
import { clamp, cropPlane, type Plane, sampleAt } from '../../src/image/plane.js';
import { Random } from '../../src/util/random.js';
import { drawBackground, drawFabric } from '../synthetic/background.js';
import { drawInk } from '../synthetic/ink.js';

/** A little larger than a scene. */
const SIDE = 160;

export function inBytes({ width, height, data }: Plane): Plane<Uint8Array> {
  return { width, height, data: Uint8Array.from(data, (level) => 255 * clamp(level, 0, 1)) };
}

export function drawnBackground(number: number): Plane<Uint8Array> {
  const random = new Random('background', number);
  return inBytes(drawBackground(random, SIDE, random.chance(0.55) ? 0 : Math.round(random.logBetween(1, 25))));
}

export async function photographedBackgrounds(file: string, count: number, seed: number): Promise<Plane<Uint8Array>[]> {
  const [photo, random] = [await decodeImage(file), new Random('photograph', seed)];
  return Array.from({ length: count }, () => {
    const side = Math.ceil(Math.min(photo.width, photo.height) * random.logBetween(0.2, 1));
    const part = cropPlane(photo, random.below(photo.width - side), random.below(photo.height - side), side, side);
    return inBytes(resize(part, SIDE, SIDE));
  });
}

/** What may cover a hand: each a square of bytes. */
export interface Coverings {
  readonly inks: readonly Plane<Uint8Array>[];
  readonly fabrics: readonly Plane<Uint8Array>[];
}

export function drawCoverings(count: number): Coverings {
  const random = new Random('coverings');
  return {
    inks: Array.from({ length: count }, () => inBytes(drawInk(random))),
    fabrics: Array.from({ length: count }, () => inBytes(drawFabric(random, SIDE))),
  };
}

/** Reflects a coordinate back and forth between 0 and `end`. */
export const bounce = (value: number, end: number): number => end - Math.abs((Math.abs(value) % (2 * end)) - end);

/** A square, mirrored without end, at any turn and shift: between 0 and 1. `zoom` is its pixels to one of the caller's. */
export function tiled(tile: Plane<Uint8Array>, zoom: number, random: Random): (x: number, y: number) => number {
  const turn = random.chance(0.5) ? (random.below(4) * Math.PI) / 2 : random.between(0, 2 * Math.PI);
  const [cos, sin, end] = [zoom * Math.cos(turn), zoom * Math.sin(turn), tile.width - 1.01];
  const [x0, y0] = [end / 2 + random.normal(12), end / 2 + random.normal(12)];
  return (x, y) => sampleAt(tile, bounce(x0 + cos * x - sin * y, end), bounce(y0 + sin * x + cos * y, end)) / 255;
}
