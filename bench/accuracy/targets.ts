/** What each shared set is expected to reach. Counts are out of the whole set: a scene has 40 genuine pairs. */

/** A bound on a number, or the outcomes that an image may have. */
export type Target = { readonly most: number } | { readonly least: number } | { readonly oneOf: readonly string[] };

const atMost = (most: number): Target => ({ most });
const oneOf = (...outcomes: string[]): Target => ({ oneOf: outcomes });

const decisions = (falseRejections: number): Record<string, Target> => ({
  'false matches at 50': atMost(0),
  'false rejections at 50': atMost(falseRejections),
});

const UNDER_NOMINAL = {
  'observed over nominal FMR at 20': atMost(0.9),
  'observed over nominal FMR at 30': atMost(0.9),
};

/** A scene has 760 impostor pairs, too few to count those that reach a score of 30. */
const scene = (falseRejections: number): Record<string, Target> => ({
  ...decisions(falseRejections),
  'observed over nominal FMR at 20': atMost(1),
});

const protocol = (falseRejections: number): Record<string, Target> => ({
  'images refused, %': atMost(0.5),
  ...decisions(falseRejections),
  ...UNDER_NOMINAL,
  'fused references that score 10 under their best sample, %': atMost(1),
});

const MATCHED = oneOf('match');
const REFUSED_FRAME = oneOf('blurred', 'partly-out-of-view', 'too-small');

export const TARGETS: Record<string, Record<string, Target> | undefined> = {
  'no-hand': { 'images not refused as no-hand': atMost(0) },
  unusable: { 'images accepted': atMost(0) },
  broken: { 'images accepted': atMost(0) },
  odd: { 'beside-a-sheet-of-paper.jpg': MATCHED, 'two-hands.jpg': oneOf('several-hands') },
  bursts: {
    'p002 as a burst': MATCHED,
    'swap as a burst': oneOf('different-hands'),
    '2-half.jpg': REFUSED_FRAME,
    '3-smeared.jpg': REFUSED_FRAME,
  },
  formats: { 'images that do not match': atMost(0) },
  'more-formats': { 'images that do not match': atMost(0) },
  spoiled: { 'bursts and enrolments that fail': atMost(0), 'halves that are accepted and do not match': atMost(0) },
  border: scene(1),
  light: scene(1),
  textured: scene(3),
  cluttered: scene(3),
  'equalised-crop': scene(3),
  flicker: scene(4),
  guided: scene(2),
  'dirty-glass': scene(3),
  'same-ink': scene(6),
  'new-ink': scene(6),
  glare: scene(1),
  sleeves: scene(1),
  gloves: { 'images refused, %': { least: 100 } },
  'wild/fists': { 'images refused': atMost(1), 'false matches at 50': atMost(0), ...UNDER_NOMINAL },
  'close-up': protocol(3),
  'cross-session': {
    ...protocol(1),
    // 2.5% of 912 pairs.
    'false rejections at 80': atMost(22),
    'projected recall among 10,000, %': { least: 99.5 },
    'projected recall among 100,000, %': { least: 99 },
  },
  'poor-capture': {
    // 0.6% and 7% of 912 pairs.
    ...protocol(5),
    'false rejections at 80': atMost(63),
    '4 samples, 1 frame: false matches at 50': atMost(0),
    '4 samples, 1 frame: false rejections at 50': atMost(1),
    '4 samples, 3 frames: false matches at 50': atMost(0),
    // 2% of 76 bursts.
    '4 samples, 3 frames: false rejections at 80': atMost(1),
    'embedding: FNMR at FMR 1e-3, %': atMost(2.5),
    'projected recall among 10,000, %': { least: 98 },
  },
  'free-pose': protocol(2),
};
