import type { Reference } from '../db/tables/references.js';
import type { Vault } from '../db/vault.js';
import type { Comparison, Recogniser, Template } from '../src/engine/types.js';
import { InputError } from '../src/util/errors.js';
import { fmrOfScore, scoreOfFmr } from '../src/match/score.js';

/** What every decision works with. */
export interface DecisionContext {
  readonly vault: Vault;
  readonly recogniser: Recogniser;
}

export interface Compared {
  readonly reference: Reference;
  readonly comparison: Comparison;
}

export async function compareWith(
  recogniser: Recogniser,
  probe: Template,
  references: readonly Reference[],
): Promise<Compared[]> {
  if (references.length === 0) return [];
  const comparisons = await recogniser.compare(
    probe,
    references.map(({ template }) => template),
  );
  return references.map((reference, index) => ({ reference, comparison: comparisons[index] }));
}

export function bestOf(compared: readonly Compared[]): Compared {
  return compared.reduce((best, next) => (next.comparison.score > best.comparison.score ? next : best));
}

/**
 * The score of several samples together: that of the harmonic mean of their false match rates. An impostor who gets
 * lucky with one sample pays 10·log10(samples) for the chances, and a hand that agrees with all pays nothing. At small
 * rates this keeps the promise however alike the samples are. Samples that were not compared add nothing.
 */
export function scoreOfSamples(
  compared: readonly { comparison: Pick<Comparison, 'score'> }[],
  samples = compared.length,
): { score: number; fmr: number } {
  const scores = compared.map(({ comparison }) => comparison.score);
  const best = Math.max(...scores);
  const agreeing = scores.reduce((sum, score) => sum + fmrOfScore(best - score), 0);
  const score = Math.max(0, best - scoreOfFmr(agreeing / samples));
  return { score, fmr: fmrOfScore(score) };
}

/** The score at which a stranger, with `chances` tries, gets through at most at this rate. */
export function thresholdFor(rate: number, chances = 1): number {
  if (!(rate > 0 && rate < 1)) throw new InputError(`An error rate lies between 0 and 1, which ${rate} does not.`);
  return scoreOfFmr(rate / Math.max(1, chances));
}
