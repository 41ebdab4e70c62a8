// The figures of 1:1 comparison.
import { DEFAULT_FMR, scoreOfFmr } from '../../src/match/score.js';
import { errorInterval, estimate, type Interval, RULE_OF_THREE, type Statistic } from './bootstrap.js';
import type { ErrorRates } from './rates.js';
import type { Trials } from './trials.js';

export const REPORTED_FMRS = [1e-2, 1e-3, 1e-4, 1e-5];

/** Five steps a decade from 1 to 1e-7, rounded so that the decades are exact. */
const FMR_GRID = Array.from({ length: 36 }, (_, step) => Number((10 ** (-step / 5)).toPrecision(3)));

export interface FnmrAtFmr {
  readonly fmr: number;
  readonly fnmr: number;
  readonly interval: Interval | null;
}

/** What happens at the threshold that promises one false match rate. */
export interface PromisedPoint {
  readonly promisedFmr: number;
  readonly threshold: number;
  readonly falseMatches: number;
  readonly misses: number;
  readonly fmr: number;
  readonly fnmr: number;
  readonly intervals: { readonly fmr: Interval | null; readonly fnmr: Interval | null };
}

export interface Verification {
  readonly auc: number;
  readonly eer: number;
  readonly eerThreshold: number;
  readonly intervals: { readonly auc: Interval | null; readonly eer: Interval | null };
  readonly pairs: { readonly genuine: number; readonly impostor: number };
  /** Only the rates that the number of impostor pairs supports. */
  readonly fnmrAtFmr: readonly FnmrAtFmr[];
}

/** Whether there are trials enough to expect a few errors at this rate. */
export const supports = (trials: number, rate: number): boolean => trials * rate >= RULE_OF_THREE - 1e-9;

export interface VerificationAnalysis {
  readonly figures: Verification;
  /** FNMR along the DET curve, for its confidence band. */
  readonly band: readonly FnmrAtFmr[];
  /** Empty unless the scores are calibrated. */
  readonly promises: readonly PromisedPoint[];
  readonly atDefaultThreshold: PromisedPoint | null;
}

export function analyseVerification(
  trials: Trials,
  rates: ErrorRates,
  { seed, calibrated }: { seed: number; calibrated: boolean },
): VerificationAnalysis {
  const pairs = { genuine: rates.genuine.total, impostor: rates.impostor.total };
  const supported = FMR_GRID.filter((fmr) => pairs.genuine > 0 && supports(pairs.impostor, fmr));
  const promised = calibrated ? FMR_GRID.filter((fmr) => fmr < 1) : [];
  const statistics: Record<string, Statistic> = { aucLoss: (drawn) => 1 - drawn.auc(), eer: (drawn) => drawn.eer() };
  for (const fmr of supported) statistics[`fnmr within ${fmr}`] = (drawn) => drawn.fnmrAt(fmr);
  for (const fmr of promised) {
    statistics[`fmr at ${fmr}`] = (drawn) => drawn.at(scoreOfFmr(fmr)).fmr;
    statistics[`fnmr at ${fmr}`] = (drawn) => drawn.at(scoreOfFmr(fmr)).fnmr;
  }
  const estimates = estimate(trials, rates, statistics, seed);
  const ofGenuine = (name: string): Interval | null => errorInterval(estimates[name], pairs.genuine);

  const band = supported.map((fmr) => ({ fmr, fnmr: rates.fnmrAt(fmr), interval: ofGenuine(`fnmr within ${fmr}`) }));
  const promises = promised.map((promisedFmr) => {
    const point = rates.at(scoreOfFmr(promisedFmr));
    const intervals = {
      fmr: errorInterval(estimates[`fmr at ${promisedFmr}`], pairs.impostor),
      fnmr: ofGenuine(`fnmr at ${promisedFmr}`),
    };
    const counts = { falseMatches: rates.falseMatches(point.threshold), misses: rates.misses(point.threshold) };
    return { promisedFmr, ...point, ...counts, intervals };
  });
  const aucLoss = ofGenuine('aucLoss');
  const eer = rates.eer();
  return {
    figures: {
      auc: rates.auc(),
      eer,
      eerThreshold: Number.isNaN(eer) ? NaN : rates.equalErrorPoint().threshold,
      intervals: { auc: aucLoss && [1 - aucLoss[1], 1 - aucLoss[0]], eer: ofGenuine('eer') },
      pairs,
      fnmrAtFmr: band.filter(({ fmr }) => REPORTED_FMRS.includes(fmr)),
    },
    band,
    promises,
    atDefaultThreshold: promises.find(({ promisedFmr }) => promisedFmr === DEFAULT_FMR) ?? null,
  };
}
