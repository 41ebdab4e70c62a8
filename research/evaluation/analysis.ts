// From a set of scores to everything that the page and metrics.json say of it.
import { analyseConditions } from './conditions.js';
import { type Bin, histogram, type Point, tradeOff } from './curves.js';
import { analyseSearches, type Identification } from './identification.js';
import type { Run, SystemMetrics } from './metrics.js';
import type { ScoreSet } from './score-set.js';
import { planSearches, searchExhaustively } from './searches.js';
import { findSuspectLabels } from './suspect-labels.js';
import { ratesOf, trialsOf } from './trials.js';
import { analyseVerification, type FnmrAtFmr, type PromisedPoint } from './verification.js';
import { runWarnings, scoreWarnings } from './warnings.js';
import { worstPairs } from './worst-pairs.js';

/** One system's results. It holds no scores, so that many systems fit in memory. */
export interface Analysis {
  readonly metrics: SystemMetrics;
  /** [FMR, FNMR] */
  readonly curve: readonly Point[];
  readonly band: readonly FnmrAtFmr[];
  readonly promises: readonly PromisedPoint[];
  readonly histogram: readonly Bin[];
}

/** What the scores alone do not tell; it is worked out from them where it is missing. */
export type Background = Pick<SystemMetrics, 'name' | 'scoreFile'> &
  Partial<Pick<SystemMetrics, 'run' | 'identification' | 'conditions' | 'failureToAcquire'>>;

export const isCalibrated = (run?: Pick<Run, 'method'> | null): boolean => run?.method === 'full';

function failureToAcquire({ images }: ScoreSet): SystemMetrics['failureToAcquire'] {
  const refused = images.flatMap(({ key, refusal }) => (refusal ? [{ key, reason: refusal }] : []));
  return { rate: refused.length / images.length, count: refused.length, refused };
}

function searchInScores(set: ScoreSet, seed: number): Identification | null {
  const plan = planSearches(set);
  return plan && analyseSearches(set, plan, searchExhaustively(set, plan), { seed, calibrated: false });
}

export function analyse(set: ScoreSet, background: Background, seed: number): Analysis {
  const { name, scoreFile, run = null } = background;
  const trials = trialsOf(set);
  const rates = ratesOf(trials);
  const calibrated = isCalibrated(run);
  const { figures, band, promises, atDefaultThreshold } = analyseVerification(trials, rates, { seed, calibrated });
  const found = {
    ...figures,
    people: set.people,
    hands: set.hands,
    images: set.images.length,
    atDefaultThreshold,
    promisedFmr: promises.filter(({ threshold }) => threshold % 10 === 0),
    failureToAcquire: background.failureToAcquire ?? failureToAcquire(set),
    conditions: background.conditions ?? analyseConditions(set, seed),
    identification: background.identification === undefined ? searchInScores(set, seed) : background.identification,
    worstGenuine: worstPairs(set, 'genuine'),
    worstImpostor: worstPairs(set, 'impostor'),
    suspectLabels: findSuspectLabels(set, rates),
    scoreFile,
    run,
  };
  const warnings = [...(run ? runWarnings(run, set.images.length) : []), ...scoreWarnings({ name, ...found })];
  return { metrics: { name, warnings, ...found }, curve: tradeOff(rates), band, promises, histogram: histogram(rates) };
}
