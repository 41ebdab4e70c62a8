import type { Reference } from '../db/references.js';
import type { Vault } from '../db/vault.js';
import type { Comparison, Recogniser, Template } from '../src/engine/types.js';
import { InputError } from '../src/errors.js';
import { fmrOfScore, scoreOfFmr } from '../src/match/score.js';

/** What every decision works with. */
export interface Matcher {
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
 * The score of the best of several samples. An impostor has that many chances, so by the union bound the false
 * match rate is at most that many times the best comparison's: 10·log10(samples) comes off its score.
 */
export function scoreOfBest(best: Pick<Comparison, 'score'>, samples: number): { score: number; fmr: number } {
  const score = Math.max(0, best.score - 10 * Math.log10(samples));
  return { score, fmr: fmrOfScore(score) };
}

/** The score at which a stranger, with `chances` tries, gets through at most at this rate. */
export function thresholdFor(rate: number, chances = 1): number {
  if (!(rate > 0 && rate < 1)) throw new InputError(`An error rate lies between 0 and 1, which ${rate} does not.`);
  return scoreOfFmr(rate / Math.max(1, chances));
}
