import { randomBytes } from 'node:crypto';
import {
  copyFileSync,
  existsSync,
  lstatSync,
  readFileSync,
  realpathSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { DamagedGalleryError, GalleryKeyError } from '../../../db/errors.js';
import { rekeyGallery } from '../../../gallery/maintenance/rekey.js';
import { openVault } from '../../../db/open-vault.js';
import { fill, names, open, range, sql, whose } from '../../support/gallery.js';
import { image, standIn } from '../../support/stand-in.js';

const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);

async function storedVectors(place) {
  const { store } = await openVault(place);
  return (await store.vectors(store, 0, 1000).finally(() => store.close())).map(({ vector }) => vector);
}

export function secrecy(newPlace) {
  test('never makes a new key for a gallery whose key is missing or wrong', async () => {
    const place = await newPlace();
    await fill(await open(place), [1]);
    const key = readFileSync(place.keyFile, 'utf8');
    renameSync(place.keyFile, `${place.keyFile}.moved`);
    await expect(open(place)).rejects.toThrow(/is missing/);
    expect(existsSync(place.keyFile)).toBe(false);
    writeFileSync(place.keyFile, randomBytes(32).toString('hex'));
    await expect(open(place)).rejects.toThrow(/is not the key of/);
    writeFileSync(place.keyFile, '');
    await expect(open(place)).rejects.toThrow(/64 hexadecimal digits/);
    expect(await whose(await open({ db: place.db, key }), 1)).toBe('subject-1');
  });

  test('holds no name, sample or key in the clear', async () => {
    const place = await newPlace();
    const gallery = await open(place);
    await gallery.enroll('subject-1', image(1));
    await gallery.attempts.add('subject-1', 1000);
    for (const table of ['gallery', 'subjects', 'samples', 'templates', 'hand_references', 'audit', 'attempts']) {
      const text = (await sql(place, `SELECT * FROM ${table}`)).flatMap(Object.values).join();
      expect(text).not.toMatch(
        new RegExp(`^$|subject-1|stand-in pixels|${readFileSync(place.keyFile, 'utf8').trim()}`),
      );
    }
  });

  test('indexes vectors that keep their distances, and differ between galleries under one key', async () => {
    const key = randomBytes(32).toString('hex');
    const recogniser = standIn({ embeddingSize: 256 });
    const plain = await Promise.all(
      [1, 2].map(async (hand) => (await recogniser.capture(image(hand))).template.embedding),
    );
    const stored = [];
    for (const { db } of [await newPlace(), await newPlace()]) {
      await fill(await open({ db, key }, { recogniser }), [1, 2]);
      stored.push(await storedVectors({ db, key }));
    }
    expect(dot(...stored[0])).toBeCloseTo(dot(...plain), 5);
    // Unrelated directions in 256 dimensions have a deviation of 1/16.
    for (const other of [plain[0], stored[1][0]]) expect(Math.abs(dot(stored[0][0], other))).toBeLessThan(0.45);
  });

  test.each([
    [
      'a template moved to another row',
      'UPDATE templates SET encrypted = (SELECT encrypted FROM templates WHERE sample_id = 2) WHERE sample_id = 1',
    ],
    ['a sample given to another subject', 'UPDATE samples SET pseudonym = 1 WHERE id = 2'],
    [
      'a name moved to another row',
      'UPDATE subjects SET encrypted = (SELECT encrypted FROM subjects WHERE id = 2) WHERE id = 1',
    ],
  ])('refuses %s', async (_, statement) => {
    const place = await newPlace();
    const gallery = await open(place);
    await fill(gallery, [1, 2]);
    await sql(place, statement);
    await expect(gallery.verify('subject-1', image(2, 1))).rejects.toThrow(DamagedGalleryError);
    expect((await gallery.check()).ok).toBe(false);
  });

  test('rekeys everything, keeps the old key for backups, and stops those who still hold it', async () => {
    const place = await newPlace();
    const before = await open(place);
    await fill(before, range(30));
    await before.enroll('subject-7', image(7, 1), { details: { room: '4' } });
    const [oldKey, [oldVector]] = [readFileSync(place.keyFile, 'utf8'), await storedVectors(place)];

    const { oldKeyFile } = await rekeyGallery(place);
    expect(readFileSync(oldKeyFile, 'utf8')).toBe(oldKey);
    await expect(open({ db: place.db, key: oldKey })).rejects.toThrow(GalleryKeyError);
    const calls = [
      whose(before, 1),
      before.verify('subject-1', image(1)),
      before.enroll('x', image(99)),
      before.remove('subject-1'),
    ];
    for (const { reason } of await Promise.allSettled(calls)) expect(reason).toBeInstanceOf(GalleryKeyError);

    const after = await open(place);
    expect(await whose(after, 7)).toBe('subject-7');
    expect(await after.check()).toMatchObject({ ok: true, samples: 31 });
    expect((await after.subject('subject-7')).details).toEqual({ room: '4' });
    await expect(after.enroll('SUBJECT-7', image(99))).rejects.toMatchObject({ reason: 'similar-name' });
    expect((await storedVectors(place))[0]).not.toEqual(oldVector);
  });

  test('rekeys a linked key file where it really lies, and leaves the link', async () => {
    const place = await newPlace();
    await fill(await open(place), [1]);
    const safe = (await newPlace()).keyFile;
    renameSync(place.keyFile, safe);
    symlinkSync(safe, place.keyFile);
    const { oldKeyFile } = await rekeyGallery(place);
    expect(lstatSync(place.keyFile).isSymbolicLink()).toBe(true);
    expect(path.dirname(oldKeyFile)).toBe(path.dirname(realpathSync(safe)));
    expect(await whose(await open({ ...place, keyFile: safe }), 1)).toBe('subject-1');
  });

  test('opens wherever a rekey was cut off', async () => {
    const place = await newPlace();
    await fill(await open(place), [1]);
    const cutOff = () => {
      throw new Error('cut off');
    };
    await expect(rekeyGallery({ ...place, progress: cutOff })).rejects.toThrow('cut off');
    expect(await names(await open(place))).toEqual(['subject-1']);

    // As after the commit, before the new key has taken the old one's name.
    await rekeyGallery({ ...place, newKeyFile: `${place.keyFile}.new` });
    expect(await names(await open(place))).toEqual(['subject-1']);
    // As after a kill while a key was being written.
    const partial = `${place.keyFile}.new.${crypto.randomUUID()}.tmp`;
    copyFileSync(place.keyFile, partial);
    await rekeyGallery(place);
    expect([`${place.keyFile}.new`, partial].filter((file) => existsSync(file))).toEqual([]);
    expect(await whose(await open(place), 1)).toBe('subject-1');
    await expect(rekeyGallery({ ...place, newKeyFile: place.keyFile })).rejects.toThrow(/has now/);
  });
}
