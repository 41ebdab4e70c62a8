import { expect, test, vi } from 'vitest';
import { UnknownSubjectError } from '../../../db/errors.js';
import { addUnchecked, trialSearch } from '../../../gallery/experiments.js';
import { InputError, UnusableCaptureError } from '../../../src/util/errors.js';
import { CONFIRMED_BEYOND, INDEX_REFERENCES, SHORTLIST_HANDS } from '../../../verify/limits.js';
import { fill, open, range, whose } from '../../support/gallery.js';
import { GENUINE, image, IMPOSTOR, standIn } from '../../support/stand-in.js';

export function decisions(newPlace) {
  test('verifies at score 50, or at the rate asked for', async () => {
    const gallery = await open(await newPlace());
    await fill(gallery, [1]);
    const verify = (score, options) => gallery.verify('subject-1', image(1, 1, { score }), options);
    expect(await verify(60)).toMatchObject({
      match: true,
      score: 60,
      fmr: expect.closeTo(1e-6, 12),
      threshold: expect.closeTo(50),
    });
    expect((await verify(50)).match).toBe(true);
    expect((await verify(49.9)).match).toBe(false);
    expect((await verify(45, { fmr: 1e-4 })).match).toBe(true);
    expect((await verify(60, { fmr: 1e-7 })).match).toBe(false);
    expect((await gallery.verify('subject-1', image(2))).match).toBe(false);
    for (const fmr of [0, 1, NaN]) await expect(verify(60, { fmr })).rejects.toThrow(InputError);
    await expect(gallery.verify('nobody', image(1))).rejects.toThrow(UnknownSubjectError);
  });

  test('never accepts in a search what a verification rejects, and asks more as the gallery grows', async () => {
    const gallery = await open(await newPlace());
    const identify = (score, options) => gallery.identify(image(1, 1, { score }), options);
    expect(await identify(60)).toMatchObject({ match: null, ambiguous: false, candidates: [] });
    for (const hands of [[1], range(9, 2), range(90, 11)]) {
      await fill(gallery, hands);
      expect(await identify(49.9)).toMatchObject({ match: null, threshold: expect.closeTo(50) });
      expect((await identify(49.9, { fpir: 0.99e-3 })).match).toBe(null);
      expect((await identify(50.1)).match).toBe('subject-1');
      expect((await identify(45, { fpir: 0.01 })).match).toBe(null);
      expect((await identify(45, { fpir: 0.01, fmr: 1e-4 })).match).toBe('subject-1');
      expect((await identify(65, { fmr: 1e-7 })).match).toBe(null);
    }
    await fill(gallery, range(900, 101));
    expect(await identify(59)).toMatchObject({ match: null, threshold: expect.closeTo(60) });
    expect((await identify(61)).match).toBe('subject-1');
    expect((await identify(61, { top: 30 })).candidates).toHaveLength(30);
    expect(await whose(gallery, 2000)).toBe(null);
  });

  test('finds a hand whose embedding is not the nearest, and compares few in full', async () => {
    const recogniser = standIn();
    const compare = vi.spyOn(recogniser, 'compare');
    const gallery = await open(await newPlace(), { recogniser });
    await fill(gallery, range(INDEX_REFERENCES, 1000));
    const captures = await Promise.all(range(100).map((hand) => recogniser.capture(image(hand, 0, { near: 5000 }))));
    await addUnchecked(
      gallery,
      captures.map((capture, hand) => ({ subject: `subject-${hand}`, capture })),
    );
    const compared = async (hand) => {
      compare.mockClear();
      const { match } = await gallery.identify(image(hand, 1, { near: 5000 }));
      return [match, compare.mock.calls.flatMap(([, references]) => references).length];
    };
    for (const hand of [0, 50, 99]) expect(await compared(hand)).toEqual([`subject-${hand}`, 1 + CONFIRMED_BEYOND]);
    expect(await compared(500)).toEqual([null, SHORTLIST_HANDS]);
  });

  test("looks further down the index's list for a poor probe", async () => {
    const recogniser = standIn();
    const gallery = await open(await newPlace(), { recogniser });
    await fill(gallery, range(400, 1000));
    const alike = await Promise.all(range(900).map((hand) => recogniser.capture(image(hand, 0, { near: 5000 }))));
    await addUnchecked(
      gallery,
      alike.map((capture, hand) => ({ subject: `subject-${hand}`, capture })),
    );
    const found = async (quality) => {
      const searches = range(8).map((hand) => gallery.identify(image(hand, 1, { near: 5000, quality })));
      return (await Promise.all(searches)).filter(({ match }, hand) => match === `subject-${hand}`).length;
    };
    expect(await found(30)).toBe(8);
    expect(await found(80)).toBeLessThan(8);
  });

  test('decides the same whatever the number of candidates, and a look-alike who just passes hides no owner', async () => {
    const recogniser = standIn();
    // The look-alike is enrolled last, and ranked first.
    const order = [30, ...range(30)];
    const rank = async (_, sketches) => sketches.map((_, index) => -order.indexOf(index));
    const gallery = await open(await newPlace(), { recogniser: { ...recogniser, rank } });
    await fill(gallery, range(30));
    const lookAlike = await recogniser.capture(image(100, 0, { score: 55 }));
    await addUnchecked(gallery, [{ subject: 'look-alike', capture: lookAlike }]);
    const verdicts = async (probe) => {
      const results = await Promise.all([1, 5, 10, 31].map((top) => gallery.identify(probe, { top })));
      expect(results.map(({ candidates }) => candidates.length)).toEqual([1, 5, 10, 31]);
      return [...new Set(results.map(({ match, ambiguous }) => (ambiguous ? 'ambiguous' : match)))];
    };
    for (const owner of [0, 7, SHORTLIST_HANDS - 2]) {
      expect(await verdicts(image(owner, 1, { alsoLike: 100 }))).toEqual(['ambiguous']);
      expect(await verdicts(image(owner, 1))).toEqual([`subject-${owner}`]);
    }
    for (const probe of [image(25, 1), image(25, 1, { alsoLike: 100 })]) expect(await verdicts(probe)).toHaveLength(1);
  });

  test('names the subject who passed, beside comparisons that gave no number', async () => {
    const plain = standIn();
    const compare = async (...given) =>
      (await plain.compare(...given)).map((one) => (one.score < GENUINE ? { ...one, score: NaN } : one));
    const gallery = await open(await newPlace(), { recogniser: { ...plain, compare } });
    await fill(gallery, range(4));
    for (const hand of range(4)) expect(await whose(gallery, hand)).toBe(`subject-${hand}`);
    expect(await gallery.verify('subject-0', image(1))).toMatchObject({ match: false, score: 0 });
  });

  test('goes on down the ranking while hands pass or come near', async () => {
    const recogniser = standIn();
    // The ranking is the order of enrolment.
    const rank = async (_, sketches) => sketches.map((_, index) => -index);
    const gallery = await open(await newPlace(), { recogniser: { ...recogniser, rank } });
    const scores = [GENUINE, ...Array(2 * SHORTLIST_HANDS).fill(45), GENUINE];
    const captures = await Promise.all(scores.map((score, shot) => recogniser.capture(image(1, shot, { score }))));
    await addUnchecked(
      gallery,
      captures.map((capture, shot) => ({ subject: `alike-${shot}`, capture })),
    );
    expect(await gallery.identify(image(1, 99))).toMatchObject({ match: null, ambiguous: true });
    await expect(gallery.enroll('alike-0', image(1, 99))).rejects.toMatchObject({
      owner: { subject: `alike-${scores.length - 1}` },
    });
  });

  test('finds a hand whose reference is replaced in the middle of the search', async () => {
    const place = await newPlace();
    const [plain, other] = [standIn(), await open(place)];
    await fill(other, range(5));
    let replaced;
    const rank = async (...given) => (
      await (replaced ??= other.enroll('subject-1', image(1, 1))),
      plain.rank(...given)
    );
    expect(await whose(await open(place, { recogniser: { ...plain, rank } }), 1)).toBe('subject-1');
  });

  test('makes one decision of a burst, and no match of one that shows different hands', async () => {
    const plain = standIn();
    const swapped = [image(1, 1), image(2)];
    const extract = (burst) =>
      burst === swapped ? Promise.reject(new UnusableCaptureError('different-hands')) : plain.extract(burst);
    const gallery = await open(await newPlace(), { recogniser: { ...plain, extract } });
    await fill(gallery, [1, 2]);
    const [burst, frames] = [range(3).map((shot) => image(1, shot)), { given: 3, used: 1 }];
    expect(await gallery.verify('subject-1', burst)).toMatchObject({ match: true, frames });
    expect(await gallery.identify(burst)).toMatchObject({ match: 'subject-1', frames });
    const refused = { reason: 'different-hands', frames: { given: 2, used: 0 } };
    expect(await gallery.verify('subject-1', swapped, { fmr: 0.9999 })).toMatchObject({ match: false, ...refused });
    expect(await gallery.identify(swapped)).toMatchObject({ match: null, candidates: [], ...refused });
    const { entries } = await gallery.audit({ after: 2 });
    expect(entries.map(({ outcome, detail }) => detail ?? outcome)).toEqual([
      'match',
      'match',
      'different-hands',
      'different-hands',
    ]);
  });

  test('searches without a subject, and with scores that are known already', async () => {
    const gallery = await open(await newPlace());
    const [, second] = await fill(gallery, range(200));
    const { template } = await standIn().extract(image(1, 1));
    const without = await trialSearch(gallery, template, { except: 'subject-1' });
    expect(without).toMatchObject({ match: null, threshold: expect.closeTo(10 * Math.log10(199 / 1e-3), 6) });
    const knownScores = new Map([[second, 77]]);
    const { candidates } = await trialSearch(gallery, template, { knownScores });
    expect(candidates.map(({ score }) => score).slice(0, 2)).toEqual([77, IMPOSTOR]);
    // Neither these nor a program's own event can pass for a match in the audit trail.
    await expect(gallery.identify(image(1, 1), { except: 'subject-1' })).rejects.toThrow(/no option "except"/);
    await expect(gallery.record({ action: 'identify', outcome: 'match' })).rejects.toThrow(InputError);
    expect((await gallery.audit({ action: 'identify' })).entries).toEqual([]);
  });

  test('is ambiguous when two subjects pass, even if one candidate is asked for, but not for two hands of one', async () => {
    const gallery = await open(await newPlace());
    await fill(gallery, [1, 2]);
    await gallery.enroll('subject-1', image(3), { hand: 'right', secondHand: true });
    expect(await gallery.identify(image(1, 1, { alsoLike: 2 }), { top: 1 })).toMatchObject({
      match: null,
      ambiguous: true,
    });
    expect(await gallery.identify(image(1, 1, { alsoLike: 3 }))).toMatchObject({
      match: 'subject-1',
      ambiguous: false,
    });
  });

  test("sees another process's enrolments and removals at the next search", async () => {
    const place = await newPlace();
    const [one, other] = [await open(place), await open(place)];
    await fill(one, range(INDEX_REFERENCES + 1, 100));
    for (const hand of range(5)) {
      expect(await whose(other, hand)).toBe(null);
      await one.enroll(`subject-${hand}`, image(hand));
      expect(await whose(other, hand)).toBe(`subject-${hand}`);
      if (hand % 2 === 0) await one.remove(`subject-${hand}`);
      expect(await whose(other, hand)).toBe(hand % 2 === 0 ? null : `subject-${hand}`);
    }
  });
}
