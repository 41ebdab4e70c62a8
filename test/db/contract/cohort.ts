import { expect, test, vi } from 'vitest';
import { addUnchecked } from '../../../gallery/experiments.js';
import { COHORT_SIZE } from '../../../verify/cohort.js';
import { fill, open, range } from '../../support/gallery.js';
import { GENUINE, image, standIn } from '../../support/stand-in.js';

const STRANGER = 999;
const SHARED = { reason: 'shared-pattern', advice: expect.stringMatching(/shadows.*glass.*glove/) };

export function cohort(newPlace) {
  /** Twenty subjects, of whom the last few were enrolled with the pattern. */
  async function galleryWith(patterned, pattern, recogniser = standIn()) {
    const gallery = await open(await newPlace(), { recogniser });
    await fill(gallery, range(20 - patterned));
    const items = range(patterned, 20 - patterned).map(async (hand) => ({
      subject: `subject-${hand}`,
      capture: await recogniser.capture(image(hand, 0, { pattern, score: 300 })),
    }));
    await addUnchecked(gallery, await Promise.all(items));
    return gallery;
  }

  test.for([
    [20, 60],
    [20, 200],
    [5, 60],
    [4, 200],
  ])('admits no stranger by a pattern that %i of 20 have, with a score of %i', async ([patterned, pattern]) => {
    const gallery = await galleryWith(patterned, pattern);
    const stranger = image(STRANGER, 0, { pattern });
    expect(await gallery.verify('subject-19', stranger)).toMatchObject({ match: false, ...SHARED });
    const found = await gallery.identify(stranger);
    expect(found).toMatchObject({ match: null, ambiguous: false, ...SHARED });
    expect(found.candidates[0].score).toBeLessThan(found.threshold);
    const refusal = { reason: SHARED.reason, message: SHARED.advice };
    await expect(gallery.enroll('newcomer', stranger)).rejects.toMatchObject(refusal);
    await expect(gallery.enroll('subject-19', stranger)).rejects.toMatchObject(refusal);
    const { entries } = await gallery.audit({ after: 20 });
    expect(entries.map(({ detail }) => detail)).toEqual(Array(4).fill(SHARED.reason));
  });

  test.for([2, 3])('verifies no stranger by a pattern that only %i have', async (patterned) => {
    const gallery = await galleryWith(patterned, 80);
    const stranger = image(STRANGER, 0, { pattern: 80 });
    expect(await gallery.verify('subject-19', stranger)).toMatchObject({ match: false, ...SHARED });
    expect((await gallery.identify(stranger)).match).toBe(null);
  });

  test('admits an owner who stands out from the pattern, at a lower score, and one without it at the full score', async () => {
    const gallery = await galleryWith(10, 60);
    const owner = image(19, 1, { pattern: 60, score: 300 });
    const { match, score } = await gallery.verify('subject-19', owner);
    expect(match).toBe(true);
    expect(score).toBeLessThan(300);
    const { candidates, ...found } = await gallery.identify(owner);
    expect([found.match, candidates[0].score]).toEqual(['subject-19', score]);
    expect(await gallery.verify('subject-19', image(19, 1))).toMatchObject({ match: true, score: GENUINE });
    await expect(gallery.enroll('newcomer', owner)).rejects.toMatchObject({ reason: 'duplicate' });
  });

  test('keeps one hand under two names ambiguous, and verifies it as either', async () => {
    const gallery = await galleryWith(0);
    await gallery.enroll('again', image(1, 1), { force: true });
    expect(await gallery.identify(image(1, 2))).toMatchObject({ match: null, ambiguous: true });
    for (const name of ['subject-1', 'again']) expect((await gallery.verify(name, image(1, 2))).match).toBe(true);
    await expect(gallery.enroll('thrice', image(1, 2))).rejects.toMatchObject({ reason: 'duplicate' });
  });

  test('is spent only on a hand that would pass, and in full only on a doubtful one', async () => {
    const recogniser = standIn();
    const compare = vi.spyOn(recogniser, 'compare');
    const gallery = await galleryWith(0, 0, recogniser);
    const comparisons = async (score) => {
      compare.mockClear();
      await gallery.verify('subject-1', image(1, 1, { score }));
      return compare.mock.calls.flatMap(([, references]) => references).length;
    };
    expect(await comparisons(49)).toBe(1);
    expect(await comparisons(60)).toBeGreaterThan(COHORT_SIZE);
    expect(await comparisons(GENUINE)).toBeLessThan(COHORT_SIZE / 2);
  });

  test('keeps nothing of an erased subject', async () => {
    const gallery = await galleryWith(3, 60);
    const owner = image(19, 1, { pattern: 60 });
    expect((await gallery.verify('subject-19', owner)).score).toBeLessThan(GENUINE);
    for (const name of ['subject-17', 'subject-18']) await gallery.remove(name);
    expect((await gallery.verify('subject-19', owner)).score).toBe(GENUINE);
  });
}
