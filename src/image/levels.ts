/** From a sensor's grey levels, of any depth, to a plane between 0 and 1 of a size that later stages can afford. */
import sharp, { type Sharp } from 'sharp';
import { InputError } from '../util/errors.js';
import type { Plane } from './plane.js';

export type Levels = Plane<Uint8Array | Uint8ClampedArray | Uint16Array | Float32Array>;

const MAX_IMAGE_PIXELS = 50_000_000;

/** Decoders hold whole rows, so a thin image of few pixels can take gigabytes. No camera's side comes near this. */
const MAX_IMAGE_SIDE = 16_384;

/** Larger images are reduced as they are read: a hand an eighth of this wide still has all the detail that we use. */
const WORKING_SIDE = 1280;

/** Up to this share of the pixels may be stuck or hot, and does not count towards the white level. */
export const HOT_SHARE = 0.001;

/** Throws the cause, for the caller to put into its own message. */
export function checkImageSize({ width, height }: { width: number; height: number }): void {
  const found = `it has ${width}×${height} pixels, more than the limit of`;
  if (width * height > MAX_IMAGE_PIXELS) throw new InputError(`${found} ${MAX_IMAGE_PIXELS / 1e6} million`);
  if (Math.max(width, height) > MAX_IMAGE_SIDE) throw new InputError(`${found} ${MAX_IMAGE_SIDE} on each side`);
}

export const isLarge = ({ width, height }: { width: number; height: number }): boolean =>
  Math.max(width, height) > WORKING_SIDE;

export const reduced = (image: Sharp): Sharp => image.resize(WORKING_SIDE, WORKING_SIDE, { fit: 'inside' });

/** Sensors put 10 or 12 bits into 16 without scaling them, so white is the top of the fewest bits that hold the image. */
function whiteLevel(levels: Levels['data']): number {
  if (levels.BYTES_PER_ELEMENT === 1) return 255;
  // How many pixels need each number of bits.
  const counts = new Uint32Array(33);
  for (let i = 0; i < levels.length; i++) if (levels[i] > 0) counts[32 - Math.clz32(levels[i])]++;
  let bits = 32;
  for (let hot = counts[bits]; bits > 0 && hot <= HOT_SHARE * levels.length;) hot += counts[--bits];
  return 2 ** Math.max(8, bits) - 1;
}

const BYTE_LEVELS = Float32Array.from({ length: 256 }, (_, level) => level / 255);

function normalised({ width, height, data: levels }: Levels, white: number): Plane {
  const data = new Float32Array(levels.length);
  if (levels.BYTES_PER_ELEMENT === 1 && white === 255) {
    for (let i = 0; i < data.length; i++) data[i] = BYTE_LEVELS[levels[i]];
  } else {
    // Written so that NaN becomes black.
    for (let i = 0; i < data.length; i++) data[i] = levels[i] > 0 ? Math.min(1, levels[i] / white) : 0;
  }
  return { width, height, data };
}

const DEPTHS = { 1: 'uchar', 2: 'ushort', 4: 'float' } as const;

export type Depth = (typeof DEPTHS)[keyof typeof DEPTHS];

/** Runs an image's pipeline to grey levels. */
export async function levelsOf(image: Sharp, depth: Depth): Promise<Levels> {
  const { data, info } = await image
    .toColourspace(depth === 'ushort' ? 'grey16' : 'b-w')
    .raw({ depth })
    .toBuffer({ resolveWithObject: true });
  const Values = { uchar: Uint8Array, ushort: Uint16Array, float: Float32Array }[depth];
  const { width, height } = info;
  return { width, height, data: new Values(data.buffer as ArrayBuffer, data.byteOffset, width * height) };
}

/** The plane that a lossless file of these levels gives. `highest` is the greatest level that their format allows. */
export async function planeOfLevels(levels: Levels, highest = Infinity): Promise<Plane> {
  const { width, height, data } = levels;
  let small = levels;
  if (isLarge(levels)) {
    const depth = DEPTHS[data.BYTES_PER_ELEMENT as keyof typeof DEPTHS];
    small = await levelsOf(reduced(sharp(data, { raw: { width, height, channels: 1 } })), depth);
  }
  return normalised(small, Math.min(highest, whiteLevel(small.data)));
}
