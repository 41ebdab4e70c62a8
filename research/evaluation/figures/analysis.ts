// From a set of scores to everything that the page and metrics.json say of it.
import { distinct, personOf } from '../../datasets/labels.js';
import { DEFAULT_FMR } from '../../../src/match/score.js';
import { difference } from '../statistics/bootstrap.js';
import { analyseConditions } from './conditions.js';
import { type Bin, histogram, type Point, tradeOff } from '../statistics/curves.js';
import { analyseSearches, type Identification } from './identification.js';
import type { Difference, Run, SystemMetrics } from '../metrics.js';
import { ratesOf } from '../statistics/rates.js';
import type { ScoreSet } from '../scores/score-set.js';
import { planSearches, searchExhaustively } from './searches.js';
import { errorVersusDiscard } from '../failures/discard.js';
import { errorThresholdOf, failingPeople } from '../failures/errors.js';
import { failureToAcquire } from '../failures/refusals.js';
import { findSuspectLabels } from '../failures/suspect-labels.js';
import { analyseVerification, trialsOfFigure, type VerificationAnalysis } from './verification.js';
import { systemWarnings } from './warnings.js';
import { worstPairs } from '../failures/worst-pairs.js';

/** One system's results. It holds no scores, so that many systems fit in memory. */
export interface Analysis extends Omit<VerificationAnalysis, 'figures'> {
  readonly metrics: SystemMetrics;
  /** [FMR, FNMR] */
  readonly curve: readonly Point[];
  readonly histogram: readonly Bin[];
  /** Equal for systems that were tested on the same people, in as many pairs. */
  readonly test: string;
}

/** What the scores alone do not tell; it is worked out from them where that can be done. */
export type Background = Pick<SystemMetrics, 'name' | 'scoreFile'> &
  Partial<
    Pick<
      SystemMetrics,
      'run' | 'identification' | 'conditions' | 'failureToAcquire' | 'attacksLeftOut' | 'projectedRecall' | 'repeats'
    >
  >;

export const isCalibrated = (run?: Pick<Run, 'method'> | null): boolean => run?.method === 'full';

function searchInScores(set: ScoreSet, seed: number): Identification | null {
  const plan = planSearches(set);
  return plan && analyseSearches(plan, searchExhaustively(plan), seed);
}

export function analyse(set: ScoreSet, background: Background, seed: number): Analysis {
  const { name, scoreFile, run = null, attacksLeftOut = 0, projectedRecall = [], repeats = null } = background;
  const trials = set.trials();
  const rates = ratesOf(trials);
  const { figures, ...verification } = analyseVerification(trials, rates, { seed, calibrated: isCalibrated(run) });
  const { nominalPoints } = verification;
  const atDefaultThreshold = nominalPoints.find(({ promisedFmr }) => promisedFmr === DEFAULT_FMR) ?? null;
  const threshold = errorThresholdOf({ ...figures, atDefaultThreshold });
  const found = {
    ...figures,
    people: set.people,
    hands: set.hands,
    images: set.images.length,
    atDefaultThreshold,
    promisedFmr: nominalPoints.filter(({ threshold }) => threshold % 10 === 0),
    failureToAcquire: background.failureToAcquire ?? failureToAcquire(set),
    attacksLeftOut,
    conditions: background.conditions ?? analyseConditions(set, seed),
    identification: background.identification === undefined ? searchInScores(set, seed) : background.identification,
    projectedRecall,
    repeats,
    worstGenuine: worstPairs(set, 'genuine'),
    worstImpostor: worstPairs(set, 'impostor'),
    suspectLabels: findSuspectLabels(set, rates),
    failingPeople: failingPeople(set, threshold),
    errorVersusDiscard: errorVersusDiscard(set, threshold),
    scoreFile,
    run,
  };
  return {
    ...verification,
    metrics: { name, warnings: systemWarnings(found), ...found },
    curve: tradeOff(rates.completed()),
    histogram: histogram(rates.completed()),
    test: JSON.stringify([figures.pairs, distinct(set.images.map(({ id }) => personOf(id))).sort()]),
  };
}

/** Systems that would share a name go by their other names instead. */
export function tellApart(analyses: readonly Analysis[], otherNames: readonly string[]): Analysis[] {
  return analyses.map((analysis, at) => {
    const isShared = analyses.some((other) => other !== analysis && other.metrics.name === analysis.metrics.name);
    return isShared ? { ...analysis, metrics: { ...analysis.metrics, name: otherNames[at] } } : analysis;
  });
}

/** Each later system less the first, in the figures that both have. */
export function differencesOf([first, ...others]: readonly Analysis[]): Difference[] {
  return others
    .filter(({ test }) => test === first.test)
    .map(({ metrics, headlines }) => {
      const shared = Object.keys(headlines).filter((name) => name in first.headlines);
      const figures = shared.map((name) => [
        name,
        difference(headlines[name], first.headlines[name], trialsOfFigure(name, metrics)),
      ]);
      return { system: metrics.name, against: first.metrics.name, figures: Object.fromEntries(figures) };
    });
}
