import { distinct, naturalOrder } from '../../datasets/labels.js';
import { NORMAL_CONDITION } from '../../datasets/protocols.js';
import { type Point, tradeOff } from '../statistics/curves.js';
import { ratesOf, type Trials } from '../statistics/rates.js';
import type { ScoreSet } from '../scores/score-set.js';
import { analyseVerification, type Verification } from './verification.js';

/** More than this are not conditions but some other label, such as a shot's number. */
const MAX_CONDITIONS = 12;

export interface ConditionFigures extends Verification {
  readonly condition: string;
  /** `normal`, or null where there is none, and every pair with an image in this condition counts. */
  readonly against: string | null;
  /** [FMR, FNMR] */
  readonly curve: readonly Point[];
}

/** Each condition against the normal one, as when people enrol at rest and come back cold or tired. */
export function trialsByCondition(set: ScoreSet): { condition: string; against: string | null; trials: Trials }[] {
  const conditionOf = set.images.map((image) => image.condition ?? null);
  const names = distinct(conditionOf).sort(
    (a, b) => Number(b === NORMAL_CONDITION) - Number(a === NORMAL_CONDITION) || naturalOrder(a, b),
  );
  if (names.length > MAX_CONDITIONS || distinct(conditionOf.map(String)).length < 2) return [];
  const against = names.includes(NORMAL_CONDITION) ? NORMAL_CONDITION : null;

  return names.map((condition) => {
    const trials = set.trials((pair) => {
      const [probe, reference] = [conditionOf[set.probes[pair]], conditionOf[set.references[pair]]];
      if (against === null) return probe === condition || reference === condition;
      return (probe === condition && reference === against) || (probe === against && reference === condition);
    });
    return { condition, against, trials };
  });
}

export function analyseConditions(set: ScoreSet, seed: number): ConditionFigures[] {
  return trialsByCondition(set).flatMap(({ condition, against, trials }) => {
    const rates = ratesOf(trials);
    if (rates.genuine.total + rates.impostor.total === 0) return [];
    const { figures } = analyseVerification(trials, rates, { seed, calibrated: false });
    return [{ condition, against, ...figures, curve: tradeOff(rates.completed()) }];
  });
}
