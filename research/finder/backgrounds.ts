/** The squares that the finder's scenes take their backgrounds and cloth from. */
import { decodeImage } from '../../src/image/decode.js';
import { resize } from '../../src/image/opencv.js';
import { clamp, cropPlane, type Plane } from '../../src/image/plane.js';
import { Random } from '../../src/util/random.js';
import { drawBackground } from '../synthetic/background.js';

/** A little larger than a scene. */
const SIDE = 160;

function inBytes({ width, height, data }: Plane): Plane<Uint8Array> {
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
