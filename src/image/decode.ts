/** From a file's bytes to grey levels between 0 and 1. */
import sharp, { type Sharp } from 'sharp';
import { InputError, messageOf } from '../util/errors.js';
import { readLimited } from '../util/files.js';
import { bmpSize, decodeBmp } from './bmp.js';
import { checkImageSize, isLarge, type Levels, levelsOf, planeOfLevels, reduced } from './levels.js';
import { decodePgm, pgmHeader } from './pgm.js';
import type { Plane } from './plane.js';
import { signedOrFloatLevels } from './tiff-levels.js';

/** Room for an uncompressed 20-megapixel colour image. */
export const MAX_IMAGE_BYTES = 64 * 2 ** 20;

export const IMAGE_FORMATS = 'BMP, PNG, PGM, TIFF, JPEG or WebP';

/** Checked here, so that no other parser of libvips (SVG, PDF, HEIF) ever sees the bytes. */
const SIGNATURES = {
  BMP: /^424d/,
  PNG: /^89504e47/,
  PGM: /^503[25]/,
  TIFF: /^(49492[ab]00|4d4d002[ab])/,
  JPEG: /^ffd8ff/,
  WebP: /^52494646.{8}57454250/,
};

function formatOf(bytes: Buffer): string | undefined {
  const start = bytes.toString('hex', 0, 12);
  return Object.entries(SIGNATURES).find(([, signature]) => signature.test(start))?.[0];
}

/** A TIFF may follow its image with a thumbnail, or with a pyramid of at most this many halvings. */
const MAX_PREVIEWS = 14;

// The cache would keep decoded hands in memory, and nothing is decoded twice.
sharp.cache(false);

const open = (bytes: Buffer, page = 0): Sharp =>
  sharp(bytes, { page, limitInputPixels: false, autoOrient: true, ignoreIcc: true, failOn: 'error' });

async function checkPages(bytes: Buffer, pages: number, width: number): Promise<void> {
  for (let page = 1; page < pages; page++) {
    if (page <= MAX_PREVIEWS && (await open(bytes, page).metadata()).width <= Math.ceil(width / 2)) continue;
    throw new InputError(`it has ${pages} pages; save each in a file of its own`);
  }
}

async function libvipsLevels(bytes: Buffer): Promise<[levels: Levels, highest?: number]> {
  const found = await open(bytes).metadata();
  checkImageSize(found);
  await checkPages(bytes, found.pages ?? 1, found.width);
  const { depth, hasAlpha } = found;
  const image = (): Sharp => (isLarge(found) ? reduced(open(bytes)) : open(bytes));
  if (depth !== 'uchar' && depth !== 'ushort') {
    // libvips takes floating-point colour for linear light, and would put a gamma curve on it.
    if (found.channels > 1) throw new InputError(`it has colour in ${depth} samples; save it grey`);
    return signedOrFloatLevels(image, found);
  }
  const levels = await levelsOf(hasAlpha ? image().flatten() : image(), depth);
  // A fourth channel that hides the whole image is padding.
  const isHidden = hasAlpha && !levels.data.some((level) => level > 0);
  return [isHidden ? await levelsOf(open(bytes).removeAlpha(), depth) : levels];
}

async function bmpLevels(bytes: Buffer): Promise<Levels> {
  const { width, height, data } = decodeBmp(bytes);
  const greys = new Uint8Array(width * height);
  let isGrey = true;
  for (let at = 0; at < data.length; at += 4) {
    greys[at >> 2] = data[at];
    isGrey &&= data[at] === data[at + 1] && data[at] === data[at + 2];
    data[at + 3] = 255;
  }
  if (isGrey) return { width, height, data: greys };
  const image = sharp(data, { raw: { width, height, channels: 4 } }).flatten();
  return levelsOf(isLarge({ width, height }) ? reduced(image) : image, 'uchar');
}

async function decodeBytes(bytes: Buffer): Promise<Plane> {
  if (bytes.length === 0) throw new InputError('it is empty');
  if (bytes.length > MAX_IMAGE_BYTES)
    throw new InputError(`it is larger than the limit of ${MAX_IMAGE_BYTES / 2 ** 20} MiB`);
  const format = formatOf(bytes);
  if (format === undefined) throw new InputError(`it is not a ${IMAGE_FORMATS} image`);
  try {
    if (format === 'PGM') return await planeOfLevels(...decodePgm(bytes));
    if (format === 'BMP') return await planeOfLevels(await bmpLevels(bytes));
    return await planeOfLevels(...(await libvipsLevels(bytes)));
  } catch (error) {
    // The decoders' own messages, such as "vipspng: libpng read error", tell an operator nothing.
    if (error instanceof InputError) throw error;
    throw new InputError(`the ${format} file is damaged, cut short or of a rare kind`, { cause: error });
  }
}

/** Reads a file, or bytes, by content and never by name. */
export async function decodeImage(source: string | Uint8Array): Promise<Plane> {
  const named = typeof source === 'string';
  const bytes = named ? await readLimited(source, MAX_IMAGE_BYTES) : source;
  try {
    return await decodeBytes(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
  } catch (error) {
    const cause = messageOf(error);
    throw new InputError(`${named ? `${source}: cannot` : 'Cannot'} read the image: ${cause}`, { cause: error });
  }
}

/** The pixels that a file's header declares, without decoding it; 0 where it cannot be read. */
export async function declaredPixels(source: Uint8Array): Promise<number> {
  const bytes = Buffer.from(source.buffer, source.byteOffset, source.length);
  const format = formatOf(bytes);
  if (format === undefined) return 0;
  try {
    const { width, height } =
      format === 'PGM' ? pgmHeader(bytes) : format === 'BMP' ? bmpSize(bytes) : await open(bytes).metadata();
    return width * height;
  } catch {
    return 0;
  }
}

/** A plane of levels between 0 and 1 as an 8-bit image, to be encoded in any format. */
export function toImage({ width, height, data }: Plane): Sharp {
  const levels = new Uint8ClampedArray(data.length);
  for (let i = 0; i < data.length; i++) levels[i] = data[i] * 255;
  return sharp(levels, { raw: { width, height, channels: 1 } }).toColourspace('b-w');
}
