import type { Reference } from '../db/tables/references.js';
import type { ModelInUse, Vault } from '../db/vault.js';
import type { Comparison, Recogniser, Template } from '../src/engine/types.js';
import { fmrOfScore, scoreOfFmr } from '../src/match/score.js';
import { thresholdOf } from './verdict.js';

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
  // A comparison that gave no number counts as no agreement, so that it cannot upset a sort or a joint score.
  return comparisons.map((comparison, index) => ({
    reference: references[index],
    comparison: Number.isFinite(comparison.score) ? comparison : { ...comparison, score: 0, fmr: 1 },
  }));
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

/** Two captures are taken for one hand from the score at which they would verify. */
export const SAME_HAND = thresholdOf({});

/** The threshold of a search among so many hands, at the default rates. */
export const searchThreshold = (hands: number): number => thresholdOf({ searched: hands });
