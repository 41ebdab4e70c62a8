// The figures of 1:1 comparison. FMR, FNMR, EER and AUC are over completed comparisons; FAR and FRR count refusals.
import { DEFAULT_FMR, scoreOfFmr } from '../../../src/match/score.js';
import { estimate, type Resampled, type Statistic } from '../statistics/bootstrap.js';
import {
  errorInterval,
  type Estimated,
  type Interval,
  type RateAt,
  RULE_OF_THREE,
  successInterval,
} from '../statistics/intervals.js';
import type { ErrorRates, Trials } from '../statistics/rates.js';

export const REPORTED_FMRS = [1e-2, 1e-3, 1e-4, 1e-5];

/** Five steps per decade from 1 to 1e-7, rounded so that the decades are exact. */
const FMR_GRID = Array.from({ length: 36 }, (_, step) => Number((10 ** (-step / 5)).toPrecision(3)));

export interface PairCounts {
  readonly genuine: number;
  readonly impostor: number;
}

/** What happens at the threshold of one nominal false match rate. */
export interface NominalPoint extends Estimated<'fmr' | 'fnmr' | 'far' | 'frr'> {
  /** The nominal FMR. */
  readonly promisedFmr: number;
  readonly threshold: number;
  readonly falseMatches: number;
  readonly falseNonMatches: number;
  /** False rejections: the false non-matches, and the genuine pairs with a refused capture. */
  readonly misses: number;
}

export interface Verification extends Estimated<'auc' | 'eer'> {
  readonly eerThreshold: number;
  /** All pairs, and those of them that have a score. */
  readonly pairs: PairCounts;
  readonly comparedPairs: PairCounts;
  /** Only the rates that the number of impostor pairs supports. */
  readonly fnmrAtFmr: readonly RateAt<'fmr', 'fnmr'>[];
  /** Over all pairs, a refusal being a rejection. `eer` is where FAR and FRR are nearest; they are at `eerThreshold`. */
  readonly withRefusals: Estimated<'eer' | 'far' | 'frr'> & { readonly frrAtFar: readonly RateAt<'far', 'frr'>[] };
}

/** Whether there are trials enough to expect a few errors at this rate. */
export const supports = (trials: number, rate: number): boolean => trials * rate >= RULE_OF_THREE - 1e-9;

const supported = ({ genuine, impostor }: ErrorRates, rates: readonly number[]): number[] =>
  rates.filter((rate) => genuine.total > 0 && supports(impostor.total, rate));

const countsOf = ({ genuine, impostor }: ErrorRates): PairCounts => ({
  genuine: genuine.total,
  impostor: impostor.total,
});

const fnmrAtFmr = (fmr: number): [string, Statistic] => [`fnmrAtFmr ${fmr}`, (drawn) => drawn.completed().fnmrAt(fmr)];

/** Without a threshold, which is NaN, there are no rates either. */
function atThreshold(name: string, threshold: number): Record<string, Statistic> {
  const at = (rates: ErrorRates, kind: 'fmr' | 'fnmr'): number =>
    Number.isNaN(threshold) ? NaN : rates.at(threshold)[kind];
  return {
    [`fmr${name}`]: (drawn) => at(drawn.completed(), 'fmr'),
    [`fnmr${name}`]: (drawn) => at(drawn.completed(), 'fnmr'),
    [`far${name}`]: (drawn) => at(drawn, 'fmr'),
    [`frr${name}`]: (drawn) => at(drawn, 'fnmr'),
  };
}

/** The figures in which systems and splits are compared, under the names that metrics.json gives them there. */
export function headlineStatistics(rates: ErrorRates, calibrated: boolean): Record<string, Statistic> {
  const frrAtFar = (far: number): [string, Statistic] => [`frrAtFar ${far}`, (drawn) => drawn.fnmrAt(far)];
  return {
    eer: (drawn) => drawn.completed().eer(),
    auc: (drawn) => drawn.completed().auc(),
    ...Object.fromEntries(supported(rates.completed(), REPORTED_FMRS).map(fnmrAtFmr)),
    eerWithRefusals: (drawn) => drawn.eer(),
    ...Object.fromEntries(supported(rates, REPORTED_FMRS).map(frrAtFar)),
    ...(calibrated && atThreshold('AtDefaultThreshold', scoreOfFmr(DEFAULT_FMR))),
  };
}

/** How many pairs the statistic of this name rests on. */
export function trialsOfFigure(name: string, found: Pick<Verification, 'pairs' | 'comparedPairs'>): number {
  const counts = /^(far|frr|eerWithRefusals)/.test(name) ? found.pairs : found.comparedPairs;
  return /^(fmr|far)/.test(name) ? counts.impostor : counts.genuine;
}

export interface VerificationAnalysis {
  readonly figures: Verification;
  /** FNMR along the DET curve, for its confidence band. */
  readonly band: Verification['fnmrAtFmr'];
  /** Empty unless the scores are calibrated. */
  readonly nominalPoints: readonly NominalPoint[];
  readonly headlines: Readonly<Record<string, Resampled>>;
}

export function analyseVerification(
  trials: Trials,
  rates: ErrorRates,
  { seed, calibrated }: { seed: number; calibrated: boolean },
): VerificationAnalysis {
  const completed = rates.completed();
  const [pairs, comparedPairs] = [rates, completed].map(countsOf);
  const eerThreshold = Number.isNaN(completed.eer()) ? NaN : completed.equalErrorPoint().threshold;
  const alongCurve = supported(completed, FMR_GRID);
  const nominal = calibrated ? FMR_GRID.filter((fmr) => fmr < 1) : [];
  const headlines = headlineStatistics(rates, calibrated);
  const statistics: Record<string, Statistic> = Object.assign(
    Object.fromEntries(alongCurve.map(fnmrAtFmr)),
    headlines,
    atThreshold(' equal', eerThreshold),
    ...nominal.map((fmr) => atThreshold(` ${fmr}`, scoreOfFmr(fmr))),
  );
  const estimates = estimate(trials, rates, statistics, seed);
  const intervalOf = (name: string): Interval | null =>
    errorInterval(estimates[name], trialsOfFigure(name, { pairs, comparedPairs }));

  const band = alongCurve.map((fmr) => ({
    fmr,
    fnmr: completed.fnmrAt(fmr),
    interval: intervalOf(`fnmrAtFmr ${fmr}`),
  }));
  const nominalPoints = nominal.map((promisedFmr): NominalPoint => {
    const threshold = scoreOfFmr(promisedFmr);
    const [fmr, fnmr, far, frr] = ['fmr', 'fnmr', 'far', 'frr'].map((rate) => intervalOf(`${rate} ${promisedFmr}`));
    return {
      promisedFmr,
      ...completed.at(threshold),
      falseMatches: completed.falseMatches(threshold),
      falseNonMatches: completed.falseNonMatches(threshold),
      misses: rates.falseNonMatches(threshold),
      far: rates.at(threshold).fmr,
      frr: rates.at(threshold).fnmr,
      intervals: { fmr, fnmr, far, frr },
    };
  });
  const withRefusals = {
    eer: estimates.eerWithRefusals.value,
    far: estimates['far equal'].value,
    frr: estimates['frr equal'].value,
    intervals: { eer: intervalOf('eerWithRefusals'), far: intervalOf('far equal'), frr: intervalOf('frr equal') },
    frrAtFar: supported(rates, REPORTED_FMRS).map((far) => ({
      far,
      frr: rates.fnmrAt(far),
      interval: intervalOf(`frrAtFar ${far}`),
    })),
  };
  const { auc, eer } = estimates;
  return {
    figures: {
      auc: auc.value,
      eer: eer.value,
      eerThreshold,
      intervals: { auc: successInterval(auc, comparedPairs.genuine), eer: intervalOf('eer') },
      pairs,
      comparedPairs,
      fnmrAtFmr: band.filter(({ fmr }) => REPORTED_FMRS.includes(fmr)),
      withRefusals,
    },
    band,
    nominalPoints,
    headlines: Object.fromEntries(Object.keys(headlines).map((name) => [name, estimates[name]])),
  };
}
