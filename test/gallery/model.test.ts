import { renameSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { DamagedGalleryError, ModelMismatchError } from '../../db/errors.js';
import { rekeyGallery } from '../../gallery/maintenance/rekey.js';
import { syntheticPng } from '../../research/synthetic/capture.js';
import { loadModel } from '../../src/engine/model-file.js';
import { saveModel } from '../../research/training/saving.js';
import { beside, open, sql, sqlitePlaces } from '../support/gallery.js';

const newPlace = sqlitePlaces();

const real = (place, more = {}) => open(place, { recogniser: undefined, ...more });
const picture = (capture) => syntheticPng(1, capture, 'fist', { veins: 1.5 });
const scoreIn = async (gallery) => (await gallery.verify('a', await picture(1))).score;

/** The default model, under its own name, with a calibration that halves every score. */
async function siteModel(place) {
  const [model, file] = [await loadModel(), beside(place, 'site.safetensors')];
  const knots = model.calibration.knots.map(([raw, score]) => [raw, score / 2]);
  await saveModel(file, { ...model, calibration: { ...model.calibration, knots }, recalibrated: true });
  return file;
}

test("keeps a site's calibration when its file is gone, through a backup and a rekey, until a reindex", async () => {
  const place = newPlace();
  const model = await siteModel(place);
  const first = await real(place, { model });
  await first.enroll('a', await picture(0));
  const score = await scoreIn(first);
  rmSync(model);
  await first.backup(beside(place, 'backup.db'));
  expect(await scoreIn(await real({ ...place, db: beside(place, 'backup.db') }))).toBe(score);
  await rekeyGallery(place);
  const remembering = await real(place);
  expect(await scoreIn(remembering)).toBe(score);

  const notes = [];
  const shipped = await real(place, { model: 'gcan', notify: (note) => notes.push(note) });
  await shipped.enroll('a', await picture(2));
  await shipped.removeSample('a', 2);
  expect([await scoreIn(shipped), notes]).toEqual([expect.closeTo(2 * score), [expect.stringContaining('reindex')]]);
  expect(await scoreIn(remembering)).toBe(score);
  await shipped.reindex();
  await expect(scoreIn(remembering)).rejects.toThrow(ModelMismatchError);
  expect(await scoreIn(await real(place))).toBeCloseTo(2 * score);
});

test("never falls back to the shipped calibration when the site's is altered or missing", async () => {
  const place = newPlace();
  await (await real(place, { model: await siteModel(place) })).enroll('a', await picture(0));
  await sql(place, 'UPDATE model SET encrypted = $1', Buffer.alloc(99, 1));
  await expect(scoreIn(await real(place))).rejects.toThrow(DamagedGalleryError);
  await sql(place, 'DELETE FROM model');
  await expect(scoreIn(await real(place))).rejects.toThrow(/reindex --model/);
});

test('tries again to load a model that failed', async () => {
  const place = newPlace();
  const model = beside(place, 'late.safetensors');
  const gallery = await real(place, { model });
  await expect(gallery.recogniser()).rejects.toThrow(/late\.safetensors/);
  renameSync(await siteModel(place), model);
  expect((await gallery.recogniser()).model.recalibrated).toBe(true);
});
