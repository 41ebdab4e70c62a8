import { expect, test, vi } from 'vitest';
import { VERIFIED_REFERENCES } from '../../../verify/limits.js';
import { open, range, sql, whose } from '../../support/gallery.js';
import { GENUINE, image, standIn } from '../../support/stand-in.js';

const scoreOf = async (gallery, hand, options = {}) => (await gallery.verify('a', image(hand, 99), options)).score;

export function references(newPlace) {
  test("fuses a hand's samples into the one reference that is compared and indexed", async () => {
    const place = await newPlace();
    const gallery = await open(place);
    const enrolments = [];
    for (const [shot, score] of [60, 70, 90].entries()) {
      enrolments.push(await gallery.enroll('a', image(1, shot, { score, quality: shot === 1 ? 99 : 70 })));
    }
    expect(enrolments.map(({ samples, wellEnrolled }) => [samples, wellEnrolled])).toEqual([
      [1, false],
      [2, false],
      [3, true],
    ]);
    expect(enrolments.map(({ weak }) => weak)).toEqual([false, true, true]);
    expect(await gallery.verify('a', image(1, 9), { explain: true })).toMatchObject({
      score: 90,
      explanation: { sampleId: enrolments[1].sampleId },
    });
    expect(await sql(place, 'SELECT reference_id FROM vectors')).toHaveLength(1);

    await gallery.removeSample('a', enrolments[2].sampleId);
    expect(await scoreOf(gallery, 1)).toBe(70);
    await gallery.removeSample('a', enrolments[1].sampleId);
    expect(await scoreOf(gallery, 1)).toBe(60);
    expect(await sql(place, 'SELECT reference_id FROM fused_templates')).toEqual([]);
    expect((await gallery.check()).problems).toEqual([]);
  });

  test('counts both hands as chances in a verification, unless one is named', async () => {
    const gallery = await open(await newPlace());
    for (const shot of range(3)) await gallery.enroll('a', image(1, shot), { hand: 'left' });
    await gallery.enroll('a', image(2), { hand: 'right', secondHand: true });
    expect(await scoreOf(gallery, 1)).toBeCloseTo(GENUINE - 10 * Math.log10(2));
    expect(await scoreOf(gallery, 1, { hand: 'left' })).toBe(GENUINE);
    expect((await gallery.identify(image(1, 9))).candidates[0]).toMatchObject({ hand: 'left', score: GENUINE });
  });

  test('keeps samples that were forced in apart, and charges for the further chances', async () => {
    const recogniser = standIn();
    const gallery = await open(await newPlace(), { recogniser });
    for (const hand of range(10)) await gallery.enroll('a', image(hand), { hand: 'left', force: true });
    expect(await gallery.enroll('a', image(7, 1))).toMatchObject({
      samples: 11,
      presentations: 2,
      wellEnrolled: false,
    });
    const compare = vi.spyOn(recogniser, 'compare');
    expect(await scoreOf(gallery, 9)).toBeCloseTo(GENUINE - 10);
    expect(compare.mock.calls.flatMap(([, some]) => some)).toHaveLength(VERIFIED_REFERENCES);
    expect((await gallery.identify(image(9, 1))).candidates).toMatchObject([{ score: expect.closeTo(GENUINE - 10) }]);
  });

  test('fuses anew under another model, and names the hands whose samples disagree', async () => {
    const place = await newPlace();
    const first = await open(place);
    for (const [shot, score] of [60, 90].entries()) await first.enroll('a', image(1, shot, { score }));
    for (const hand of [2, 3]) await first.enroll('b', image(hand), { hand: 'left', force: true });
    const second = await open(place, { recogniser: standIn({ id: 'b2' }) });
    expect(await second.reindex()).toMatchObject({ switched: true, disagreeing: [{ subject: 'b', hand: 'left' }] });
    expect([await scoreOf(second, 1), await whose(second, 2), await whose(second, 3)]).toEqual([90, 'b', 'b']);
  });

  test('leaves nothing of a sample that is erased during a reindex', async () => {
    const place = await newPlace();
    const first = await open(place);
    await first.enroll('a', image(1, 0, { score: 60 }));
    const { sampleId } = await first.enroll('a', image(1, 1));
    const plain = standIn({ id: 'b2' });
    const fuse = async (templates) => (await first.removeSample('a', sampleId), plain.fuse(templates));
    const second = await open(place, { recogniser: { ...plain, fuse } });
    expect((await second.reindex()).switched).toBe(true);
    expect(await scoreOf(second, 1)).toBe(60);
  });
}
