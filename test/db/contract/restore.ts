import { existsSync, readFileSync, renameSync } from 'node:fs';
import { expect, test } from 'vitest';
import { GalleryInUseError } from '../../../db/errors.js';
import { rekeyGallery } from '../../../gallery/maintenance/rekey.js';
import { restoreGallery } from '../../../gallery/maintenance/restore.js';
import { beside, fill, names, open, range, sql, whose } from '../../support/gallery.js';
import { image, standIn } from '../../support/stand-in.js';

const validKeys = async ({ apiKeys }) => (await apiKeys.list()).filter((key) => !key.revokedAt).map(({ id }) => id);

export function restoring(newPlace) {
  async function backedUp() {
    const place = await newPlace();
    const gallery = await open(place);
    await fill(gallery, range(5, 1));
    await gallery.enroll('subject-2', image(20), { force: true });
    await gallery.update('subject-4', { groups: ['lab', 'staff'] });
    for (const id of ['kept', 'leaked']) await gallery.apiKeys.add({ id, hash: id, role: 'admin' });
    const backup = beside(place, 'monday.db');
    await gallery.backup(backup);
    const restore = (more = {}) =>
      restoreGallery({ ...place, backup, keep: beside(place, 'replaced.db'), recogniser: standIn(), ...more });
    return { place, gallery, backup, restore };
  }

  test('brings a backup back without anyone who was erased or shut out since', async () => {
    const { place, gallery, backup, restore } = await backedUp();
    await gallery.remove('subject-1');
    await gallery.removeSample('subject-2', 6);
    await gallery.update('subject-3', { suspended: true });
    await gallery.update('subject-4', { groups: ['staff'], until: '2099-01-01' });
    await gallery.apiKeys.revoke('leaked');
    await gallery.enroll('late', image(30));
    await gallery.pruneAudit(new Date(Date.now() - 1));
    const trail = (await gallery.audit()).entries;
    await expect(restore()).rejects.toThrow(GalleryInUseError);
    await gallery.close();

    const bytes = readFileSync(backup);
    const result = await restore();
    expect(result).toMatchObject({
      subjects: 4,
      erasedSubjects: 1,
      erasedSamples: 2,
      revokedKeys: 1,
      restricted: 2,
      unreadable: null,
      mustEnrol: ['late'],
    });
    expect(readFileSync(backup).equals(bytes)).toBe(true);
    const restored = await open(place);
    const found = await Promise.all([1, 2, 20, 3, 5, 30].map((hand) => whose(restored, hand)));
    expect(found).toEqual([null, 'subject-2', null, null, 'subject-5', null]);
    expect(await restored.subject('subject-4')).toMatchObject({
      groups: ['staff'],
      until: expect.stringMatching(/^2099/),
    });
    expect(await validKeys(restored)).toEqual(['kept']);
    expect((await restored.audit({ before: trail[0].id + 1 })).entries).toEqual(trail);
    await restored.enroll('next', image(31));
    expect((await restored.subject('next')).pseudonym).toBe(7);
    expect((await restored.check()).problems).toEqual([]);
    expect(await names(await open({ ...place, db: result.kept }))).toContain('late');
  });

  test('remembers erasures and revocations through one restore after another', async () => {
    const { place, gallery, restore } = await backedUp();
    await fill(gallery, [10, 11]);
    await gallery.apiKeys.add({ id: 'later', hash: 'later', role: 'admin' });
    const tuesday = beside(place, 'tuesday.db');
    await gallery.backup(tuesday);
    await gallery.remove('subject-10');
    await gallery.apiKeys.revoke('later');
    await gallery.close();
    await restore();
    await expect(restore({ backup: tuesday })).rejects.toThrow(/exists already/);
    expect((await restore({ backup: tuesday, keep: undefined, discard: true })).kept).toBe(null);
    const restored = await open(place);
    expect([await whose(restored, 10), await whose(restored, 11)]).toEqual([null, 'subject-11']);
    expect(await validKeys(restored)).toEqual(['kept', 'leaked']);
  });

  test.each([1, 2])('keeps restrictions of those whom a backup lacks, through %d restores of it', async (times) => {
    const { place, gallery, restore } = await backedUp();
    await fill(gallery, range(6, 10));
    await gallery.create('no hand');
    await gallery.update('subject-13', { groups: ['lab', 'staff'], cards: ['lost', 'kept'] });
    await gallery.apiKeys.add({ id: 'door', hash: 'door', role: 'terminal', label: 'Lab' });
    const tuesday = beside(place, 'tuesday.db');
    await gallery.backup(tuesday);
    await gallery.update('subject-10', { suspended: true });
    await gallery.update('subject-11', { until: '2020-01-01' });
    await gallery.update('subject-12', { starts: '2099-01-01' });
    await gallery.update('subject-13', { groups: ['staff'], cards: ['kept', 'new'] });
    await gallery.remove('no hand');
    await gallery.apiKeys.update('door', { groups: ['lab'] });
    await gallery.close();
    const discarding = { keep: undefined, discard: true };
    expect(await restore(discarding)).toMatchObject({
      mustEnrol: range(6, 10).map((hand) => `subject-${hand}`),
      lostKeys: [{ id: 'door', label: 'Lab' }],
    });

    const between = await open(place);
    await fill(between, [14, 15]);
    await between.update('subject-14', { suspended: true });
    await between.remove('subject-15');
    await between.close();
    if (times > 1) await restore(discarding);
    expect(await restore({ ...discarding, backup: tuesday })).toMatchObject({
      restricted: 5,
      erasedSubjects: 2,
      mustEnrol: [],
    });
    const restored = await open(place);
    const found = await Promise.all(range(6, 10).map((hand) => whose(restored, hand)));
    expect(found).toEqual([null, null, null, 'subject-13', null, null]);
    expect(await restored.subject('subject-13')).toMatchObject({ groups: ['staff'], cards: ['kept'] });
    expect((await restored.apiKeys.list()).at(-1)).toMatchObject({ id: 'door', groups: ['lab'] });
  });

  test('keeps a subject whose only sample in the backup was replaced since, and names them', async () => {
    const { place, gallery, restore } = await backedUp();
    await gallery.enroll('subject-1', image(1, 1));
    await gallery.removeSample('subject-1', 1);
    await gallery.close();
    expect(await restore()).toMatchObject({ erasedSubjects: 0, erasedSamples: 1, mustEnrol: ['subject-1'] });
    expect((await (await open(place)).list({ unenrolled: true })).subjects).toMatchObject([{ subject: 'subject-1' }]);
  });

  test('puts a backup from before a rekey under the present key', async () => {
    const { place, gallery, restore } = await backedUp();
    await gallery.close();
    const { oldKeyFile } = await rekeyGallery(place);
    const backupKeyFile = beside(place, 'in-the-safe.key');
    renameSync(oldKeyFile, backupKeyFile);
    await expect(restore()).rejects.toThrow(/--backup-key-file/);
    await restore({ backupKeyFile });
    renameSync(backupKeyFile, oldKeyFile);
    await restore({ keep: undefined, discard: true });
    expect(await whose(await open(place), 1)).toBe('subject-1');
  });

  test.each([false, true])('restores where erasures are unknown only when told to, empty gallery: %s', async (made) => {
    const { place, backup } = await backedUp();
    const elsewhere = { db: (await newPlace()).db, keyFile: place.keyFile };
    if (made) await (await open(elsewhere)).close();
    const options = { ...elsewhere, backup, discard: true, recogniser: standIn() };
    await expect(restoreGallery(options)).rejects.toThrow(/would match again.*--forget-erasures/);
    if (!made) await expect(open(elsewhere, { create: false })).rejects.toThrow(/There is no gallery/);
    const result = await restoreGallery({ ...options, forgetErasures: true });
    expect(result).toMatchObject({ subjects: 5, revokedKeys: 2, needsReindex: false, unreadable: expect.any(String) });
    const restored = await open(elsewhere);
    expect([await validKeys(restored), await whose(restored, 1)]).toEqual([[], 'subject-1']);
  });

  test('never replaces another gallery under the same key', async () => {
    const { place, restore } = await backedUp();
    const other = { db: (await newPlace()).db, keyFile: place.keyFile };
    const gallery = await open(other);
    await fill(gallery, [50]);
    await gallery.close();
    for (const more of [{}, { forgetErasures: true }, { keep: undefined, discard: true, forgetErasures: true }]) {
      await expect(restore({ ...other, ...more })).rejects.toThrow(/monday\.db is a backup of another gallery/);
    }
    expect(await names(await open(other))).toEqual(['subject-50']);
  });

  test('does not widen a key that was narrowed since, and says when the model needs a reindex', async () => {
    const { place, gallery, restore } = await backedUp();
    await gallery.close();
    await sql(place, `UPDATE api_keys SET group_names = '["lab"]' WHERE key_id = 'kept'`);
    expect(await restore({ recogniser: standIn({ id: 'b2' }) })).toMatchObject({ needsReindex: true });
    expect(await (await open(place)).apiKeys.list()).toMatchObject([{ groups: ['lab'] }, { groups: [] }]);
  });

  test('refuses a damaged backup, and leaves the gallery as it is', async () => {
    const { place, gallery, backup, restore } = await backedUp();
    await fill(gallery, [10]);
    await gallery.close();
    await sql({ ...place, db: backup }, 'UPDATE samples SET encrypted = $1 WHERE id = 3', Buffer.alloc(99, 1));
    await expect(restore()).rejects.toThrow(/monday\.db is damaged.*sample 3/);
    await expect(restore({ backup: place.keyFile })).rejects.toThrow(`${place.keyFile} is not a gallery`);
    expect(existsSync(beside(place, 'replaced.db'))).toBe(false);
    expect(await whose(await open(place), 10)).toBe('subject-10');
  });
}
