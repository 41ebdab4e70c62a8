/** The error rates of a model before and after it was adapted, and whether the change is more than chance. */
import { sum } from 'simple-statistics';
import { DEFAULT_FMR, scoreOfFmr } from '../../../src/match/score.js';
import { distinct } from '../../datasets/labels.js';
import { difference, estimate, type Resampled } from '../../evaluation/statistics/bootstrap.js';
import { type ErrorRates, ratesOf, type Trials } from '../../evaluation/statistics/rates.js';
import type { Measured } from '../calibration/calibrate.js';

/** A small set has hardly any false match at the default threshold, so the scale is checked at this nominal FMR too. */
const CHECKED_FMR = 0.01;

/** A scale that has become looser may exceed that rate by this factor, which few people's chance allows. */
const TOLERATED_EXCESS = 2;

interface ScoredPair {
  readonly subjects: readonly string[];
  readonly score: number;
}

export interface Outcome extends Pick<Measured, 'acquired'> {
  readonly genuine: readonly ScoredPair[];
  readonly impostors: readonly ScoredPair[];
}

/** The counts of errors are at the default threshold. */
export interface TestFigures {
  readonly images: number;
  readonly refusedImages: number;
  /** With the pairs that have a refused image, which are false rejections. */
  readonly genuinePairs: number;
  readonly falseRejections: number;
  readonly impostorPairs: number;
  readonly falseMatches: number;
  /** The observed FMR at the threshold whose nominal FMR is 1%. */
  readonly fmrAtOnePercent: number;
  /** Over completed comparisons. */
  readonly eer: number;
}

export interface BeforeAndAfter {
  /** `split`: people who were kept apart. `folds`: each pair is scored by a calibration fitted without its people. */
  readonly test: 'split' | 'folds';
  readonly people: number;
  readonly before: TestFigures;
  readonly after: TestFigures;
  /** `better`: fewer false rejections, beyond chance. `safer`: the original exceeded its nominal FMR, and this is stricter. */
  readonly verdict: 'better' | 'safer' | 'no better' | 'worse';
}

const THRESHOLD = scoreOfFmr(DEFAULT_FMR);

const pairsAmong = (count: number): number => (count * (count - 1)) / 2;

/** Refused images were in no pair. Their genuine pairs are added with no score, thinned as much as the others were. */
function trialsOf({ genuine, impostors, acquired }: Outcome, people: readonly string[]): Trials {
  const share = genuine.length / sum(acquired.map(({ usable }) => pairsAmong(usable)));
  let owed = 0;
  const refused = acquired.flatMap(({ subject, images, usable }) => {
    const earlier = Math.round(owed);
    owed += share * (pairsAmong(images) - pairsAmong(usable));
    return Array<ScoredPair>(Math.round(owed) - earlier).fill({ subjects: [subject, subject], score: NaN });
  });
  const trials = [...genuine, ...refused, ...impostors].map(({ subjects: [a, b], score }) => {
    return [score, a === b, people.indexOf(a), people.indexOf(b)] as const;
  });
  return (visit) => trials.forEach((trial) => visit(...trial));
}

function judge(outcome: Outcome, people: readonly string[]): { figures: TestFigures; frr: Resampled } {
  const trials = trialsOf(outcome, people);
  const rates = ratesOf(trials);
  const figures = {
    images: sum(outcome.acquired.map(({ images }) => images)),
    refusedImages: sum(outcome.acquired.map(({ images, usable }) => images - usable)),
    genuinePairs: rates.genuine.total,
    falseRejections: rates.falseNonMatches(THRESHOLD),
    impostorPairs: rates.impostor.total,
    falseMatches: rates.falseMatches(THRESHOLD),
    fmrAtOnePercent: rates.at(scoreOfFmr(CHECKED_FMR)).fmr,
    eer: rates.completed().eer(),
  };
  return { figures, ...estimate(trials, rates, { frr: (drawn: ErrorRates) => drawn.at(THRESHOLD).fnmr }, 1) };
}

/** Null without both kinds of pair. */
export function beforeAndAfter(
  original: Outcome,
  changed: Outcome,
  test: BeforeAndAfter['test'],
): BeforeAndAfter | null {
  const outcomes = [original, changed];
  if (outcomes.some(({ genuine, impostors }) => genuine.length === 0 || impostors.length === 0)) return null;
  const people = distinct(outcomes.flatMap(({ acquired }) => acquired.map(({ subject }) => subject))).sort();
  const [was, is] = outcomes.map((outcome) => judge(outcome, people));
  const [before, after] = [was.figures, is.figures];
  const fmrChange = after.falseMatches / after.impostorPairs - before.falseMatches / before.impostorPairs;
  const isStricter = before.fmrAtOnePercent > CHECKED_FMR && after.fmrAtOnePercent < before.fmrAtOnePercent;
  const isTooLoose = after.fmrAtOnePercent > Math.max(before.fmrAtOnePercent, TOLERATED_EXCESS * CHECKED_FMR);
  const [leastFrrChange, mostFrrChange] = difference(is.frr, was.frr, after.genuinePairs).interval ?? [-1, 1];
  const verdictOf = (): BeforeAndAfter['verdict'] => {
    if (fmrChange > 0 || isTooLoose) return 'worse';
    if (mostFrrChange < 0) return 'better';
    if (fmrChange < 0 || isStricter) return 'safer';
    return leastFrrChange > 0 ? 'worse' : 'no better';
  };
  return { test, people: people.length, before, after, verdict: verdictOf() };
}
