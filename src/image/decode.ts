/** From a file's bytes to grey levels between 0 and 1. */
import * as bmp from 'bmp-ts';
import sharp, { type Sharp } from 'sharp';
import { InputError, messageOf } from '../util/errors.js';
import { readLimited } from '../util/files.js';
import { largest, mapPlane, type Plane } from './plane.js';

/** Room for an uncompressed 20-megapixel colour image. */
export const MAX_IMAGE_BYTES = 64 * 2 ** 20;
const MAX_IMAGE_PIXELS = 50_000_000;

/** Larger images are reduced as they are read: a hand an eighth of this wide still has all the detail that we use. */
const MAX_SIDE = 1280;

/** Checked here, so that no other parser of libvips (SVG, PDF, HEIF) ever sees the bytes. */
const SIGNATURES = { bmp: /^424d/, others: /^(89504e47|ffd8ff|49492[ab]00|4d4d002[ab]|52494646.{8}57454250)/ };

// The cache would keep decoded hands in memory, and nothing is decoded twice.
sharp.cache(false);

function open(bytes: Buffer): Sharp {
  if (bytes.length === 0) throw new Error('it is empty');
  if (bytes.length > MAX_IMAGE_BYTES)
    throw new Error(`it is larger than the limit of ${MAX_IMAGE_BYTES / 2 ** 20} MiB`);
  const start = bytes.toString('hex', 0, 12);
  if (SIGNATURES.others.test(start)) {
    return sharp(bytes, { limitInputPixels: false, autoOrient: true, ignoreIcc: true, failOn: 'error' });
  }
  if (!SIGNATURES.bmp.test(start)) throw new Error('it is not a BMP, PNG, TIFF, JPEG or WebP image');
  const { width, height, data } = bmp.decode(bytes, { toRGBA: true, maxResolutionInMP: MAX_IMAGE_PIXELS / 1e6 });
  // A BMP's fourth channel is padding, usually zero.
  for (let alpha = 3; alpha < data.length; alpha += 4) data[alpha] = 255;
  return sharp(data, { raw: { width, height, channels: 4 } });
}

async function greyLevels(image: Sharp): Promise<Plane> {
  const { width, height, depth } = await image.metadata();
  if (width * height > MAX_IMAGE_PIXELS) {
    throw new Error(`it has ${width}×${height} pixels, more than the limit of ${MAX_IMAGE_PIXELS / 1e6} million`);
  }
  if (depth !== 'uchar' && depth !== 'ushort') throw new Error(`its samples are ${depth}; save it with 8 or 16 bits`);
  const { data, info } = await image
    .flatten()
    .resize(MAX_SIDE, MAX_SIDE, { fit: 'inside', withoutEnlargement: true })
    .toColourspace(depth === 'uchar' ? 'b-w' : 'grey16')
    .raw({ depth })
    .toBuffer({ resolveWithObject: true });
  const levels = depth === 'uchar' ? data : new Uint16Array(data.buffer, data.byteOffset, data.length / 2);
  // Sensors put 10 or 12 bits into 16 without scaling them.
  const white = 2 ** Math.max(8, Math.ceil(Math.log2(largest(levels) + 1))) - 1;
  return mapPlane({ width: info.width, height: info.height, data: levels }, (level) => level / white);
}

/** Reads a file, or bytes, by content and never by name. */
export async function decodeImage(source: string | Uint8Array): Promise<Plane> {
  const named = typeof source === 'string';
  const bytes = named ? await readLimited(source, MAX_IMAGE_BYTES) : source;
  try {
    return await greyLevels(open(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)));
  } catch (error) {
    const cause = messageOf(error).trim().split('\n')[0];
    throw new InputError(`${named ? `${source}: cannot` : 'Cannot'} read the image: ${cause}`, { cause: error });
  }
}

/** A plane of levels between 0 and 1 as an 8-bit image, to be encoded in any format. */
export function toImage({ width, height, data }: Plane): Sharp {
  const levels = new Uint8ClampedArray(data.length);
  for (let i = 0; i < data.length; i++) levels[i] = data[i] * 255;
  return sharp(levels, { raw: { width, height, channels: 1 } }).toColourspace('b-w');
}
