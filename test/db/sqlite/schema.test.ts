import { readFileSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { openGallery } from '../../../gallery/gallery.js';
import { Connection } from '../../../db/sqlite/connection.js';
import { migrate, MIGRATIONS, PAGE_BYTES } from '../../../db/sqlite/schema.js';
import { filesOf, fill, open, range, sqlitePlaces, whose } from '../../support/gallery.js';

const newPlace = sqlitePlaces();

async function closedGallery() {
  const place = newPlace();
  const gallery = await open(place);
  await fill(gallery, range(50));
  await gallery.close();
  return place;
}

async function expectRefusedUntouched(place, message) {
  const before = filesOf(place);
  await expect(open(place)).rejects.toThrow(message);
  expect(filesOf(place)).toEqual(before);
}

test('makes nothing for a mistyped name', async () => {
  const place = newPlace();
  await expect(openGallery(place)).rejects.toThrow(`There is no gallery at ${place.db}`);
  await expect(open({ db: path.join(place.db, 'deeper.db') })).rejects.toThrow(/folder does not exist/);
  await expect(open({ db: path.dirname(place.db) })).rejects.toThrow(/not a file/);
  await expect(open({ db: '' })).rejects.toThrow(/empty/);
  await expect(open({ db: 'postgress://user:secret@host/db' })).rejects.toThrow(/^(?!.*secret).*postgres:\/\//);
  expect(filesOf(place)).toEqual({});
});

test.each(['DELETE', 'WAL'])("refuses another program's database in journal mode %s untouched", async (mode) => {
  const place = newPlace();
  new Database(place.db).exec(`PRAGMA journal_mode = ${mode}; CREATE TABLE invoices (id)`).close();
  await expectRefusedUntouched(place, /another program's database/);
});

test('refuses a file that is no database untouched', async () => {
  const place = newPlace();
  writeFileSync(place.db, 'path,subject\n'.repeat(100));
  await expectRefusedUntouched(place, /is not a gallery/);
});

test('migrates once and wholly or not at all, and then an older program refuses the gallery untouched', async () => {
  const place = await closedGallery();
  const next = [...MIGRATIONS, 'ALTER TABLE subjects ADD COLUMN note TEXT'];
  const migrateTo = async (migrations) => {
    const connection = new Connection(place.db);
    await migrate(connection, false, migrations).finally(() => connection.close());
  };
  await expect(migrateTo([...next, 'SELECT nonsense'])).rejects.toThrow(/nonsense/);
  await Promise.all([migrateTo(next), migrateTo(next)]);
  await expectRefusedUntouched(place, `schema version ${next.length}`);
});

test('reports a database that was cut short', async () => {
  const place = await closedGallery();
  truncateSync(place.db, 100 * PAGE_BYTES);
  await expect(open(place)).rejects.toThrow(/gallery\.db is damaged.*backup/);
});

test.each([0.3, 0.6, 0.9])('finds pages overwritten at %d of the file, and names nobody wrongly', async (share) => {
  const place = await closedGallery();
  const bytes = readFileSync(place.db);
  const at = Math.floor((share * bytes.length) / PAGE_BYTES) * PAGE_BYTES;
  writeFileSync(place.db, bytes.fill(0x5a, at, at + 3 * PAGE_BYTES));
  const gallery = await open(place);
  expect((await gallery.check()).ok).toBe(false);
  for (const hand of range(50)) {
    expect([`subject-${hand}`, null, 'DamagedGalleryError']).toContain(
      await whose(gallery, hand).catch(({ name }) => name),
    );
  }
});

test('finds the same key through a link', async () => {
  const { db } = await closedGallery();
  const link = newPlace().db;
  symlinkSync(db, link);
  expect(await whose(await open({ db: link }), 1)).toBe('subject-1');
});
