import { expect, test } from 'vitest';
import { openGallery } from '../../../gallery/gallery.js';
import { UnknownSampleError, UnknownSubjectError } from '../../../db/errors.js';
import { fill, names, open, range, whose } from '../../support/gallery.js';
import { image, standIn } from '../../support/stand-in.js';

export function subjects(newPlace) {
  test('makes no gallery unless asked to, and one when several start together', async () => {
    const place = await newPlace();
    await expect(openGallery(place)).rejects.toThrow(/There is no gallery/);
    const made = [];
    const galleries = await Promise.all(range(4).map(() => open(place, { notify: (text) => made.push(text) })));
    expect(made).toEqual([expect.stringContaining('gallery.')]);
    await galleries[0].enroll('subject-1', image(1));
    for (const gallery of galleries) expect(await whose(gallery, 1)).toBe('subject-1');
  });

  test('pages through subjects, and searches their names', async () => {
    const gallery = await open(await newPlace());
    await fill(gallery, range(620));
    const paged = async (query) => {
      const { subjects, next } = await gallery.list(query);
      return [subjects.map(({ subject }) => subject), ...(next === null ? [] : await paged({ ...query, after: next }))];
    };
    const all = range(620).map((hand) => `subject-${hand}`);
    expect(await paged({ limit: 310 })).toEqual([all.slice(0, 310), all.slice(310)]);
    expect((await paged({ search: 'CT-61', limit: 4 })).flat()).toEqual(all.filter((name) => name.includes('ct-61')));
    expect(await paged({ search: '%' })).toEqual([[]]);
    await expect(gallery.list({ limit: 0 })).rejects.toThrow(/limit/);
  });

  test('removes one sample, and with the last one the subject', async () => {
    const gallery = await open(await newPlace());
    const [other] = await fill(gallery, [2]);
    const left = await gallery.enroll('subject-1', image(1), { hand: 'left' });
    const right = await gallery.enroll('subject-1', image(3), { hand: 'right', secondHand: true });
    for (const id of [other, NaN]) {
      await expect(gallery.removeSample('subject-1', id)).rejects.toThrow(UnknownSampleError);
      await expect(gallery.sample('subject-1', id)).rejects.toThrow(UnknownSampleError);
    }
    expect(await gallery.removeSample('subject-1', left.sampleId)).toMatchObject({ samplesRemoved: 1, samplesLeft: 1 });
    expect([await whose(gallery, 1), await whose(gallery, 3)]).toEqual([null, 'subject-1']);
    await gallery.removeSample('subject-1', right.sampleId);
    expect(await names(gallery)).toEqual(['subject-2']);
    await expect(gallery.remove('subject-1')).rejects.toThrow(UnknownSubjectError);
    expect(await gallery.check()).toMatchObject({ ok: true, subjects: 1, hands: 1, samples: 1 });
  });

  test("exports a subject's own data", async () => {
    const gallery = await open(await newPlace());
    await fill(gallery, [1, 2]);
    await gallery.verify('subject-2', image(2, 1));
    const { sample, template } = await standIn().capture(image(2));
    const data = await gallery.export('subject-2');
    expect(data.samples).toMatchObject([{ id: 2, sample, templates: [template] }]);
    expect(data.audit.map(({ action }) => action)).toEqual(['export', 'verify', 'enroll']);
    expect(await gallery.sample('subject-2', 2)).toMatchObject({ sample, template });
  });

  test('keeps an audit trail that names nobody once they are erased', async () => {
    const gallery = await open(await newPlace());
    const acting = { actor: 'key-1' };
    await gallery.enroll('subject-1', image(1), acting);
    await gallery.verify('subject-1', image(2), acting);
    await gallery.verify('nobody', image(2), acting).catch(() => {});
    await gallery.identify(image(1, 1), acting);
    await gallery.record({ action: 'lockout', outcome: 'begun', subject: 'subject-1', ...acting });
    expect(JSON.stringify(await gallery.audit())).not.toMatch(/subject-1|nobody/);
    expect((await gallery.audit({ names: true, action: 'identify' })).entries).toMatchObject([
      { subject: 'subject-1', score: 120 },
    ]);

    const { pseudonym } = await gallery.remove('subject-1', acting);
    await gallery.enroll('subject-1', image(1));
    expect((await gallery.audit({ subject: 'subject-1' })).entries).toHaveLength(1);
    const first = await gallery.audit({ pseudonym, names: true, limit: 3 });
    const second = await gallery.audit({ pseudonym, names: true, before: first.next });
    expect([...first.entries, ...second.entries]).toMatchObject(
      ['subject-erased', 'begun', 'match', 'no-match', 'stored'].map((outcome) => ({
        outcome,
        subject: null,
        ...acting,
      })),
    );
    expect(second.next).toBe(null);
  });
}
