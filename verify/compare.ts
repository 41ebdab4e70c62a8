import { z } from 'zod';
import { checked, rate } from '../src/util/arguments.js';
import { openedRecogniser } from './inputs.js';
import type { ExtractOptions, Presentation, Recogniser, Template } from '../src/engine/types.js';
import { passes, type Policy, thresholdOf } from './verdict.js';

export interface CompareResult {
  readonly match: boolean;
  readonly score: number;
  readonly fmr: number;
  /** The score that a match needs. */
  readonly threshold: number;
  /** Of each image, in order. */
  readonly quality: readonly [number, number];
}

export async function compareTemplates(
  recogniser: Recogniser,
  a: Template,
  b: Template,
  policy: Pick<Policy, 'fmr'>,
): Promise<Omit<CompareResult, 'quality'>> {
  const [{ score, fmr }] = await recogniser.compare(a, [b]);
  const threshold = thresholdOf(policy);
  return { match: passes(score, threshold), score, fmr, threshold };
}

export interface CompareOptions extends ExtractOptions {
  /** The false match rate to accept at. */
  readonly fmr?: number;
}

const compareOptions = z.strictObject({ fmr: rate.optional(), roi: z.boolean().optional() });

/** Whether two images show one hand, with no gallery. */
export async function compareImages(
  recogniser: Recogniser,
  a: Presentation,
  b: Presentation,
  options: CompareOptions = {},
): Promise<CompareResult> {
  checked('The recogniser', openedRecogniser, recogniser);
  const { fmr, roi } = checked('The options of compareImages', compareOptions, options);
  const [first, second] = [await recogniser.extract(a, { roi }), await recogniser.extract(b, { roi })];
  return {
    ...(await compareTemplates(recogniser, first.template, second.template, { fmr })),
    quality: [first.template.quality, second.template.quality],
  };
}
