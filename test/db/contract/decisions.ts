import { expect, test } from 'vitest';
import { UnknownSubjectError } from '../../../db/errors.js';
import { InputError } from '../../../src/util/errors.js';
import { SHORTLIST_HANDS } from '../../../verify/limits.js';
import { fill, open, range, whose } from '../../support/gallery.js';
import { GENUINE, image, standIn } from '../../support/stand-in.js';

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

  test('takes the best of several samples, less the chances that they give an impostor', async () => {
    const gallery = await open(await newPlace());
    for (const shot of range(9)) await gallery.enroll('subject-1', image(1, shot, { score: 70 }), { hand: 'left' });
    const { sampleId } = await gallery.enroll('subject-1', image(1, 9), { hand: 'left' });
    for (const shot of range(10)) await gallery.enroll('subject-1', image(2, shot), { hand: 'right' });

    // The probe's embedding is that of a poor sample, so the best one is not the nearest.
    const probe = image(1, 0);
    const left = await gallery.verify('subject-1', probe, { hand: 'left', explain: true });
    expect(left).toMatchObject({ score: expect.closeTo(GENUINE - 10), hand: 'left', explanation: { sampleId } });
    expect((await gallery.verify('subject-1', probe)).score).toBeCloseTo(GENUINE - 10 * Math.log10(20));
    const { candidates } = await gallery.identify(probe);
    expect(candidates.map(({ hand }) => hand)).toEqual(['left', 'right']);
    expect(candidates[0].score).toBeCloseTo(GENUINE - 10);
  });

  test('raises the threshold of a search with the gallery', async () => {
    const gallery = await open(await newPlace());
    const probe = image(1, 1, { score: 45 });
    expect(await gallery.identify(probe)).toMatchObject({ match: null, ambiguous: false, candidates: [] });
    await fill(gallery, range(10));
    expect(await gallery.identify(probe)).toMatchObject({ match: 'subject-1', threshold: expect.closeTo(40) });
    await fill(gallery, range(90, 10));
    expect(await gallery.identify(probe)).toMatchObject({ match: null, threshold: expect.closeTo(50) });
    expect((await gallery.identify(probe, { fpir: 0.01 })).match).toBe('subject-1');
    expect((await gallery.identify(probe, { top: 30 })).candidates).toHaveLength(30);
    expect(await whose(gallery, 1000)).toBe(null);
  });

  test('is ambiguous when two subjects pass, even if one candidate is asked for, but not for two hands of one', async () => {
    const gallery = await open(await newPlace());
    await fill(gallery, [1, 2]);
    await gallery.enroll('subject-1', image(3), { hand: 'right' });
    expect(await gallery.identify(image(1, 1, { alsoLike: 2 }), { top: 1 })).toMatchObject({
      match: null,
      ambiguous: true,
    });
    expect(await gallery.identify(image(1, 1, { alsoLike: 3 }))).toMatchObject({
      match: 'subject-1',
      ambiguous: false,
    });
  });

  test("keeps one hand's many samples from crowding the shortlist", async () => {
    const recogniser = standIn();
    const gallery = await open(await newPlace());
    await fill(gallery, range(40, 100));
    const captures = await Promise.all(range(300).map((shot) => recogniser.capture(image(1, shot))));
    await gallery.addUnchecked(captures.map((capture, shot) => ({ subject: `crowd-${shot % 6}`, capture })));
    const hands = await gallery.shortlist(captures[0].template);
    expect(new Set(hands.map(({ subject }) => subject)).size).toBe(SHORTLIST_HANDS);
  });

  test("sees another process's enrolments and removals at the next search", async () => {
    const place = await newPlace();
    const [one, other] = [await open(place), await open(place)];
    for (const hand of range(5)) {
      expect(await whose(other, hand)).toBe(null);
      await one.enroll(`subject-${hand}`, image(hand));
      expect(await whose(other, hand)).toBe(`subject-${hand}`);
      if (hand % 2 === 0) await one.remove(`subject-${hand}`);
      expect(await whose(other, hand)).toBe(hand % 2 === 0 ? null : `subject-${hand}`);
    }
  });
}
