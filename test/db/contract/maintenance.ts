import { existsSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { DamagedGalleryError, ModelMismatchError } from '../../../db/errors.js';
import { openVault } from '../../../db/open-vault.js';
import { referenceOf, referenceRowsBetween } from '../../../db/tables/references.js';
import { updateState } from '../../../db/vault.js';
import { copyGallery } from '../../../gallery/maintenance/copy.js';
import { beside, fill, names, nearestTo, open, range, sql, whose } from '../../support/gallery.js';
import { image, standIn } from '../../support/stand-in.js';

const secondModel = () => ({ recogniser: standIn({ id: 'b2', embeddingSize: 48 }) });

/** A progress callback that fails once a stage is past a share of its work. */
const cutOffAt =
  (wanted, share = 0) =>
  (stage, done, total) => {
    if (stage === wanted && done > share * total) throw new Error('cut off');
  };

export function maintenance(newPlace) {
  test('moves to a second model from the samples, resumably, while the first goes on serving', async () => {
    const place = await newPlace();
    const [first, second] = [await open(place), await open(place, secondModel())];
    await fill(first, range(120));
    const calls = [
      whose(second, 1),
      second.verify('subject-1', image(1)),
      second.enroll('x', image(500)),
      second.warmUp(),
    ];
    for (const { reason } of await Promise.allSettled(calls)) expect(reason).toBeInstanceOf(ModelMismatchError);

    expect(await second.check()).toMatchObject({ ok: false, problems: [expect.stringContaining('reindex')] });

    await expect(second.reindex({ progress: cutOffAt('Making templates') })).rejects.toThrow('cut off');
    await first.enroll('subject-120', image(120));
    await first.remove('subject-0');
    expect(await whose(first, 3)).toBe('subject-3');
    expect(await second.reindex()).toMatchObject({ switched: true, made: 121 - 50, failed: [] });

    expect([await whose(second, 0), await whose(second, 3), await whose(second, 120)]).toEqual([
      null,
      'subject-3',
      'subject-120',
    ]);
    await expect(whose(first, 3)).rejects.toThrow(ModelMismatchError);
    expect(await sql(place, 'SELECT DISTINCT model_id FROM templates')).toEqual([{ model_id: 'b2' }]);
    expect(await second.check()).toMatchObject({ ok: true, samples: 120 });
  });

  test('catches up with someone enrolled during a reindex', async () => {
    const place = await newPlace();
    const first = await open(place);
    await fill(first, [1]);
    const { recogniser } = secondModel();
    const restore = async (sample) => (await first.enroll('late', image(2)), recogniser.restore(sample));
    const second = await open(place, { recogniser: { ...recogniser, restore } });
    expect(await second.reindex()).toMatchObject({ switched: true, made: 2 });
    expect(await whose(second, 2)).toBe('late');
  });

  test('takes any model while it is empty', async () => {
    const place = await newPlace();
    const [first, second] = [await open(place), await open(place, secondModel())];
    await first.enroll('subject-1', image(1));
    await first.remove('subject-1');
    expect(await whose(second, 1)).toBe(null);
    await second.enroll('subject-1', image(1));
    expect(await whose(second, 1)).toBe('subject-1');
  });

  test('finds damage, repairs what is derived, and loses no sample to a new model', async () => {
    const place = await newPlace();
    const gallery = await open(place);
    await fill(gallery, range(5, 1));
    await sql(place, 'UPDATE templates SET encrypted = $1 WHERE sample_id = 1', Buffer.of(1, 2, 3));
    await sql(place, 'DELETE FROM vectors WHERE reference_id = 2');
    await sql(place, 'UPDATE hand_references SET sketch = $1 WHERE id = 4', Buffer.of(1));
    await sql(place, 'DELETE FROM hand_references WHERE id = 5');
    await sql(place, 'UPDATE samples SET encrypted = $1 WHERE id = 3', Buffer.alloc(99, 1));
    const problems = [
      /stored sample 3/,
      /template \(a1\) of sample 1/,
      /sketch of reference 4/,
      /subject #5 has no reference/,
      /vector of reference 2/,
    ];
    expect((await gallery.check()).problems).toEqual(problems.map((problem) => expect.stringMatching(problem)));

    expect(await gallery.reindex()).toMatchObject({ switched: true, made: 1 });
    for (const hand of range(5, 1)) expect(await whose(gallery, hand)).toBe(`subject-${hand}`);
    expect((await gallery.check()).problems).toHaveLength(1);
    const second = await open(place, secondModel());
    expect(await second.reindex()).toMatchObject({ switched: false, failed: [{ subject: 'subject-3', sampleId: 3 }] });
    expect(await whose(gallery, 3)).toBe('subject-3');
  });

  test('indexes the start of a long embedding, and goes on with an index that holds all of it', async () => {
    const place = await newPlace();
    const gallery = await open(place, { recogniser: standIn({ embeddingSize: 512 }) });
    const expectIndexOf = async (dimensions, hand) => {
      await gallery.enroll(`subject-${hand}`, image(hand));
      expect(await sql(place, 'SELECT dimensions FROM gallery')).toEqual([{ dimensions }]);
      expect([await nearestTo(gallery, 1), await nearestTo(gallery, hand)]).toEqual(['subject-1', `subject-${hand}`]);
      expect((await gallery.check()).problems).toEqual([]);
    };
    await fill(gallery, range(5, 1));
    await expectIndexOf(256, 10);

    // As version 0.2.0 stored them.
    const vault = await openVault(place);
    await vault.change(async (tx) => {
      const references = (await referenceRowsBetween(tx, 'a1', [0, 6])).map((row) => referenceOf(vault, 'a1', row));
      const whole = ({ referenceId, template }) => ({
        referenceId,
        vector: vault.keys.rotate('a1', template.embedding),
      });
      await tx.replaceVectors(512, [references.map(whole)]);
      await updateState(tx, { dimensions: 512 });
    });
    await vault.store.close();
    await expectIndexOf(512, 11);
    await gallery.reindex();
    await expectIndexOf(256, 12);
  });

  test('identifies everyone in spite of damaged sketches', async () => {
    const place = await newPlace();
    const gallery = await open(place);
    await fill(gallery, range(30, 1));
    await gallery.enroll('subject-2', image(2, 1));
    await sql(place, 'UPDATE hand_references SET sketch = $1 WHERE sample_id <> 3', Buffer.of(1));
    const found = await Promise.all([2, 3, 30, 99].map((hand) => whose(gallery, hand)));
    expect(found).toEqual(['subject-2', 'subject-3', 'subject-30', null]);
    await gallery.health();
  });

  test.each([
    ['a template', 'UPDATE templates SET encrypted = $1 WHERE sample_id = 1'],
    ['a fused template', 'UPDATE fused_templates SET encrypted = $1'],
  ])('is unhealthy from a decision that meets damage to %s until its repair', async (_, statement) => {
    const place = await newPlace();
    const gallery = await open(place);
    await fill(gallery, [1, 2]);
    await gallery.enroll('subject-2', image(2, 1));
    await sql(place, statement, Buffer.of(1));
    await expect(whose(gallery, 1)).rejects.toThrow(DamagedGalleryError);
    await expect(gallery.health()).rejects.toThrow(/veingraph check/);
    await (await open(place)).reindex();
    await gallery.health();
    expect(await whose(gallery, 1)).toBe('subject-1');
  });

  test('backs up one moment of a gallery that is in use', async () => {
    const place = await newPlace();
    const gallery = await open(place);
    await fill(gallery, range(250));
    const file = beside(place, 'backup.db');
    await expect(gallery.backup(file, { progress: cutOffAt('Copying', 0.6) })).rejects.toThrow('cut off');
    expect([file, `${file}.partial`].filter(existsSync)).toEqual([]);

    const meanwhile = [];
    const progress = () => meanwhile.push(gallery.enroll(`late-${meanwhile.length}`, image(1000 + meanwhile.length)));
    const reader = await open(place, { create: false, readOnly: true });
    expect(await reader.backup(file, { progress })).toMatchObject({ samples: 250 });
    await Promise.all(meanwhile);
    await expect(gallery.backup(file)).rejects.toThrow(/exists already/);
    expect(statSync(file).mode & 0o777).toBe(0o600);
    const restored = await open({ ...place, db: file });
    expect(await restored.check()).toMatchObject({ ok: true, samples: 250 });
    expect(await whose(restored, 249)).toBe('subject-249');
  });

  test('copies from a file and back, resumably, with the API keys and the audit trail', async () => {
    const place = await newPlace();
    const [origin, back] = ['origin.db', 'back.db'].map((name) => ({ ...place, db: beside(place, name) }));
    const source = await open(origin);
    await fill(source, range(250));
    await source.apiKeys.add({ id: 'key-1', hash: 'hash-1', role: 'terminal', groups: ['lab'] });
    await source.enroll('subject-7', image(7, 1));
    await source.update('subject-7', { details: { room: '4' }, groups: ['lab'], until: '2099-01-01', suspended: true });

    await expect(copyGallery({ ...origin, to: place.db, progress: cutOffAt('Copying', 0.6) })).rejects.toThrow(
      'cut off',
    );
    await expect(open(place)).rejects.toThrow(/unfinished copy/);
    await source.rename('subject-240', 'moved');
    await source.rename('subject-6', 'subject-240');
    await source.remove('subject-5');
    await source.enroll('subject-5', image(500));
    expect(await copyGallery({ ...origin, to: place.db })).toMatchObject({ ok: true, samples: 251 });
    expect(await copyGallery({ ...origin, to: place.db })).toMatchObject({ ok: true });

    const copy = await open(place);
    expect(await copy.audit({ limit: 1000 })).toEqual(await source.audit({ limit: 1000 }));
    expect(await copy.identify(image(500, 1))).toEqual(await source.identify(image(500, 1)));
    await copy.enroll('newcomer', image(501));
    await expect(copyGallery({ ...origin, to: place.db })).rejects.toThrow(/already holds a gallery/);
    await copy.apiKeys.add({ id: 'key-2', hash: 'hash-2', role: 'terminal' });
    expect(await copyGallery({ ...place, to: back.db })).toMatchObject({ ok: true, samples: 252 });
    const returned = await open(back);
    expect(await names(returned)).toEqual(await names(copy));
    expect(await returned.subject('subject-7')).toEqual(await source.subject('subject-7'));
    expect(await returned.apiKeys.list()).toEqual(await copy.apiKeys.list());
    expect([await whose(returned, 5), await whose(returned, 501)]).toEqual([null, 'newcomer']);
  });

  test('copies what changes during the copy', async () => {
    const place = await newPlace();
    const source = await open(place);
    await fill(source, range(250));
    let late;
    const to = beside(place, 'copy.db');
    await copyGallery({
      ...place,
      to,
      progress: () => (late ??= source.apiKeys.add({ id: 'late', hash: 'late', role: 'admin' })),
    });
    expect(await (await open({ ...place, db: to })).apiKeys.list()).toEqual([await late]);
  });
}
