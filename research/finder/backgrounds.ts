/** The squares that training scenes take their backgrounds from. */
import { decodeImage } from '../../src/image/decode.js';
import { resize } from '../../src/image/opencv.js';
import { cropPlane, type Plane } from '../../src/image/plane.js';
import { Random } from '../random.js';
import { drawBackground } from '../synthetic/background.js';
import { inBytes, TILE_SIDE } from '../synthetic/coverings.js';

export function drawnBackground(number: number): Plane<Uint8Array> {
  const random = new Random('background', number);
  return inBytes(drawBackground(random, TILE_SIDE, random.chance(0.55) ? 0 : Math.round(random.logBetween(1, 25))));
}

export async function photographedBackgrounds(file: string, count: number, seed: number): Promise<Plane<Uint8Array>[]> {
  const photo = await decodeImage(file);
  const random = new Random('photograph', seed);
  return Array.from({ length: count }, () => {
    const side = Math.ceil(Math.min(photo.width, photo.height) * random.logBetween(0.2, 1));
    const part = cropPlane(photo, random.below(photo.width - side), random.below(photo.height - side), side, side);
    return inBytes(resize(part, TILE_SIDE, TILE_SIDE));
  });
}
