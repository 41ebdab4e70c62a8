import { readdirSync, truncateSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import * as bmp from 'bmp-ts';
import sharp from 'sharp';
import { describe, expect, it } from 'vitest';
import { declaredPixels, decodeImage, MAX_IMAGE_BYTES, toImage } from '../../../src/image/decode.js';
import { drawPlane } from '../../../src/image/plane.js';
import { planeOfLevels } from '../../../src/image/levels.js';
import { dataPath, hasRealData, scratchFolders } from '../../support/data.js';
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

const bytes8 = Uint8Array.from(plane.data, (level) => Math.round(255 * level));
const levels16 = (white) => Uint16Array.from(plane.data, (level) => Math.round(level * white));

const pgm16 = (white, highest) =>
  Buffer.concat([Buffer.from(`P5 50 30 ${highest}\n`), Buffer.from(levels16(white).buffer).swap16()]);
const pgm8 = () => Buffer.concat([Buffer.from('P5\n# a camera\n50 30\n255\n'), bytes8]);

/** A BMP of the given rows, top row first, whose header is zero wherever it may be. */
function bmpOf({ headerSize, bits, compression = 0, palette = [], rows }) {
  const header = Buffer.alloc(14 + headerSize);
  header.write('BM');
  const fields = { 10: header.length + palette.length, 14: headerSize, 18: 50, 22: 30, 26: 1 + (bits << 16) };
  for (const [at, value] of Object.entries({ ...fields, 30: compression })) header.writeUInt32LE(value, Number(at));
  return Buffer.concat([header, Buffer.from(palette), Buffer.from(rows.toReversed().flat())]);
}
const rowsOf = (pixel, end = []) =>
  Array.from({ length: 30 }, (_, y) => [...[...bytes8.subarray(50 * y, 50 * y + 50)].flatMap(pixel), ...end]);
const runLengthBmp = () =>
  bmpOf({
    headerSize: 40,
    bits: 8,
    compression: 1,
    palette: Array.from({ length: 1024 }, (_, at) => at >> 2),
    rows: [[0, 1], ...rowsOf((level) => [1, level], [0, 0])],
  });

/** An uncompressed grey TIFF with one page for each `{ width, height, data }`. `format` is 1 if unsigned, 2 if signed, 3 for floats. */
function tiffOf(...pages) {
  const parts = [Buffer.from('49492a0008000000', 'hex')];
  let at = 8;
  for (const [page, { width, height, data, format = data instanceof Float32Array ? 3 : 1 }] of pages.entries()) {
    const directory = Buffer.alloc(2 + 7 * 12 + 4);
    at += directory.length;
    const tags = { 256: width, 257: height, 258: 8 * data.BYTES_PER_ELEMENT, 262: 1, 273: at, 279: data.byteLength };
    directory.writeUInt16LE(7);
    Object.entries({ ...tags, 339: format }).forEach(([tag, value], entry) => {
      Buffer.from(Uint32Array.of(Number(tag) + (4 << 16), 1, value).buffer).copy(directory, 2 + 12 * entry);
    });
    at += data.byteLength;
    directory.writeUInt32LE(page + 1 < pages.length ? at : 0, directory.length - 4);
    parts.push(directory, Buffer.from(data.buffer));
  }
  return Buffer.concat(parts);
}
const page = { ...plane, data: bytes8 };

/** The bits of a half float that is not zero. */
function half(value) {
  if (value < 0) return 0x8000 + half(-value);
  const exponent = Math.floor(Math.log2(value));
  return ((exponent + 15) << 10) + Math.round(1024 * (value / 2 ** exponent - 1));
}
const scaledTiff = (Values, format, level, size = plane) =>
  tiffOf({ ...size, format, data: Values.from(size.data, level) });

const FILES = {
  'half-float TIFF': () => scaledTiff(Uint16Array, 3, half),
  'half-float TIFF that runs to 255': () => scaledTiff(Uint16Array, 3, (level) => half(255 * level)),
  'half-float TIFF from −1 to 1': () => scaledTiff(Uint16Array, 3, (level) => half(2 * level - 1)),
  'signed 16-bit TIFF': () => scaledTiff(Int16Array, 2, (level) => 32767 * level),
  '12 bits in a signed 16-bit TIFF': () => scaledTiff(Int16Array, 2, (level) => 4095 * level),
  'signed 16-bit TIFF about zero': () => scaledTiff(Int16Array, 2, (level) => 65535 * level - 32768),
  'signed 12 bits, all below zero': () => scaledTiff(Int16Array, 2, (level) => 4095 * level - 32768),
  'signed 8-bit TIFF': () => scaledTiff(Int8Array, 2, (level) => Math.round(255 * level) - 128),
  'float TIFF from −1 to 1': () => scaledTiff(Float32Array, 3, (level) => 2 * level - 1),
  'PGM with its low bytes first': () =>
    Buffer.concat([Buffer.from('P5 50 30 4095\n'), Buffer.from(levels16(4095).buffer)]),
  'BMP with a V5 header': () => bmpOf({ headerSize: 124, bits: 32, rows: rowsOf((grey) => [grey, grey, grey, 0]) }),
  'run-length BMP': runLengthBmp,
  PGM: pgm8,
  '16-bit PGM': () => pgm16(65535, 65535),
  '10 bits in a 16-bit PGM': () => pgm16(1023, 65535),
  'PGM whose white is 1000': () => pgm16(1000, 1000),
  'PGM of text': () => Buffer.from(`P2\n50 30 255\n${bytes8.join(' ')}\n`),
  'float TIFF': () => tiffOf(plane),
  'float TIFF that runs to 255': () => tiffOf({ ...plane, data: Float32Array.from(bytes8) }),
  'PNG with an empty fourth channel': () => image().toColourspace('srgb').ensureAlpha(0).png().toBuffer(),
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
    expect([found.width, found.height, await declaredPixels(await FILES[kind]())]).toEqual([50, 30, 1500]);
    expect(largestGap(found.data, plane.data)).toBeLessThan(0.01);
  });

  it.each(Object.keys(FILES))('refuses a truncated %s', async (kind) => {
    const bytes = await FILES[kind]();
    await expect(decodeImage(bytes.subarray(0, Math.floor(0.85 * bytes.length) - 20))).rejects.toThrow(
      /^Cannot read the image: (it is|the \w+ file is damaged,) cut short/,
    );
  });

  it.each([1e-4, 0.02, 1.5, 3, 100, 1e6])('keeps every level of floats that run to %d', async (white) => {
    const { data } = await decodeImage(scaledTiff(Float32Array, 3, (level) => white * level));
    const gain = data[0] / plane.data[0];
    expect(gain).toBeGreaterThan(0.5);
    expect(
      largestGap(
        data,
        plane.data.map((level) => gain * level),
      ),
    ).toBeLessThan(1e-4);
  });

  it('reduces large half-float and signed images without losing their levels', async () => {
    const wide = drawPlane(2560, 8, (x) => 0.1 + x / 3200);
    for (const file of [
      scaledTiff(Uint16Array, 3, half, wide),
      scaledTiff(Int16Array, 2, (level) => 65535 * level - 32768, wide),
    ])
      expect((await decodeImage(file)).data[640]).toBeCloseTo(0.5, 2);
  });

  it('takes a little below zero for noise about black', async () => {
    const { data } = await decodeImage(scaledTiff(Int16Array, 2, (level, at) => (at < 100 ? -30 : 4095 * level)));
    expect([data[0], data[700]]).toEqual([0, expect.closeTo(plane.data[700], 2)]);
  });

  it.each([
    ['8 bits', () => Buffer.concat([Buffer.from('P5 50 30 100\n'), bytes8])],
    ['16 bits in either order', () => pgm16(65000, 1023)],
    ['text', () => Buffer.from(`P2 50 30 255\n${levels16(1023).join(' ')}\n`)],
  ])('names the cause where a PGM of %s exceeds its maximum', async (_kind, file) => {
    await expect(decodeImage(file())).rejects.toThrow(/its levels exceed the maximum of \d+ in its header/);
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
    await expect(decodeImage(file)).rejects.toThrow('not a BMP, PNG, PGM, TIFF, JPEG or WebP');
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
    await expect(decodeImage(huge)).rejects.toThrow('limit of 50 million');
  });

  it('refuses a side of absurd length', async () => {
    const thin = sharp(new Uint8Array(20_000), { raw: { width: 20_000, height: 1, channels: 1 } });
    await expect(decodeImage(await thin.png().toBuffer())).rejects.toThrow('limit of 16384 on each side');
    await expect(decodeImage(Buffer.from('P5 1 20000 255\n'))).rejects.toThrow('on each side');
  });

  it('refuses a run-length BMP wherever it is cut', async () => {
    const whole = runLengthBmp();
    for (let length = 2; length < whole.length; length += length < 1100 ? 97 : 1) {
      const cut = Buffer.from(whole.subarray(0, length));
      await expect(decodeImage(cut), `${length} bytes`).rejects.toThrow('cut short');
    }
  });

  it('takes no white level from a hot pixel', async () => {
    const levels = levels16(1023).fill(65535, 700, 701);
    const found = await decodeImage(await sharp(levels, { raw }).toColourspace('grey16').png().toBuffer());
    expect(found.data[700]).toBe(1);
    expect(largestGap(found.data.subarray(0, 700), plane.data.subarray(0, 700))).toBeLessThan(0.01);
  });

  it('refuses several images in one file, but not a thumbnail', async () => {
    await expect(decodeImage(tiffOf(page, page))).rejects.toThrow('it has 2 pages');
    await expect(decodeImage(Buffer.concat([pgm8(), pgm8()]))).rejects.toThrow('several images');
    const found = await decodeImage(tiffOf(page, { width: 4, height: 2, data: new Uint8Array(8) }));
    expect(largestGap(found.data, plane.data)).toBeLessThan(0.01);
  });

  it.each([
    ['8 bits', Uint8Array, 250, 'b-w'],
    ['12 bits', Uint16Array, 4000, 'grey16'],
  ])('gives a large frame of %s the plane of its PNG', async (_depth, Values, most, space) => {
    const size = { width: 1500, height: 60 };
    const data = Values.from({ length: 90_000 }, (_, at) => (7 * at) % most);
    const png = sharp(data, { raw: { ...size, channels: 1 } }).toColourspace(space);
    const [ofFrame, ofFile] = [await planeOfLevels({ ...size, data }), await decodeImage(await png.png().toBuffer())];
    expect(ofFrame.width).toBe(1280);
    expect(largestGap(ofFrame.data, ofFile.data)).toBe(0);
  });
});

describe.skipIf(!hasRealData)('real files', () => {
  it('reads one picture from six unusual files', async () => {
    const expected = await decodeImage(dataPath('dorsal/images/person_002_db2_L1.png'));
    for (const name of readdirSync(dataPath('more-formats'))) {
      const { data } = await decodeImage(dataPath('more-formats', name));
      expect(data.filter((level, at) => Math.abs(level - expected.data[at]) > 0.01).length, name).toBeLessThan(2);
    }
  });

  it('refuses the broken ones', async () => {
    await expect(decodeImage(dataPath('broken/rle-cut-short.bmp'))).rejects.toThrow('cut short');
    await expect(decodeImage(dataPath('broken/ten-million-by-five.png'))).rejects.toThrow('on each side');
  });
});
