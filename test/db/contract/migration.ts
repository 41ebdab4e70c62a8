import { copyFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { GalleryInUseError, GalleryKeyError, ModelMismatchError } from '../../../db/errors.js';
import { copyGallery } from '../../../gallery/maintenance/copy.js';
import { dataPath, hasRealData } from '../../support/data.js';
import { beside, fill, names, open, sql, whose } from '../../support/gallery.js';
import { SCHEMA_1_NAMES, writeSchema1 } from '../../support/gallery-schema-1.js';
import { writeSchema2 } from '../../support/gallery-schema-2.js';
import { image } from '../../support/stand-in.js';

const key = '1'.repeat(64);
const AWAITS_REINDEX = { ok: false, problems: [expect.stringContaining('veingraph reindex')] };

/**
 * `install` puts a SQLite file of an earlier schema into a place of the store under test, still at that schema.
 * `asFirstRelease` opens it as that release would, which fails after a migration, and gives the function that closes it.
 */
export function migration(newPlace, install, asFirstRelease) {
  async function installed(write) {
    const place = await newPlace();
    await write(beside(place, 'first.db'));
    await install(beside(place, 'first.db'), place.db);
    return { db: place.db, key };
  }

  test('opens a gallery of schema 1 whole, and decides after a reindex', async () => {
    const place = await installed((file) => writeSchema1(file, key));
    const gallery = await open(place);
    expect(await names(gallery)).toEqual(SCHEMA_1_NAMES);
    expect(await gallery.check()).toMatchObject({ ...AWAITS_REINDEX, subjects: 5, samples: 6 });
    expect(await gallery.apiKeys.list()).toMatchObject([{ id: 'key', groups: [], revokedAt: null }]);
    expect(await sql(place, 'SELECT * FROM erasures')).toEqual([{ pseudonym: 6, sample_id: 0 }]);
    await expect(whose(gallery, 1)).rejects.toThrow(/veingraph reindex/);
    await expect(gallery.enroll('new', image(9))).rejects.toThrow(ModelMismatchError);
    await expect(gallery.rename('subject-2', 'ann lee')).rejects.toMatchObject({ reason: 'similar-name' });
    await gallery.rename(SCHEMA_1_NAMES[4], 'Müller');
    await gallery.removeSample('subject-1', 6);

    expect(await gallery.reindex()).toMatchObject({ switched: true, failed: [] });
    const found = await Promise.all([1, 2, 3, 4, 5].map((hand) => whose(gallery, hand)));
    expect(found).toEqual([...SCHEMA_1_NAMES.slice(0, 4), 'Müller']);
    expect(await gallery.enroll('Ann  Lee', image(4, 50))).toMatchObject({ sampleId: 8, samples: 2 });
    await expect(gallery.enroll('SUBJECT-1', image(9))).rejects.toMatchObject({ reason: 'similar-name' });
    expect((await gallery.check()).problems).toEqual([]);
  });

  test('migrates nothing under a wrong key, as the target of a copy, or while the earlier version runs', async () => {
    const place = await installed((file) => writeSchema1(file, key));
    await expect(open({ ...place, key: '2'.repeat(64) })).rejects.toThrow(GalleryKeyError);
    const source = await newPlace();
    await fill(await open(source), [1]);
    await expect(copyGallery({ ...source, to: place.db })).rejects.toThrow(/already holds a gallery/);
    const stop = await asFirstRelease(place.db);
    await expect(open(place)).rejects.toThrow(GalleryInUseError);
    await stop();
    await (
      await asFirstRelease(place.db)
    )();

    const together = await Promise.all([open(place), open(place), open(place)]);
    expect(await Promise.all(together.map(names))).toEqual(Array(3).fill(SCHEMA_1_NAMES));
    await expect(asFirstRelease(place.db)).rejects.toThrow(/schema version/);
  });

  test('opens a gallery of schema 2 whole', async () => {
    const source = { db: beside(await newPlace(), 'source.db'), key };
    const written = await open(source);
    await fill(written, [1, 2, 3]);
    await written.enroll('subject-1', image(1, 50), { groups: ['lab'], details: { Badge: '7' }, until: '2099-01-01' });
    await written.update('subject-2', { suspended: true });
    await written.remove('subject-3');
    await written.apiKeys.add({ id: 'door', hash: 'hash', role: 'terminal', groups: ['lab'] });
    const contentOf = (gallery) => Promise.all([gallery.list(), gallery.audit(), gallery.apiKeys.list()]);
    const content = await contentOf(written);
    await written.close();

    const gallery = await open(await installed((file) => writeSchema2(source.db, file)));
    expect(await contentOf(gallery)).toEqual(content);
    expect((await gallery.check()).problems).toEqual([]);
    expect([await whose(gallery, 1), await whose(gallery, 2)]).toEqual(['subject-1', null]);
    expect((await gallery.audit()).entries[1]).toMatchObject({ outcome: 'match', quality: 80, threshold: 50 });
    await expect(gallery.enroll('SUBJECT-1', image(9))).rejects.toMatchObject({ reason: 'similar-name' });
  });

  test.skipIf(!hasRealData).each([
    ['0b3fc90', { subjects: 5, samples: 16 }, { p002: 'active', p008: 'suspended', p011: 'expired' }],
    ['52ce834', { subjects: 4, samples: 12 }, { p002: 'active', p008: 'suspended', '04A011C7': 'active' }],
  ])('opens the gallery of release %s whole', async (release, counts, statuses) => {
    const place = await installed((file) => copyFileSync(dataPath('released', `gallery-${release}.db`), file));
    const gallery = await open(place, { recogniser: undefined });
    expect(await gallery.reindex()).toMatchObject({ failed: [] });
    expect(await gallery.check()).toMatchObject({ ...counts, problems: [] });
    for (const [name, status] of Object.entries(statuses)) expect((await gallery.subject(name)).status).toBe(status);
    const { groups, details } = await gallery.subject('p002');
    expect([groups.length > 0, Object.keys(details).length]).toEqual([true, 1]);
    expect(await gallery.apiKeys.list()).toContainEqual(expect.objectContaining({ role: 'terminal' }));
    expect((await gallery.identify(dataPath('dorsal', 'images', 'person_002_db2_L1.png'))).match).toBe('p002');
  });

  test.skipIf(!hasRealData)("identifies the released gallery's people from their second session", async () => {
    const place = await installed((file) => copyFileSync(dataPath('released', 'gallery-2feba05.db'), file));
    const gallery = await open(place, { recogniser: undefined });
    expect(await gallery.check()).toMatchObject({ ...AWAITS_REINDEX, subjects: 7, samples: 17 });
    const { subjects } = await gallery.list();
    expect((await gallery.export(subjects[0].subject)).samples[0].sample.length).toBeGreaterThan(1000);
    expect(await gallery.reindex()).toMatchObject({ switched: true, failed: [], disagreeing: [] });

    const whoIs = async (person, hand) =>
      (
        await gallery.identify(
          dataPath('dorsal', 'images', `person_${person}_db2_${hand === 'right' ? 'R' : 'L'}1.png`),
        )
      ).match;
    const numbered = subjects.filter(({ subject }) => /^p\d+$/.test(subject));
    for (const { subject, hands } of numbered) {
      for (const { hand } of hands) expect(await whoIs(subject.slice(1), hand)).toBe(subject);
    }
    const alike = subjects.filter((subject) => !numbered.includes(subject)).map(({ subject }) => subject);
    expect([await whoIs('017'), await whoIs('020'), await whoIs('023')]).toEqual([...alike, null]);
  });
}
