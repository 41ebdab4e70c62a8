import { execFile } from 'node:child_process';
import {
  chmodSync,
  copyFileSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { StoreUnavailableError } from '../../../db/errors.js';
import { PAGE_BYTES } from '../../../db/sqlite/schema.js';
import { restoreGallery } from '../../../gallery/maintenance/restore.js';
import { packagePath } from '../../../src/util/package.js';
import { beside, filesOf, fill, open, range, sqlitePlaces, whose } from '../../support/gallery.js';
import { writeSchema1 } from '../../support/gallery-schema-1.js';
import { image, standIn } from '../../support/stand-in.js';

const newPlace = sqlitePlaces();

async function withBackup(options = {}) {
  const place = newPlace();
  const gallery = await open(place, options);
  await fill(gallery, range(5));
  await gallery.apiKeys.add({ id: 'key', hash: 'hash', role: 'admin' });
  const backup = beside(place, 'backup.db');
  await gallery.backup(backup);
  return { place, gallery, backup };
}

/** What `gallery-reader.js` could do with a gallery, after a line of shell. */
async function read(place, shell, more = {}) {
  const script = [process.execPath, packagePath('test/support/gallery-reader.js'), JSON.stringify({ place, ...more })];
  return JSON.parse((await promisify(execFile)('bash', ['-c', `${shell} exec "$@"`, 'bash', ...script])).stdout);
}

const READ_ONLY = { subjects: 5, ok: true, health: 'StoreUnavailableError', record: 'StoreUnavailableError' };

test.each([
  ['moved over', (backup, db) => renameSync(backup, db)],
  ['copied over', (backup, db) => copyFileSync(backup, db)],
  ['deleted', (_, db) => rmSync(db)],
  ['parted from its log', (_, db) => rmSync(`${db}-wal`)],
])('acknowledges nothing more once its file is %s', async (_, replace) => {
  for (const workers of [0, 1]) {
    const { place, gallery, backup } = await withBackup({ workers });
    await gallery.health();
    replace(backup, place.db);
    for (const call of [() => gallery.health(), () => whose(gallery, 1), () => gallery.enroll('late', image(9))]) {
      await expect(call()).rejects.toThrow(StoreUnavailableError);
    }
  }
});

test.each([
  ['and its checkpoint', false],
  ['whose checkpoint comes later', true],
])('goes on after a VACUUM by another program %s, but not over an earlier copy of itself', async (_, later) => {
  const { place, gallery } = await withBackup();
  const other = new Database(place.db);
  onTestFinished(() => other.close());
  const checkpoint = () => (other.pragma('wal_checkpoint(TRUNCATE)'), statSync(place.db).size);
  await fill(gallery, range(30, 10));
  for (const hand of range(30, 10)) await gallery.remove(`subject-${hand}`);
  const before = checkpoint();
  other.exec('VACUUM');
  if (later) await gallery.health();
  expect(checkpoint()).toBeLessThan(before);
  await gallery.health();
  const earlier = readFileSync(place.db);
  await fill(gallery, range(30, 50));
  checkpoint();
  expect([await whose(gallery, 1), await whose(gallery, 50)]).toEqual(['subject-1', 'subject-50']);
  checkpoint();
  writeFileSync(place.db, earlier);
  await expect(gallery.health()).rejects.toThrow(/was replaced/);
});

test.each([
  ['missing', (db) => rmSync(db)],
  ['empty', (db) => writeFileSync(db, '')],
])('makes no gallery in the place of one that is %s, beside its key', async (_, lose) => {
  const { place, gallery } = await withBackup();
  await gallery.close();
  lose(place.db);
  const before = filesOf(place);
  await expect(open({ db: place.db })).rejects.toThrow(/key file .* exists, so a gallery may be lost/);
  expect(filesOf(place)).toEqual(before);
  expect(await (await open(place)).stats()).toMatchObject({ subjects: 0 });
});

test('commits in a thread of its own, wholly or not at all', async () => {
  const { place, gallery } = await withBackup({ workers: 1 });
  await Promise.all(range(10, 10).map((hand) => gallery.enroll(`subject-${hand}`, image(hand))));
  await expect(gallery.apiKeys.add({ id: 'key', hash: 'other', role: 'admin' })).rejects.toThrow(/UNIQUE/);
  await gallery.remove('subject-1');
  await gallery.close();
  expect(await (await open(place)).check()).toMatchObject({ ok: true, subjects: 14 });
});

test('is read, and is not healthy, on a disk with no room', async () => {
  const { place, gallery } = await withBackup();
  await gallery.close();
  // A limit on the size of files fails writes as a full disk does, and needs no privileges.
  expect(await read(place, 'ulimit -f 4 &&')).toEqual(READ_ONLY);
});

test('reads a backup in a read-only folder, of this schema or the first, and backs it up', async () => {
  const { place, backup } = await withBackup();
  const key = readFileSync(place.keyFile, 'utf8');
  const earlier = beside(place, 'earlier.db');
  await writeSchema1(earlier, key);
  for (const file of [backup, earlier]) {
    const [{ db }, { db: backupTo }] = [newPlace(), newPlace()];
    copyFileSync(file, db);
    chmodSync(db, 0o444);
    chmodSync(path.dirname(path.dirname(db)), 0o755);
    chmodSync(path.dirname(backupTo), 0o777);
    chmodSync(path.dirname(db), 0o555);
    onTestFinished(() => chmodSync(path.dirname(db), 0o755));
    expect(await read({ db, key }, '', { unprivileged: true, backupTo })).toEqual({
      ...READ_ONLY,
      ok: file === backup,
      backedUp: 5,
    });
    expect(readdirSync(path.dirname(db))).toEqual(['gallery.db']);
  }
});

test.each([
  ['has lost its header', (bytes) => bytes.fill(0x5a, 0, 100)],
  ['is cut short', (bytes) => bytes.subarray(0, 20 * PAGE_BYTES)],
  ['is empty', () => ''],
])('restores over a file that %s, keeps it, and revokes every key', async (_, damage) => {
  const { place, gallery, backup } = await withBackup();
  await gallery.close();
  writeFileSync(place.db, damage(readFileSync(place.db)));
  const damaged = readFileSync(place.db);
  const options = { ...place, backup, recogniser: standIn() };
  await expect(restoreGallery(options)).rejects.toThrow(/--forget-erasures/);
  expect(readFileSync(place.db).equals(damaged)).toBe(true);
  const { kept, ...result } = await restoreGallery({ ...options, forgetErasures: true });
  expect(result).toMatchObject({ subjects: 5, revokedKeys: 1, unreadable: expect.stringContaining('gallery.db') });
  expect(readFileSync(kept).equals(damaged)).toBe(true);
  expect(await whose(await open(place), 1)).toBe('subject-1');
});
