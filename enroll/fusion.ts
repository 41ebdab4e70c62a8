import type { NewReference } from '../db/tables/references.js';
import { byHand, type EnrolledSample } from '../db/tables/samples.js';
import { MAX_FRAMES } from '../src/engine/limits.js';
import type { Recogniser, Template } from '../src/engine/types.js';
import { SAME_HAND } from '../verify/hand-score.js';

export interface Fused<Sample> {
  /** The sample in whose frame the template lies. */
  readonly clearest: Sample;
  readonly template: Template;
  /** How many samples the template stands for. */
  readonly samples: number;
}

/**
 * One hand's samples as references: usually one. Samples that match neither the clearest nor what is fused from it,
 * such as one that was forced in, make a further reference, so every sample can still be matched.
 */
export async function referencesOf<Sample extends { template: Template }>(
  recogniser: Recogniser,
  samples: readonly Sample[],
): Promise<Fused<Sample>[]> {
  if (samples.length === 0) return [];
  const templatesOf = (some: readonly Sample[]): Template[] => some.map(({ template }) => template);
  const unlike = async (template: Template, some: readonly Sample[]): Promise<Sample[]> => {
    const comparisons = some.length > 0 ? await recogniser.compare(template, templatesOf(some)) : [];
    return some.filter((_, index) => comparisons[index].score < SAME_HAND);
  };
  const [clearest, ...others] = samples.toSorted((a, b) => b.template.quality - a.template.quality);
  const strays = await unlike(clearest.template, others);
  const alike = [clearest, ...others.filter((sample) => !strays.includes(sample))];
  const template =
    alike.length > 1 ? await recogniser.fuse(templatesOf(alike.slice(0, MAX_FRAMES))) : clearest.template;
  const left = alike.length > 1 ? await unlike(template, strays) : strays;
  return [{ clearest, template, samples: samples.length - left.length }, ...(await referencesOf(recogniser, left))];
}

/** The references of every hand among these samples, which must be all that those hands have. */
export async function referencesOfHands(
  recogniser: Recogniser,
  samples: readonly EnrolledSample[],
): Promise<NewReference[]> {
  const hands = await Promise.all([...byHand(samples).values()].map((own) => referencesOf(recogniser, own)));
  return hands
    .flat()
    .map(({ clearest: { sampleId, pseudonym, hand }, ...fused }) => ({ sampleId, pseudonym, hand, ...fused }));
}
