import { hash } from 'node:crypto';
import { copyFileSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Connection } from '../../../db/sqlite/connection.js';
import { migrate, MIGRATIONS } from '../../../db/sqlite/schema.js';
import { settingUp } from '../../../db/store.js';
import { restoreGallery } from '../../../gallery/maintenance/restore.js';
import { beside, filesOf, fill, names, open, range, sqlitePlaces } from '../../support/gallery.js';
import { SCHEMA_1_NAMES, writeSchema1 } from '../../support/gallery-schema-1.js';
import { standIn } from '../../support/stand-in.js';
import { migration } from '../contract/migration.js';

const newPlace = sqlitePlaces();

async function asFirstRelease(file) {
  return settingUp(new Connection(file), async (connection) => {
    await migrate(connection, false, MIGRATIONS.slice(0, 1));
    await connection.query('SELECT * FROM gallery');
    return () => connection.close();
  });
}

migration(newPlace, copyFileSync, asFirstRelease);

const key = '2'.repeat(64);

const digestsOf = (place) => Object.entries(filesOf(place)).map(([name, bytes]) => [name, hash('sha256', bytes)]);

const KINDS_OF_FILE = {
  'of schema 1': (db) => writeSchema1(db, key),
  'of this schema': async (db) => {
    const gallery = await open({ db, key });
    await fill(gallery, range(5, 1));
    await gallery.close();
  },
  'that is a backup': async (db) => {
    const gallery = await open({ db: newPlace().db, key });
    await fill(gallery, range(5, 1));
    await gallery.backup(db);
  },
};

test.each(Object.keys(KINDS_OF_FILE))('check, backup and a wrong key change no byte of a file %s', async (kind) => {
  const [{ db }, { db: backup }] = [newPlace(), newPlace()];
  await KINDS_OF_FILE[kind](db);
  const before = digestsOf({ db });
  await expect(open({ db, key: '3'.repeat(64) })).rejects.toThrow(/not the key/);
  await expect(open({ db, keyFile: `${db}.lost` })).rejects.toThrow(/is missing/);
  const reader = await open({ db, key }, { create: false, readOnly: true });
  expect(await reader.check()).toMatchObject({ subjects: 5, ok: kind !== 'of schema 1' });
  expect(await reader.backup(backup)).toMatchObject({ subjects: 5 });
  await expect(reader.remove('subject-1')).rejects.toThrow(/only for reading/);
  await reader.close();
  expect(digestsOf({ db })).toEqual(before);
  expect(await names(await open({ db: backup, key }))).toHaveLength(5);
});

test('reads a gallery of schema 1 while that release has it open', async () => {
  const { db } = newPlace();
  await writeSchema1(db, key);
  const stop = await asFirstRelease(db);
  expect(await names(await open({ db, key }, { create: false, readOnly: true }))).toEqual(SCHEMA_1_NAMES);
  await stop();
  await (
    await asFirstRelease(db)
  )();
});

test('restores over a gallery of schema 1, and keeps that as its release left it', async () => {
  const [{ db }, { db: backup }] = [newPlace(), newPlace()];
  await writeSchema1(db, key);
  copyFileSync(db, backup);
  const bytes = readFileSync(db);
  const { kept } = await restoreGallery({ db, key, backup, recogniser: standIn() });
  expect(readFileSync(kept).equals(bytes)).toBe(true);
});

test("restores a backup of schema 1, and deletes that schema's index file", async () => {
  const place = newPlace();
  const [{ db }, backup] = [place, beside(place, 'backup.db')];
  await writeSchema1(backup, key);
  for (const copy of [db, `${db}.hnsw`]) copyFileSync(backup, copy);
  const gallery = await open({ db, key });
  expect(filesOf(place)).not.toHaveProperty(['gallery.db.hnsw']);
  await gallery.remove('subject-2');
  await gallery.close();
  expect(await restoreGallery({ db, key, backup })).toMatchObject({ erasedSubjects: 1, needsReindex: true });
  expect(await names(await open({ db, key }))).toEqual(SCHEMA_1_NAMES.filter((name) => name !== 'subject-2'));
});
