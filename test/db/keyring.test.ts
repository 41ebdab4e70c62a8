import { writeFileSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DamagedGalleryError } from '../../db/errors.js';
import { readKeyFile } from '../../db/crypto/key-file.js';
import { Keyring } from '../../db/crypto/keyring.js';
import { keyedRotation } from '../../db/crypto/rotation.js';
import { scratchFolders } from '../support/data.js';
import { range } from '../support/gallery.js';

const folder = scratchFolders();
const key = (n) => Buffer.alloc(32, n);
const keys = new Keyring(key(1), 'gallery');

test('decrypts what it encrypted, and nothing with a bit changed, cut short, elsewhere or of another gallery', () => {
  fc.assert(
    fc.property(fc.uint8Array(), fc.nat(), (plain, n) => {
      const encrypted = keys.encrypt('here', plain);
      expect(keys.decrypt('here', encrypted)).toEqual(Buffer.from(plain));
      expect(keys.encrypt('here', plain)).not.toEqual(encrypted);
      const changed = encrypted.map((byte, i) => (i === n % encrypted.length ? byte ^ (1 << (n % 8)) : byte));
      for (const bad of [changed, encrypted.subarray(0, n % encrypted.length)])
        expect(() => keys.decrypt('here', bad)).toThrow(DamagedGalleryError);
      expect(() => keys.decrypt('there', encrypted)).toThrow(DamagedGalleryError);
      expect(() => new Keyring(key(1), 'other').decrypt('here', encrypted)).toThrow(DamagedGalleryError);
    }),
    { seed: 1, numRuns: 50 },
  );
});

test('derives what it always has, or stored galleries would no longer open', () => {
  expect([keys.id, keys.tag('name', 'subject-1').toString('hex', 0, 8)]).toMatchInlineSnapshot(`
    [
      "a83bf056caa4a47f656207c4ca449943",
      "f56d28c863f542e6",
    ]
  `);
  expect([...keys.rotate('model', Float32Array.of(1, 0, 0))].map((value) => value.toFixed(5))).toMatchInlineSnapshot(`
    [
      "-0.05514",
      "-0.76731",
      "0.63890",
    ]
  `);
});

const columns = (seed, size) =>
  range(size)
    .map((axis) => new Float32Array(size).fill(1, axis, axis + 1))
    .map(keyedRotation(key(seed), size));

test('rotates orthogonally', () => {
  const matrix = columns(1, 24);
  for (const [i, a] of matrix.entries()) {
    for (const [j, b] of matrix.entries())
      expect(a.reduce((sum, value, k) => sum + value * b[k], 0)).toBeCloseTo(i === j ? 1 : 0, 5);
  }
});

test('favours no rotation: over many keys, every entry has mean 0 and variance 1/n', () => {
  const matrices = range(256).map((seed) => columns(seed, 4).flatMap((column) => [...column]));
  for (const entry of range(16)) {
    const mean = (power) => matrices.reduce((sum, matrix) => sum + matrix[entry] ** power, 0) / matrices.length;
    expect(Math.abs(mean(1))).toBeLessThan(0.12);
    expect(Math.abs(mean(2) - 1 / 4)).toBeLessThan(0.06);
  }
});

test('reads a key file as editors save it, and never quotes one that is wrong', () => {
  const file = path.join(folder(), 'key');
  const digits = key(0xab).toString('hex');
  for (const content of [digits, `\ufeff${digits.toUpperCase()}\r\n`, Buffer.from(`\ufeff ${digits}\n\n`, 'utf16le')]) {
    writeFileSync(file, content);
    expect(readKeyFile(file)).toEqual(key(0xab));
  }
  writeFileSync(file, digits.slice(1));
  expect(() => readKeyFile(file)).toThrow(/^(?!.*abab).*not a gallery key/);
  expect(() => readKeyFile(path.dirname(file))).toThrow(/Cannot read the key file/);
});
