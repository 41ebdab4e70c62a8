import { expect, test } from 'vitest';
import { DamagedGalleryError } from '../../../db/errors.js';
import { copyGallery } from '../../../gallery/maintenance/copy.js';
import { rekeyGallery } from '../../../gallery/maintenance/rekey.js';
import { beside, fill, names, open, range, sql, stoppedClock, whose } from '../../support/gallery.js';
import { image } from '../../support/stand-in.js';

const MINUTE = 60_000;

export function staff(newPlace) {
  test('verifies by card, which has one holder, is replaced without a rename, and comes before a name', async () => {
    const gallery = await open(await newPlace());
    await gallery.enroll('ann', image(1), { cards: ['A1'] });
    await gallery.enroll('04A0', image(2));
    const verified = (claim, hand) =>
      gallery.verify(claim, image(hand, 9)).then(
        ({ match, subject }) => match && subject,
        ({ name }) => name,
      );
    expect([await verified('A1', 1), await verified('A1', 2), await verified('04A0', 2)]).toEqual([
      'ann',
      false,
      '04A0',
    ]);

    const taken = { reason: 'card-taken', message: expect.stringContaining('"ann"') };
    await expect(gallery.update('04A0', { cards: [' A1 '] })).rejects.toMatchObject(taken);
    await expect(gallery.create('cyd', { cards: ['A1'] })).rejects.toMatchObject(taken);
    await expect(gallery.enroll('cyd', image(3), { cards: ['A1'], force: true })).rejects.toMatchObject(taken);
    await expect(gallery.update('ann', { cards: [' '] })).rejects.toThrow(/not empty/);
    expect(await names(gallery)).toEqual(['ann', '04A0']);

    await gallery.update('ann', { cards: ['04A0', 'A2'] });
    const now = await Promise.all([verified('A1', 1), verified('A2', 1), verified('04A0', 1), verified('04A0', 2)]);
    expect(now).toEqual(['UnknownSubjectError', 'ann', 'ann', false]);
    expect((await gallery.list({ search: 'A2' })).subjects).toMatchObject([{ subject: 'ann' }]);
    const [oldSheet] = await gallery.enrollMany([{ subject: 'ann', image: image(1), cards: ['A1'] }]);
    expect(oldSheet).toMatchObject({ reason: 'widens-access' });
  });

  test('keeps cards, start dates and people with no hand through rekey, backup, copy and export, until erasure', async () => {
    const place = await newPlace();
    const record = { cards: ['card-1', 'card-2'], starts: '2099-03-01T00:00:00.000Z' };
    const first = await open(place);
    await first.create('ann', record);
    await first.close();
    await rekeyGallery(place);
    const gallery = await open(place);
    const copies = [beside(place, 'backup.db'), (await newPlace()).db];
    await gallery.backup(copies[0]);
    await copyGallery({ ...place, to: copies[1] });
    for (const one of [gallery, ...(await Promise.all(copies.map((db) => open({ ...place, db }))))]) {
      expect(await one.export('ann')).toMatchObject({ ...record, hands: [], samples: [], status: 'not-started' });
      expect([await one.nameOf('card-2'), (await one.check()).problems]).toEqual(['ann', []]);
    }
    for (const table of ['cards', 'audit'])
      expect((await sql(place, `SELECT * FROM ${table}`)).flatMap(Object.values).join()).not.toMatch(/^$|card-\d/);
    await gallery.remove('ann');
    expect([await sql(place, 'SELECT * FROM cards'), (await gallery.stats()).subjects]).toEqual([[], 0]);
  });

  test('tells every objection to an enrolment, and whether force gets past them', async () => {
    const gallery = await open(await newPlace());
    await gallery.enroll('Ann', image(1), { hand: 'left', cards: ['A1'] });
    await gallery.enroll('Bob', image(2), { hand: 'left', details: { room: '4' } });
    const refusal = (...request) =>
      gallery.enroll(...request).catch(({ objections, overridable, message }) => {
        expect(message).toBe(objections.map((objection) => objection.message).join(' '));
        return [...objections.map(({ reason }) => reason), overridable];
      });
    expect(await refusal('bob', image(1, 1))).toEqual(['similar-name', 'duplicate', true]);
    const details = { room: '5' };
    expect(await refusal('Bob', image(1, 1), { details })).toEqual([
      'conflicting-details',
      'duplicate',
      'disagrees',
      true,
    ]);
    expect(await refusal('Bob', image(1, 1), { hand: 'right' })).toEqual(['duplicate', 'second-hand', true]);
    expect(await refusal('bob', image(3), { cards: ['A1'] })).toEqual(['card-taken', 'similar-name', false]);
    expect(await refusal('Ann', image(1), { hand: 'right' })).toEqual(['wrong-hand', false]);
    expect(await refusal('Ann', image(1, 1), { hand: 'right' })).toEqual(['wrong-hand', true]);
    expect(await gallery.enroll('Ann', image(1, 1))).toMatchObject({ samples: 2, weak: false, samePose: false });
  });

  test('refuses a card that was moved to another subject', async () => {
    const place = await newPlace();
    const gallery = await open(place);
    await fill(gallery, [1, 2]);
    await gallery.update('subject-1', { cards: ['A1'] });
    await sql(place, 'UPDATE cards SET pseudonym = 2');
    await expect(gallery.verify('A1', image(2, 1))).rejects.toThrow(DamagedGalleryError);
    expect((await gallery.check()).ok).toBe(false);
  });

  test('matches from the first moment of the start date', async () => {
    const gallery = await open(await newPlace());
    const setClock = stoppedClock();
    setClock(2030, 1, 28, 23, 59);
    await gallery.enroll('ann', image(1), { starts: '2030-03-01', until: '2030-06-30' });
    for (const decision of [gallery.verify('ann', image(1, 1)), gallery.identify(image(1, 1))])
      expect(await decision).toMatchObject({ reason: 'not-started' });
    const [oldSheet] = await gallery.enrollMany([{ subject: 'ann', image: image(1), starts: null }]);
    expect(oldSheet).toMatchObject({ reason: 'widens-access' });
    await expect(gallery.update('ann', { starts: '2030-07-01' })).rejects.toThrow(/after the end date/);
    setClock(2030, 2, 1);
    expect(await whose(gallery, 1)).toBe('ann');
    expect(await gallery.update('ann', { until: '2030-01-01' })).toMatchObject({ status: 'expired' });
  });

  test('adds people from a list as its dry run says, and enrols them later under their record', async () => {
    const gallery = await open(await newPlace());
    await gallery.enroll('Sean O’Brien', image(1), { cards: ['A1'] });
    const items = [
      { subject: 'bob', cards: ['A1'], groups: ['lab'] },
      { subject: 'cyd' },
      { subject: 'Cyd' },
      { subject: "Sean O'Brien" },
      { subject: 'dee', cards: ['A1'] },
      { subject: 'Sean O’Brien', cards: ['A2'] },
    ];
    const run = async (options) =>
      (await gallery.updateMany(items, options)).map(({ error, created }) => error?.reason ?? error?.name ?? created);
    expect(await run({ dryRun: true })).toEqual([...Array(5).fill('UnknownSubjectError'), undefined]);
    const outcomes = [true, true, 'similar-name', 'similar-name', 'card-taken', undefined];
    expect([await run({ create: true, dryRun: true }), await names(gallery)]).toEqual([outcomes, ['Sean O’Brien']]);
    expect(await run({ create: true })).toEqual(outcomes);

    const waiting = async () => (await gallery.list({ unenrolled: true })).subjects.map(({ subject }) => subject);
    expect(await waiting()).toEqual(['cyd', 'bob']);
    await expect(gallery.verify('bob', image(2))).rejects.toThrow('"bob" has no hand enrolled.');
    await expect(gallery.enroll('bob', image(1, 1))).rejects.toMatchObject({ reason: 'duplicate' });
    await gallery.enroll('bob', image(2), { hand: 'right' });
    expect(await gallery.verify('A1', image(2, 1), { groups: ['lab'] })).toMatchObject({ match: true, subject: 'bob' });
    expect(await waiting()).toEqual(['cyd']);
    expect(await gallery.check()).toMatchObject({ ok: true, subjects: 3, hands: 2 });
  });

  test('refuses those with dates while the clock is behind the trail, until it is right or accepted', async () => {
    const place = await newPlace();
    const gallery = await open(place);
    const setClock = stoppedClock();
    setClock(2030, 5, 1);
    await fill(gallery, [1, 2, 3]);
    await gallery.update('subject-1', { until: '2030-05-15' });
    await gallery.update('subject-2', { until: '2030-12-31' });
    const reasons = () => Promise.all([1, 2, 3].map(async (hand) => (await gallery.identify(image(hand, 1))).reason));
    setClock(2030, 4, 31, 23, 55);
    expect([await reasons(), await gallery.clockFault()]).toEqual([['expired', undefined, undefined], null]);
    setClock(2030, 4, 1);
    expect(await reasons()).toEqual(['wrong-clock', 'wrong-clock', undefined]);
    expect(await gallery.verify('subject-1', image(1, 1))).toMatchObject({ match: false, reason: 'wrong-clock' });
    expect((await gallery.check()).problems).toEqual([expect.stringMatching(/2030-05-01.*2030-06-01.*clock --accept/)]);
    setClock(2030, 5, 2);
    expect([await reasons(), await gallery.acceptClock()]).toEqual([['expired', undefined, undefined], false]);

    setClock(2030, 4, 1);
    expect(await gallery.acceptClock({ actor: 'cli' })).toBe(true);
    expect(await reasons()).toEqual([undefined, undefined, undefined]);
    expect((await gallery.audit({ action: 'clock' })).entries).toMatchObject([{ actor: 'cli' }]);
    setClock(2030, 3, 1);
    expect(await reasons()).toEqual(['wrong-clock', 'wrong-clock', undefined]);
  });

  test('names those whose recent matches are near the threshold or take a second try, until they enrol again', async () => {
    const gallery = await open(await newPlace());
    const setClock = stoppedClock();
    let now = Date.UTC(2030, 0, 1);
    const pass = (ms) => setClock((now += ms));
    pass(0);
    await fill(gallery, range(5, 1));
    const visit = async (hand, scores, options = {}) => {
      pass(MINUTE);
      for (const score of scores) await gallery.identify(image(hand, 9, { score }), { actor: 'door', ...options });
    };
    for (const first of [true, false, false]) {
      await visit(1, [55]);
      await visit(2, [30, 120]);
      await visit(3, first ? [30, 55] : [120]);
      await visit(4, [90], { fmr: 1e-8 });
      await visit(9, [120]);
      await visit(5, [90]);
    }
    const struggling = async () =>
      (await gallery.list({ struggling: true })).subjects.map(({ subject, struggle }) => [subject, struggle]);
    expect(await struggling()).toEqual([
      ['subject-1', { matches: 3, nearThreshold: 3, secondTries: 0 }],
      ['subject-2', { matches: 3, nearThreshold: 0, secondTries: 3 }],
      ['subject-4', { matches: 3, nearThreshold: 3, secondTries: 0 }],
    ]);
    pass(MINUTE);
    await gallery.enroll('subject-1', image(1, 5));
    for (let good = 0; good < 7; good++) await visit(2, [120]);
    expect((await struggling()).map(([subject]) => subject)).toEqual(['subject-4']);
    pass(31 * 24 * 60 * MINUTE);
    expect(await struggling()).toEqual([]);
  });
}
