/** The best figures that a model has reached, and the nominal rate. Counts are out of the whole set: a scene has 40 genuine pairs. */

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
  'no cohort: false matches at 50': atMost(0),
  'observed over nominal FMR at 20': atMost(1),
});

const patterned = (falseRejections: number): Record<string, Target> => ({
  ...decisions(falseRejections),
  'no cohort: false matches at 50': atMost(0),
  'impostors who match one of three, %': atMost(0),
});

/** False rejections at the default threshold and at 80. */
interface Rejections {
  readonly at50: number;
  readonly at80: number;
}

function protocol(single: Rejections, fused: Rejections, burst: Rejections): Record<string, Target> {
  const groupings = { '': single, '4 samples, 1 frame: ': fused, '4 samples, 3 frames: ': burst };
  const bounds = Object.entries(groupings).flatMap(([prefix, { at50, at80 }]) =>
    Object.entries({ ...decisions(at50), 'false rejections at 80': atMost(at80), ...UNDER_NOMINAL }).map(
      ([name, target]) => [prefix + name, target],
    ),
  );
  return { 'images refused': atMost(0), ...Object.fromEntries(bounds) };
}

/** In per cent. */
const embedding = (figures: { fnmr: number; recall: number }): Record<string, Target> => ({
  'embedding: FNMR at FMR 1e-3, %': atMost(figures.fnmr),
  'projected recall among 100,000, %': { least: figures.recall },
});

const MATCHED = oneOf('match');
const REFUSED_FRAME = oneOf('blurred', 'partly-out-of-view', 'too-small');

export const TARGETS: Record<string, Record<string, Target> | undefined> = {
  'no-hand': { 'images not refused as no-hand': atMost(0) },
  unusable: { 'images accepted': atMost(0) },
  broken: { 'images accepted': atMost(0) },
  'wild/noir': { 'images accepted': { least: 28 } },
  'wild/kinect': { 'images accepted': { least: 4 } },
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
  border: scene(0),
  light: scene(0),
  textured: { ...scene(1), 'images refused': atMost(0) },
  cluttered: scene(0),
  'equalised-crop': scene(0),
  flicker: scene(0),
  guided: scene(0),
  'dirty-glass': scene(0),
  'same-ink': scene(0),
  'new-ink': scene(0),
  glare: scene(0),
  sleeves: scene(0),
  rolled: scene(0),
  gloves: { 'images refused, %': { least: 100 } },
  'red-light': { ...decisions(15), 'images refused': atMost(0) },
  blind: patterned(2),
  mesh: patterned(2),
  'knitted-gloves': { ...patterned(40), 'images refused, %': { least: 100 } },
  'wild/fists': { 'images refused': atMost(0), 'false matches at 50': atMost(0), ...UNDER_NOMINAL },
  'close-up': protocol({ at50: 0, at80: 0 }, { at50: 0, at80: 0 }, { at50: 0, at80: 0 }),
  'cross-session': {
    ...protocol({ at50: 0, at80: 3 }, { at50: 0, at80: 1 }, { at50: 0, at80: 0 }),
    ...embedding({ fnmr: 0.11, recall: 99.85 }),
  },
  'poor-capture': {
    ...protocol({ at50: 0, at80: 11 }, { at50: 0, at80: 1 }, { at50: 0, at80: 0 }),
    ...embedding({ fnmr: 0.33, recall: 99.9 }),
  },
  'free-pose': {
    ...protocol({ at50: 0, at80: 3 }, { at50: 0, at80: 0 }, { at50: 0, at80: 0 }),
    ...embedding({ fnmr: 0.33, recall: 99.9 }),
  },
};
