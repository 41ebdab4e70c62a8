import type { Reference } from '../db/tables/references.js';
import type { ModelInUse, Vault } from '../db/vault.js';
import type { Comparison, Recogniser, Template } from '../src/engine/types.js';
import { DEFAULT_FMR, DEFAULT_FPIR, fmrOfScore, scoreOfFmr } from '../src/match/score.js';

/** What every decision works with. */
export interface DecisionContext {
  readonly vault: Vault;
  readonly recogniser: Recogniser;
  readonly model: ModelInUse;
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

/**
 * The score of several references together: that of the harmonic mean of their false match rates. An impostor who
 * gets lucky with one pays 10·log10(references) for the chances, and a hand that agrees with all pays nothing. At
 * small rates this holds the nominal rate however alike they are. References that were not compared add nothing.
 */
export function jointScore(scores: readonly number[], references = scores.length): { score: number; fmr: number } {
  const best = Math.max(...scores);
  const agreeing = scores.reduce((sum, score) => sum + fmrOfScore(best - score), 0);
  const score = Math.max(0, best - scoreOfFmr(agreeing / references));
  return { score, fmr: fmrOfScore(score) };
}

/** The score at which an impostor, with `chances` tries, gets through at most at this rate. */
export function thresholdFor(rate: number, chances = 1): number {
  return scoreOfFmr(rate / Math.max(1, chances));
}

/** Two captures are taken for one hand from the score at which they would verify. */
export const SAME_HAND = thresholdFor(DEFAULT_FMR);

/**
 * In a small gallery `fpir` alone would accept look-alikes that a verification rejects, so the threshold of one, at
 * `fmr`, is the floor. Unless `fmr` is given, an `fpir` looser than the default lowers that floor in proportion.
 */
export function searchThreshold(hands: number, fpir = DEFAULT_FPIR, fmr?: number): number {
  return Math.max(thresholdFor(fpir, hands), thresholdFor(fmr ?? DEFAULT_FMR * Math.max(1, fpir / DEFAULT_FPIR)));
}
