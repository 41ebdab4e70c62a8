// One protocol over several random splits of the people.
import { mean, sampleStandardDeviation } from 'simple-statistics';
import { trialsByCondition } from './conditions.js';
import { failureToAcquire } from '../failures/refusals.js';
import { ratesOf } from '../statistics/rates.js';
import type { SplitScores } from '../scores/score-set.js';
import { headlineStatistics } from './verification.js';

export interface Split {
  readonly seed: number;
  /** The tested images that the model was fitted on. Null for scores from elsewhere. */
  readonly seenInTraining: number | null;
  readonly figures: Readonly<Record<string, number>>;
}

export interface Spread {
  readonly mean: number;
  /** The sample standard deviation. Splits share people, so it understates the spread between populations. */
  readonly deviation: number;
  readonly values: readonly number[];
}

/** Lists have one entry for each seed. */
export interface Repeats {
  readonly seeds: readonly number[];
  readonly seenInTraining: readonly (number | null)[];
  readonly figures: Readonly<Record<string, Spread>>;
}

export function splitOf({ seed, set }: SplitScores, calibrated: boolean, seenInTraining: number | null): Split {
  const rates = ratesOf(set.trials());
  const figures = Object.fromEntries([
    ['failureToAcquire', failureToAcquire(set).rate],
    ...Object.entries(headlineStatistics(rates, calibrated)).map(([name, statistic]) => [name, statistic(rates)]),
    ...trialsByCondition(set).map(({ condition, trials }) => [`eer ${condition}`, ratesOf(trials).completed().eer()]),
  ]);
  return { seed, seenInTraining, figures };
}

/** A figure that any split lacks is left out. */
export function summariseSplits(splits: readonly Split[]): Repeats {
  const figures = Object.keys(splits[0].figures).flatMap((name): [string, Spread][] => {
    const values = splits.map((split) => split.figures[name]);
    if (!values.every(Number.isFinite)) return [];
    return [[name, { mean: mean(values), deviation: sampleStandardDeviation(values), values }]];
  });
  return {
    seeds: splits.map(({ seed }) => seed),
    seenInTraining: splits.map(({ seenInTraining }) => seenInTraining),
    figures: Object.fromEntries(figures),
  };
}
