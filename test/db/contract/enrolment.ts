import { expect, test } from 'vitest';
import { StoreUnavailableError } from '../../../db/errors.js';
import { DisagreeingSampleError, DuplicateHandError } from '../../../enroll/errors.js';
import { MAX_SAMPLES_PER_HAND } from '../../../enroll/place.js';
import { ENROLMENT_QUALITY } from '../../../src/image/quality.js';
import { InputError, UnusableCaptureError } from '../../../src/util/errors.js';
import { fill, names, open, range } from '../../support/gallery.js';
import { image, standIn } from '../../support/stand-in.js';

export function enrolment(newPlace) {
  test('stores the same image once', async () => {
    const gallery = await open(await newPlace());
    const first = await gallery.enroll('subject-1', image(1), { hand: 'left' });
    expect(first).toEqual({
      subject: 'subject-1',
      hand: 'left',
      sampleId: 1,
      quality: 80.5,
      alreadyStored: false,
      samples: 1,
      presentations: 1,
      wellEnrolled: false,
      samePose: false,
      weak: false,
      version: (await gallery.subject('subject-1')).version,
    });
    expect(await gallery.enroll('subject-1', image(1))).toEqual({ ...first, alreadyStored: true });
    expect(await gallery.enroll('subject-1', image(1), { force: true })).toEqual({ ...first, alreadyStored: true });
    await expect(gallery.enroll('subject-1', image(1), { hand: 'right' })).rejects.toMatchObject({
      reason: 'wrong-hand',
    });
    expect(await gallery.stats()).toMatchObject({ subjects: 1, hands: 1, samples: 1 });
  });

  test("refuses another subject's hand, and a sample that disagrees, unless forced", async () => {
    const gallery = await open(await newPlace());
    await fill(gallery, range(60));
    const duplicate = await gallery.enroll('newcomer', image(7, 1)).catch((error) => error);
    expect(duplicate).toBeInstanceOf(DuplicateHandError);
    expect(duplicate).toMatchObject({ reason: 'duplicate', owner: { subject: 'subject-7', hand: null } });
    await expect(gallery.enroll('subject-7', image(100))).rejects.toBeInstanceOf(DisagreeingSampleError);
    expect(await gallery.stats()).toMatchObject({ subjects: 60, samples: 60 });

    await gallery.enroll('newcomer', image(7, 1), { force: true });
    await gallery.enroll('subject-7', image(100), { force: true });
    expect(await gallery.stats()).toMatchObject({ subjects: 61, hands: 61, samples: 62 });
    const { entries } = await gallery.audit({ limit: 4 });
    expect(entries.map(({ outcome, detail }) => detail ?? outcome)).toEqual([
      'forced',
      'forced',
      'disagrees',
      'duplicate',
    ]);
  });

  test('gives an unstated hand its side when a later sample states it, and keeps two hands apart', async () => {
    const gallery = await open(await newPlace());
    await gallery.enroll('subject-1', image(1));
    await gallery.enroll('subject-1', image(2), { hand: 'right', secondHand: true });
    await gallery.enroll('subject-1', image(1, 1), { hand: 'left' });
    expect((await gallery.enroll('subject-1', image(2, 1))).hand).toBe('right');
    expect((await gallery.subject('subject-1')).hands).toEqual([
      { hand: 'left', samples: 2 },
      { hand: 'right', samples: 2 },
    ]);
    expect(await gallery.check()).toMatchObject({ ok: true, hands: 2 });
  });

  test('takes a further sample only if it would verify against its hand', async () => {
    const gallery = await open(await newPlace());
    await gallery.enroll('subject-1', image(1), { hand: 'left' });
    for (const hand of ['left', null]) {
      await expect(gallery.enroll('subject-1', image(1, 1, { score: 49.9 }), { hand })).rejects.toThrow(
        DisagreeingSampleError,
      );
    }
    expect(await gallery.enroll('subject-1', image(1, 1, { score: 50 }))).toMatchObject({ hand: 'left', samples: 2 });
  });

  test('asks for more quality than a probe needs, even when forced', async () => {
    const gallery = await open(await newPlace());
    const faint = image(1, 0, { quality: ENROLMENT_QUALITY - 1 });
    await expect(gallery.enroll('a', faint, { force: true })).rejects.toMatchObject({ reason: 'low-quality' });
    await expect(gallery.enroll('a', image(1), { minQuality: 90 })).rejects.toThrow(UnusableCaptureError);
    expect((await gallery.enroll('a', faint, { minQuality: 0 })).alreadyStored).toBe(false);
    expect((await gallery.verify('a', faint)).match).toBe(true);
  });

  test('refuses a new name that looks like an enrolled one, unless forced', async () => {
    const gallery = await open(await newPlace());
    await gallery.enroll('Ann Straße', image(1));
    const alike = [
      'ann straße',
      'ANN STRASSE',
      'Ann  Straße',
      'Ann\u00a0Straße',
      'AnnStraße',
      'Ann Stra\u00adße\u200e',
    ];
    for (const name of alike) {
      await expect(gallery.enroll(name, image(2))).rejects.toMatchObject({
        reason: 'similar-name',
        existing: 'Ann Straße',
        message: expect.stringContaining('"Ann Straße"'),
      });
    }
    await gallery.enroll('Änn Straße', image(3));
    await gallery.enroll(alike[0], image(2), { force: true });
    await gallery.enroll(alike[0], image(2, 1));
    expect(await gallery.stats()).toMatchObject({ subjects: 3, samples: 4 });
  });

  test('does not make one subject of two people with one name and different details', async () => {
    const gallery = await open(await newPlace());
    const rows = [
      { subject: 'a', hand: 'left', image: image(1), details: { number: '17', room: '' } },
      { subject: 'a', hand: 'right', image: image(2), details: { number: '18' } },
      { subject: 'a', hand: 'left', image: image(1, 1), details: { number: '' } },
      { subject: 'a', hand: 'left', image: image(1), details: { room: '4' } },
    ];
    const reasons = (await gallery.enrollMany(rows)).map(({ reason }) => reason);
    expect(reasons).toEqual([undefined, 'conflicting-details', undefined, undefined]);
    const { details, hands } = await gallery.subject('a');
    expect([details, hands]).toEqual([{ number: '17', room: '4' }, [{ hand: 'left', samples: 2 }]]);
  });

  test('takes a new side only when told to, or from a batch that also shows the enrolled hand', async () => {
    const gallery = await open(await newPlace());
    const hands = { told: 1, before: 2, after: 3, stranger: 4, alone: 5 };
    for (const [subject, hand] of Object.entries(hands)) await gallery.enroll(subject, image(hand), { hand: 'left' });
    const right = (subject) => ({ subject, hand: 'right', image: image(100 + (hands[subject] ?? 0)) });
    const left = (subject, hand = hands[subject]) => ({ subject, hand: 'left', image: image(hand) });
    await expect(gallery.enroll('told', image(101), { hand: 'right' })).rejects.toMatchObject({
      reason: 'second-hand',
    });
    await gallery.enroll('told', image(101), { hand: 'right', secondHand: true });

    const taken = [left('before'), right('before'), right('after'), left(' after', 3), left('new', 6), right('new')];
    const outcomes = await gallery.enrollMany([...taken, right('stranger'), left('stranger', 7), right('alone')]);
    const refusals = ['second-hand', 'disagrees', 'second-hand'];
    expect(outcomes.map(({ reason }) => reason)).toEqual([...Array(taken.length), ...refusals]);
    expect((await gallery.audit({ outcome: 'refused' })).entries).toHaveLength(1 + refusals.length);
  });

  test('applies groups, an end date and a suspension, but an old list gives back nothing that was taken', async () => {
    const gallery = await open(await newPlace());
    const row = { subject: 'a', image: image(1), groups: ['lab'], until: '2090-01-01', suspended: false };
    const enrol = async (item, options) => (await gallery.enrollMany([item], options))[0].reason;
    await enrol({ subject: 'b', image: image(2), suspended: true });
    expect(await gallery.identify(image(2, 1))).toMatchObject({ match: null, reason: 'suspended' });
    for (const taken of [{ groups: [] }, { until: '2080-01-01' }, { suspended: true }]) {
      expect([await enrol(row, { force: true }), await enrol(row)]).toEqual([undefined, undefined]);
      expect((await gallery.identify(image(1, 1), { groups: ['lab'] })).match).toBe('a');
      const { version } = await gallery.update('a', taken);
      for (const shot of [0, 1]) expect(await enrol({ ...row, image: image(1, shot) })).toBe('widens-access');
      expect((await gallery.subject('a')).version).toBe(version);
    }
    await gallery.enroll('a', image(1, 2), { groups: ['hall'], until: '2095-01-01T00:00Z' });
    expect(await gallery.subject('a')).toMatchObject({ groups: ['hall', 'lab'], until: '2095-01-01T00:00:00.000Z' });
  });

  test('limits the samples of one hand', async () => {
    const gallery = await open(await newPlace());
    const items = range(MAX_SAMPLES_PER_HAND + 1).map((shot) => ({ subject: 'subject-1', image: image(1, shot) }));
    const reasons = (await gallery.enrollMany(items)).map(({ reason }) => reason);
    expect(reasons).toEqual([...Array(MAX_SAMPLES_PER_HAND), 'too-many-samples']);
  });

  test('goes on past bad rows of a batch, lets the first of two in conflict win, and can be rerun', async () => {
    const plain = standIn();
    const failures = { dark: new UnusableCaptureError('too-dark'), broken: new InputError('broken: not an image') };
    const capture = (source) => (typeof source === 'string' ? Promise.reject(failures[source]) : plain.capture(source));
    const gallery = await open(await newPlace(), { recogniser: { ...plain, capture } });
    const rows = [
      ['a', image(1), undefined],
      ['b', image(1, 1), 'duplicate'],
      ['a', image(2), 'disagrees'],
      ['c', 'dark', 'too-dark'],
      ['c', 'broken', 'bad-input'],
      [' ', image(3), 'bad-input'],
      ['a', image(1), undefined],
      ['d', image(4), undefined],
    ];
    for (const run of [1, 2]) {
      const outcomes = await gallery.enrollMany(rows.map(([subject, source]) => ({ subject, image: source })));
      expect(
        outcomes.map(({ reason }) => reason),
        `run ${run}`,
      ).toEqual(rows.map((row) => row[2]));
      expect(await gallery.stats()).toMatchObject({ subjects: 2, samples: 2 });
    }
  });

  test('ends a batch on a failure that is not about one image', async () => {
    const capture = () => Promise.reject(new StoreUnavailableError('full'));
    const gallery = await open(await newPlace(), { recogniser: { ...standIn(), capture } });
    await expect(gallery.enrollMany([{ subject: 'a', image: image(1) }])).rejects.toThrow('full');
  });

  test('stores a hand once when several writers enrol it at once under different names', async () => {
    const place = await newPlace();
    const writers = await Promise.all(range(3).map(() => open(place)));
    const attempts = range(8).flatMap((hand) =>
      range(6).map((claim) => writers[claim % 3].enroll(`claim-${hand}-${claim}`, image(hand, claim))),
    );
    const refused = (await Promise.allSettled(attempts)).filter(({ status }) => status === 'rejected');
    expect(refused.map(({ reason }) => reason.reason)).toEqual(Array(40).fill('duplicate'));
    expect((await names(writers[0])).map((name) => name.split('-')[1]).sort()).toEqual(range(8).map(String));
    expect(await writers[1].check()).toMatchObject({ ok: true });
  });

  test('stores one hand when several writers enrol different hands at once under one name', async () => {
    const place = await newPlace();
    const writers = await Promise.all(range(3).map(() => open(place)));
    await Promise.allSettled(
      range(9).map((hand) => writers[hand % 3].enroll('subject-1', image(hand), { hand: 'left' })),
    );
    expect(await writers[0].stats()).toMatchObject({ subjects: 1, samples: 1 });
  });

  test('takes any Unicode text as a name, in one normal form', async () => {
    const gallery = await open(await newPlace());
    const odd = ['Zoe\u0308', '名前 🖐', "'; DROP TABLE subjects; --", 'nul\0byte', '__proto__'];
    for (const [hand, name] of odd.entries()) await gallery.enroll(name, image(hand));
    expect(await names(gallery)).toEqual(odd.map((name) => name.normalize('NFC')));
    expect((await gallery.verify(' Zo\u00eb ', image(0, 1))).match).toBe(true);
    for (const bad of ['', 'x'.repeat(257), '\ud800', 'M\ufffdller', '\u200b', 17])
      await expect(gallery.enroll(bad, image(50))).rejects.toThrow(InputError);
    await expect(gallery.enroll('a', image(50), { hand: 'LEFT' })).rejects.toThrow(/"left" or "right"/);
  });
}
