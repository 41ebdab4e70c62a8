// The figures of 1:N search.
import { DEFAULT_FPIR } from '../../../src/match/score.js';
import { estimate, type Statistic } from '../statistics/bootstrap.js';
import { complement, errorInterval, type Estimated, type Interval, type RateAt } from '../statistics/intervals.js';
import { type Point, tradeOff } from '../statistics/curves.js';
import { ratesOf, type Trials } from '../statistics/rates.js';
import type { SearchOutcome, SearchPlan } from './searches.js';
import { supports } from './verification.js';

export const REPORTED_FPIRS = [1e-1, 1e-2, 1e-3];

const MAX_RANK = 20;

export interface Identification extends Estimated<'rank1'> {
  /** `index`: through a real gallery. `exhaustive`: from the scores of all pairs. */
  readonly search: 'index' | 'exhaustive';
  readonly gallery: { readonly hands: number; readonly images: number };
  readonly searches: { readonly mated: number; readonly nonMated: number };
  /** The share of mated searches whose hand came within rank 1, 2, … */
  readonly cmc: readonly number[];
  readonly fnirAtFpir: readonly RateAt<'fpir', 'fnir'>[];
  /** The share of mated searches in which the index passed the right hand on to the matcher. */
  readonly shortlistRecall: number | null;
  /** The gallery's own decisions; null without a gallery. */
  readonly atDefaultThreshold: {
    /** The nominal FPIR. */
    readonly promisedFpir: number;
    readonly falsePositives: number;
    /** False negatives, refused probes among them. */
    readonly misses: number;
    readonly fpir: number;
    readonly fnir: number;
  } | null;
  /** [FPIR, FNIR] */
  readonly curve: readonly Point[];
}

export function analyseSearches(plan: SearchPlan, outcomes: readonly SearchOutcome[], seed: number): Identification {
  // A mated search fails at every threshold unless its hand comes first, just as a refused pair does.
  const trials: Trials = (visit) => {
    for (const { person, mate, nonMatedScore } of outcomes) {
      if (mate) visit(mate.rank === 1 ? mate.score : NaN, true, person, person);
      visit(nonMatedScore, false, person, person);
    }
  };
  const rates = ratesOf(trials);
  const mated = outcomes.filter((outcome) => outcome.mate !== null);
  const supported = REPORTED_FPIRS.filter((fpir) => mated.length > 0 && supports(outcomes.length, fpir));
  const statistics = [1, ...supported].map((fpir): [string, Statistic] => [`${fpir}`, (drawn) => drawn.fnmrAt(fpir)]);
  const fnirs = estimate(trials, rates, Object.fromEntries(statistics), seed);
  const intervalAt = (fpir: number): Interval | null => errorInterval(fnirs[fpir], mated.length);

  const hands = plan.hands.size;
  const shareOfMated = (test: (outcome: SearchOutcome) => unknown): number => mated.filter(test).length / mated.length;
  const cmc = Array.from({ length: Math.min(hands, MAX_RANK) }, (_, at) =>
    shareOfMated(({ mate }) => mate && mate.rank <= at + 1),
  );
  const isReal = outcomes.every((outcome) => outcome.decided);
  const falsePositives = outcomes.filter(({ decided }) => decided?.falsePositive).length;
  const misses = mated.filter(({ decided }) => !decided?.named).length;
  const decisions = { falsePositives, misses, fpir: falsePositives / outcomes.length, fnir: misses / mated.length };
  return {
    search: isReal ? 'index' : 'exhaustive',
    gallery: { hands, images: plan.enrolled.length },
    searches: { mated: mated.length, nonMated: outcomes.length },
    rank1: cmc[0],
    intervals: { rank1: complement(intervalAt(1)) },
    cmc,
    fnirAtFpir: supported.map((fpir) => ({ fpir, fnir: fnirs[fpir].value, interval: intervalAt(fpir) })),
    shortlistRecall: isReal ? shareOfMated(({ decided }) => decided?.shortlisted) : null,
    atDefaultThreshold: isReal ? { promisedFpir: DEFAULT_FPIR, ...decisions } : null,
    curve: tradeOff(rates),
  };
}
