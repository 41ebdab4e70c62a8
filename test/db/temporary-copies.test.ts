import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { makeWorkFolder, replacedFile } from '../../db/temporary-copies.js';
import { restoreGallery } from '../../gallery/maintenance/restore.js';
import { scratchFolders } from '../support/data.js';
import { beside, fill, open, sqlitePlaces } from '../support/gallery.js';
import { standIn } from '../support/stand-in.js';

const [newPlace, folder] = [sqlitePlaces(), scratchFolders()];
afterEach(() => vi.unstubAllEnvs());

function withCopy(where) {
  mkdirSync(where, { recursive: true });
  writeFileSync(path.join(where, 'backup.db'), 'a copy');
  return where;
}

test('any opening deletes abandoned copies, beside the gallery and in the temporary folder, and no others', async () => {
  const [place, temporary] = [newPlace(), folder()];
  vi.stubEnv('TMPDIR', temporary);
  const inUse = await makeWorkFolder('restore');
  const abandoned = [
    beside(place, '.veingraph-restore-a1B2c3'),
    ...['.veingraph-restore-a1B2c3', 'veingraph-read-a1B2c3'].map((name) => path.join(temporary, name)),
  ].map(withCopy);
  const others = [inUse.path, beside(place, 'veingraph-read-backup'), folder()].map(withCopy);
  symlinkSync(others[2], beside(place, '.veingraph-restore-linked'));

  const notify = vi.fn();
  await expect(open(place, { create: false, notify })).rejects.toThrow(/no gallery/);
  expect([abandoned.filter(existsSync), notify.mock.calls.length]).toEqual([[], 3]);
  expect(others.filter((other) => existsSync(path.join(other, 'backup.db')))).toEqual(others);
  await inUse.remove();
  expect(existsSync(inUse.path)).toBe(false);
});

test('an erasure deletes copies that were abandoned since the opening, and names those that a restore kept', async () => {
  const [place, notify] = [newPlace(), vi.fn()];
  const gallery = await open(place, { notify });
  await fill(gallery, [1]);
  const [abandoned, kept] = [withCopy(beside(place, '.veingraph-restore-a1B2c3')), replacedFile(place.db)];
  writeFileSync(kept, 'a copy');
  await gallery.remove('subject-1');
  expect([existsSync(abandoned), existsSync(kept)]).toEqual([false, true]);
  expect(notify).toHaveBeenCalledWith(expect.stringContaining(`No erasure reaches ${kept}`));
});

test('an abandoned copy that the user names is not deleted before it is read', async () => {
  const place = newPlace();
  const backup = path.join(withCopy(beside(place, '.veingraph-restore-a1B2c3')), 'rescued.db');
  const gallery = await open({ ...place, db: backup });
  await fill(gallery, [1]);
  await gallery.close();
  const options = { ...place, backup, forgetErasures: true, recogniser: standIn() };
  expect(await restoreGallery(options)).toMatchObject({ subjects: 1 });
});
