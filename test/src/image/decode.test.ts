import { truncateSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import * as bmp from 'bmp-ts';
import sharp from 'sharp';
import { describe, expect, it } from 'vitest';
import { InputError } from '../../../src/util/errors.js';
import { decodeImage, MAX_IMAGE_BYTES, toImage } from '../../../src/image/decode.js';
import { drawPlane } from '../../../src/image/plane.js';
import { scratchFolders } from '../../support/data.js';
import { largestGap } from '../../support/network.js';

const scratch = scratchFolders();
const plane = drawPlane(50, 30, (x, y) => (3 * x + 2 * y + 20) / 255);
const image = () => toImage(plane);
const raw = { width: 50, height: 30, channels: 1 };
const deep = (white) =>
  sharp(
    Uint16Array.from(plane.data, (level) => Math.round(level * white)),
    { raw },
  ).toColourspace('grey16');

const bitmap = () => {
  const data = Buffer.from([...plane.data].flatMap((level) => [0, ...Array(3).fill(Math.round(255 * level))]));
  return bmp.encode({ data, width: 50, height: 30, bitPP: 24 }).data;
};

const FILES = {
  BMP: bitmap,
  PNG: () => image().png().toBuffer(),
  'colour PNG with alpha': () => image().toColourspace('srgb').ensureAlpha().png().toBuffer(),
  '16-bit PNG': () => deep(65535).png().toBuffer(),
  '10 bits in a 16-bit PNG': () => deep(1023).png().toBuffer(),
  '12 bits in a 16-bit TIFF': () => deep(4095).tiff({ compression: 'lzw' }).toBuffer(),
  JPEG: () => image().jpeg({ quality: 100 }).toBuffer(),
  'JPEG turned by EXIF': () => image().rotate(270).withMetadata({ orientation: 6 }).jpeg({ quality: 100 }).toBuffer(),
  'JPEG mirrored by EXIF': () => image().flop().withMetadata({ orientation: 2 }).jpeg({ quality: 100 }).toBuffer(),
  WebP: () => image().webp({ lossless: true }).toBuffer(),
};

describe('decoding', () => {
  it.each(Object.keys(FILES))('reads a %s', async (kind) => {
    const found = await decodeImage(await FILES[kind]());
    expect([found.width, found.height]).toEqual([50, 30]);
    expect(largestGap(found.data, plane.data)).toBeLessThan(0.01);
  });

  it.each(Object.keys(FILES))('refuses a truncated %s', async (kind) => {
    const bytes = await FILES[kind]();
    await expect(decodeImage(bytes.subarray(0, Math.floor(0.85 * bytes.length) - 20))).rejects.toThrow(InputError);
  });

  it('goes by content, and names the file and the cause', async () => {
    const file = path.join(scratch(), 'hand.JPG');
    await expect(decodeImage(file)).rejects.toThrow(`${file}: no such file`);
    await expect(decodeImage(path.dirname(file))).rejects.toThrow('not a regular file');
    writeFileSync(file, await FILES.PNG());
    expect((await decodeImage(file)).width).toBe(50);
    writeFileSync(file, '');
    await expect(decodeImage(file)).rejects.toThrow(`${file}: cannot read the image: it is empty`);
    writeFileSync(file, '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>');
    await expect(decodeImage(file)).rejects.toThrow('not a BMP, PNG, TIFF, JPEG or WebP');
    truncateSync(file, MAX_IMAGE_BYTES + 1);
    await expect(decodeImage(file)).rejects.toThrow('larger than the limit of 64 MiB');
  });

  it('refuses too many pixels from the header alone', async () => {
    const jpeg = await FILES.JPEG();
    const frameHeader = jpeg.indexOf(Buffer.from([0xff, 0xc0]));
    for (const offset of [5, 7]) jpeg.writeUInt16BE(30_000, frameHeader + offset);
    await expect(decodeImage(jpeg)).rejects.toThrow('30000×30000 pixels, more than the limit of 50 million');
    const huge = bitmap();
    for (const offset of [18, 22]) huge.writeUInt32LE(30_000, offset);
    await expect(decodeImage(huge)).rejects.toThrow('50 megapixels');
  });
});
