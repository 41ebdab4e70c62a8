import { copyFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { restoreGallery } from '../../../gallery/maintenance/restore.js';
import { beside, filesOf, names, open, sqlitePlaces } from '../../support/gallery.js';
import { SCHEMA_1_NAMES, writeSchema1 } from '../../support/gallery-schema-1.js';
import { migration } from '../contract/migration.js';

const newPlace = sqlitePlaces();

migration(newPlace, copyFileSync);

test("restores a backup of schema 1, and deletes that schema's index file", async () => {
  const [place, key] = [newPlace(), '2'.repeat(64)];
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
