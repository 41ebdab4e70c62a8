/** BMP files, which libvips does not read, with the checks that their decoder lacks. */
import * as bmp from 'bmp-ts';
import { InputError } from '../util/errors.js';
import { checkImageSize } from './levels.js';
import type { Plane } from './plane.js';

/** Where the header's fields lie in the file. */
const AT = { pixels: 10, headerSize: 14, width: 18, height: 22, bits: 28, compression: 30, size: 34, colours: 46 };
const MASKS_AT = 54;
const PLAIN_HEADER_SIZE = 40;

const COMPRESSION = { none: 0, runLength8: 1, runLength4: 2 };
const MAX_COLOURS = 256;

/** Red, green and blue, by the bits of a pixel. */
const STANDARD_MASKS: Record<number, number[]> = { 16: [0x7c00, 0x3e0, 0x1f], 32: [0xff0000, 0xff00, 0xff] };

/** A V4 or V5 header always has masks. Without bit fields they mean nothing and are often zero, yet the decoder obeys them. */
function withStandardMasks(bytes: Buffer): Buffer {
  const masks = STANDARD_MASKS[bytes.readUInt16LE(AT.bits)];
  if (!masks || bytes.readUInt32LE(AT.headerSize) <= PLAIN_HEADER_SIZE) return bytes;
  const copy = Buffer.from(bytes);
  masks.forEach((mask, channel) => copy.writeUInt32LE(mask, MASKS_AT + 4 * channel));
  return copy;
}

/** The decoder would fill in missing rows. Runs are codes of two bytes, the last being 0 1, which zeros may follow. */
function hasAllRuns(runs: Buffer, statedSize: number): boolean {
  if (statedSize > runs.length) return false;
  const last = runs.subarray(0, statedSize || runs.length).findLastIndex((byte) => byte > 0);
  return last % 2 === 1 && runs[last - 1] === 0 && runs[last] === 1;
}

/** Rows that run downwards are marked by a negative height. */
export const bmpSize = (bytes: Buffer): { width: number; height: number } => ({
  width: bytes.readUInt32LE(AT.width),
  height: Math.abs(bytes.readInt32LE(AT.height)),
});

/** Red, green, blue and a fourth byte that is only padding. */
export function decodeBmp(bytes: Buffer): Plane<Buffer> {
  if (bytes.length < MASKS_AT + 4) throw new InputError('it is cut short');
  const field = (name: keyof typeof AT): number => bytes.readUInt32LE(AT[name]);
  if (field('headerSize') < PLAIN_HEADER_SIZE) throw new InputError('it is an OS/2 BMP; save it as PNG');
  checkImageSize(bmpSize(bytes));
  if (field('colours') > MAX_COLOURS) throw new InputError(`its palette has more than ${MAX_COLOURS} colours`);
  const compression = field('compression');
  const hasRuns = compression === COMPRESSION.runLength8 || compression === COMPRESSION.runLength4;
  if (hasRuns && !hasAllRuns(bytes.subarray(field('pixels')), field('size'))) throw new InputError('it is cut short');
  return bmp.decode(compression === COMPRESSION.none ? withStandardMasks(bytes) : bytes, { toRGBA: true });
}
