import type { ImageSource, Recogniser } from '../src/engine/types.js';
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

/** Whether two images show one hand, with no gallery. */
export async function compareImages(
  recogniser: Recogniser,
  a: ImageSource,
  b: ImageSource,
  fmr = DEFAULT_FMR,
): Promise<CompareResult> {
  const threshold = thresholdFor(fmr);
  const [first, second] = [(await recogniser.extract(a)).template, (await recogniser.extract(b)).template];
  const [comparison] = await recogniser.compare(first, [second]);
  const { score } = comparison;
  return { match: score >= threshold, score, fmr: comparison.fmr, threshold, quality: [first.quality, second.quality] };
}
