import { randomUUID } from 'node:crypto';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createKey, revokeKey } from '../../../app/server/api-keys.js';
import { AttemptLimits } from '../../../app/server/attempt-limits.js';
import { DEFAULT_SETTINGS } from '../../../app/server/settings.js';
import { copyGallery } from '../../../gallery/maintenance/copy.js';
import { restoreGallery } from '../../../gallery/maintenance/restore.js';
import { beside, fill, open, range } from '../../support/gallery.js';
import { image, standIn } from '../../support/stand-in.js';

const DAY_MS = 86_400_000;
const actor = 'terminal:lab';
const IMPOSTOR = image(9);
const weakly = (hand, score) => image(hand, 1, { score });

export function doors(newPlace) {
  async function site() {
    const place = await newPlace();
    const gallery = await open(place);
    await fill(gallery, [1, 2]);
    const visit = async (...tries) => {
      const options = { actor, visit: randomUUID() };
      for (const probe of tries) await gallery.identify(probe, options);
    };
    const entries = async (query = {}) => (await gallery.audit({ actor, after: 0, ...query })).entries;
    return { place, gallery, visit, entries };
  }

  test('keeps one entry for a visit, that of its better try, and hides no match from a follower', async () => {
    const { gallery, visit, entries } = await site();
    await visit(weakly(1, 30), weakly(1, 40));
    await visit(weakly(1, 40), weakly(1, 30));
    await visit(image(2, 1), image(2, 2));
    const options = { actor, visit: randomUUID() };
    await gallery.identify(IMPOSTOR, options);
    const { next } = await gallery.audit({ after: 0 });
    await gallery.identify(image(1, 1, { quality: 61 }), options);
    const lateMatch = { outcome: 'match', pseudonym: 1, tries: 2, quality: 61 };
    expect(await entries({ after: next })).toMatchObject([lateMatch]);
    expect(await entries()).toMatchObject([
      { outcome: 'no-match', score: 40, tries: 2 },
      { outcome: 'no-match', score: 40, tries: 2 },
      { outcome: 'match', pseudonym: 2, tries: 2 },
      lateMatch,
    ]);
  });

  test("joins neither a third try, nor two subjects, nor another door's visit", async () => {
    const { gallery, visit, entries } = await site();
    await visit(IMPOSTOR, IMPOSTOR, IMPOSTOR);
    await visit(image(1, 1), image(2, 1));
    const shared = randomUUID();
    for (const door of [actor, 'terminal:other']) await gallery.identify(IMPOSTOR, { actor: door, visit: shared });
    expect((await entries()).map(({ tries }) => tries)).toEqual([2, 1, 1, 1, 1]);
  });

  test('locks a name after five failed visits, and not for one that matches at its second try', async () => {
    const { gallery } = await site();
    const limits = new AttemptLimits(gallery, DEFAULT_SETTINGS);
    const attempt = (probe, visit) =>
      limits
        .decide({ action: 'verify', actor, subject: 'subject-1', visit }, (guard) =>
          gallery.verify('subject-1', probe, guard),
        )
        .then(
          ({ match }) => match,
          (error) => error.of,
        );
    const visit = async (...probes) => {
      const id = randomUUID();
      const answers = [];
      for (const probe of probes) answers.push(await attempt(probe, id));
      return answers;
    };
    for (let count = 0; count < 4; count++) expect(await visit(IMPOSTOR, IMPOSTOR)).toEqual([false, false]);
    for (let count = 0; count < 2; count++) expect(await visit(IMPOSTOR, image(1, 1))).toEqual([false, true]);
    expect(await visit(IMPOSTOR, IMPOSTOR, image(1, 1))).toEqual([false, false, 'subject']);

    // One id for many guesses earns one more answer, and no more.
    await gallery.attempts.clear('subject:subject-1');
    const id = randomUUID();
    const answers = await Promise.all(range(10).map(() => attempt(IMPOSTOR, id)));
    expect(answers.filter((answer) => answer === false)).toHaveLength(6);
  });

  test("tells each door's state, and a silent or wrongly dated one as offline", async () => {
    const { gallery } = await site();
    const [front, gone] = [
      await createKey(gallery, 'terminal', { label: 'Front' }),
      await createKey(gallery, 'terminal'),
    ];
    await createKey(gallery, 'reader');
    const statuses = async () => (await gallery.doors.list()).map(({ id, status }) => [id, status]);
    await revokeKey(gallery, gone.id);
    expect(await gallery.doors.list()).toMatchObject([{ label: 'Front', status: 'offline', lastHeard: null }]);

    const now = Date.now();
    const clock = vi.spyOn(Date, 'now').mockReturnValue(now);
    onTestFinished(() => clock.mockRestore());
    await gallery.doors.report(front.id, { name: 'pi', faults: [] });
    await gallery.doors.report(actor, { name: 'lab', faults: [{ fault: 'camera-lost', detail: 'Unplugged.' }] });
    const both = (first, second) => [
      [front.id, first],
      [actor, second],
    ];
    expect(await statuses()).toEqual(both('online', 'fault'));
    for (const shift of [30_000, -DAY_MS]) {
      clock.mockReturnValue(now + shift);
      expect(await statuses()).toEqual(both('offline', 'offline'));
    }
    clock.mockReturnValue(now + 31 * DAY_MS);
    expect(await statuses()).toEqual([[front.id, 'offline']]);
    await expect(gallery.doors.report(actor, { name: 'a b', faults: [] })).rejects.toThrow('name');
  });

  test("sums up a door's day and week, and keeps that through erasure, backup, restore and copy", async () => {
    const { place, gallery, visit } = await site();
    const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() - 2 * DAY_MS);
    await gallery.doors.report(actor, { name: 'lab', faults: [], abandoned: Array(12).fill('blurred') });
    clock.mockRestore();
    await gallery.doors.report(actor, { name: 'lab', faults: [], abandoned: ['too-small'] });
    for (const score of [70, 90, 110]) await visit(weakly(1, score));
    await visit(IMPOSTOR, IMPOSTOR);
    await gallery.identify(image(2, 1), { actor: 'cli' });
    const figures = [
      {
        id: actor,
        name: 'lab',
        day: { visits: 5, matched: 0.6, score: 90, quality: 80, advice: { reason: 'too-small', visits: 1 } },
        week: { visits: 17, advice: { reason: 'blurred', visits: 12 } },
      },
    ];
    expect(await gallery.doors.list()).toMatchObject(figures);
    expect((await gallery.export('subject-1')).audit).toContainEqual(expect.objectContaining({ actor, tries: 1 }));
    await gallery.remove('subject-1');

    const backup = beside(place, 'doors-backup.db');
    await gallery.backup(backup);
    const [restored, copied] = [await newPlace(), await newPlace()].map(({ db }) => ({ ...place, db }));
    await restoreGallery({ ...restored, backup, forgetErasures: true, recogniser: standIn() });
    await copyGallery({ ...place, to: copied.db });
    for (const other of [restored, copied]) {
      const opened = await open(other);
      expect(await opened.doors.list()).toMatchObject(figures);
      expect((await opened.audit({ outcome: 'no-match' })).entries).toMatchObject([{ tries: 2 }]);
    }
  });
}
