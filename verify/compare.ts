import type { ImageSource, Recogniser, Template } from '../src/engine/types.js';
import { DEFAULT_FMR } from '../src/match/score.js';
import { thresholdFor } from './hand-score.js';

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
  threshold: number,
): Promise<Omit<CompareResult, 'quality'>> {
  const [{ score, fmr }] = await recogniser.compare(a, [b]);
  return { match: score >= threshold, score, fmr, threshold };
}

/** Whether two images show one hand, with no gallery. */
export async function compareImages(
  recogniser: Recogniser,
  a: ImageSource,
  b: ImageSource,
  fmr = DEFAULT_FMR,
): Promise<CompareResult> {
  const threshold = thresholdFor(fmr);
  const [first, second] = [(await recogniser.extract(a)).template, (await recogniser.extract(b)).template];
  return {
    ...(await compareTemplates(recogniser, first, second, threshold)),
    quality: [first.quality, second.quality],
  };
}
