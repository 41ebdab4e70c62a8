import { isDeepStrictEqual } from 'node:util';
import type { NewReference } from '../db/tables/references.js';
import { byHand, type EnrolledSample } from '../db/tables/samples.js';
import { MAX_FRAMES } from '../src/engine/limits.js';
import type { Recogniser, Template } from '../src/engine/types.js';
import { SAME_HAND } from '../verify/hand-score.js';

/**
 * One hand's samples as references: usually one. Samples that match neither the anchor nor what is fused from it,
 * such as one that was forced in, make a further reference, so every sample can still be matched.
 */
async function referencesOf(recogniser: Recogniser, samples: readonly EnrolledSample[]): Promise<NewReference[]> {
  if (samples.length === 0) return [];
  const templatesOf = (some: readonly EnrolledSample[]): Template[] => some.map(({ template }) => template);
  const unlike = async (template: Template, some: readonly EnrolledSample[]): Promise<EnrolledSample[]> => {
    const comparisons = some.length > 0 ? await recogniser.compare(template, templatesOf(some)) : [];
    return some.filter((_, index) => comparisons[index].score < SAME_HAND);
  };
  const fuse = async (some: readonly EnrolledSample[]): Promise<{ anchor: EnrolledSample; template: Template }> => {
    const best = some.toSorted((a, b) => b.template.quality - a.template.quality).slice(0, MAX_FRAMES);
    const template = best.length > 1 ? await recogniser.fuse(templatesOf(best)) : best[0].template;
    const isAnchor = ({ template: { placement, quality } }: EnrolledSample): boolean =>
      quality === template.quality && isDeepStrictEqual(placement, template.placement);
    return { template, anchor: best.find(isAnchor) as EnrolledSample };
  };
  const first = await fuse(samples);
  const others = samples.filter((sample) => sample !== first.anchor);
  const strays = await unlike(first.anchor.template, others);
  const alike = samples.filter((sample) => !strays.includes(sample));
  const { anchor, template } = strays.length > 0 ? await fuse(alike) : first;
  const left = alike.length > 1 ? await unlike(template, strays) : strays;
  const { sampleId, pseudonym, hand } = anchor;
  const reference = { sampleId, pseudonym, hand, template, samples: samples.length - left.length };
  return [reference, ...(await referencesOf(recogniser, left))];
}

export interface Poses {
  /** The most presentations that one reference stands for. Samples of one pose count as one. */
  readonly separate: number;
  /** The samples that lay as an earlier one did. */
  readonly repeated: number;
}

export function posesIn(references: readonly NewReference[]): Poses {
  const repeats = references.map(({ template }) => template.repeatedPoses ?? 0);
  return {
    separate: Math.max(1, ...references.map(({ samples }, index) => samples - repeats[index])),
    repeated: repeats.reduce((sum, count) => sum + count, 0),
  };
}

/** The references of every hand among these samples, which must be all that those hands have. */
export async function referencesOfHands(
  recogniser: Recogniser,
  samples: readonly EnrolledSample[],
): Promise<NewReference[]> {
  return (await Promise.all([...byHand(samples).values()].map((own) => referencesOf(recogniser, own)))).flat();
}
