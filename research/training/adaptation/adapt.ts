/** Calibrates a changed model, and compares it with the original on people whom neither was fitted on. */
import { quantile } from 'simple-statistics';
import { modelId, type StoredModel } from '../../../src/engine/model-file.js';
import { type Calibration, scoreOf } from '../../../src/match/calibration.js';
import type { Progress } from '../../../src/util/progress.js';
import type { DatasetRow } from '../../datasets/types.js';
import {
  type Calibrated,
  calibrationFor,
  type CalibrationPlan,
  canRefit,
  fitCalibration,
  type Measured,
  measureOn,
} from '../calibration/calibrate.js';
import { scoresUnder } from '../calibration/constants.js';
import type { MeasuredPair } from '../calibration/pairs.js';
import { type BeforeAndAfter, beforeAndAfter, type Outcome } from './before-and-after.js';

/** A pair is scored by a calibration that was fitted without the one or two folds that hold its people. */
const FOLDS = 4;

/** No degraded or synthetic captures. This many impostor pairs show an FMR of 0.1%, and come with 480 genuine ones. */
const TEST_PLAN: CalibrationPlan = { pairs: 12_000, degraded: false, syntheticHands: 0, everyone: false };

/** High enough to speak for the tail, and low enough to be steady among five people. */
const DRIFT_QUANTILE = 0.9;

export interface Adaptation {
  /** Left out for a model that was trained afresh. */
  readonly original?: StoredModel;
  readonly changed: StoredModel;
  readonly rows: readonly DatasetRow[];
  /** If there are none, the comparison is made on `rows`, by folds. */
  readonly testRows: readonly DatasetRow[];
  readonly plan: CalibrationPlan;
  readonly progress?: Progress;
}

export interface Adapted extends Calibrated {
  readonly refitted: boolean;
  readonly comparison: BeforeAndAfter | null;
}

const subjectsOf = ({ subjects }: Measured, { people }: MeasuredPair): string[] =>
  people.map((person) => subjects[person]);

function withPairs(measured: Measured, isKept: (pair: MeasuredPair) => boolean): Measured {
  return { ...measured, impostors: measured.impostors.filter(isKept), genuine: measured.genuine.filter(isKept) };
}

const without = (measured: Measured, people: readonly string[]): Measured =>
  withPairs(measured, (pair) => !subjectsOf(measured, pair).some((subject) => people.includes(subject)));

/** Of single captures, without fused references. */
const realPairs = (measured: Measured): Measured => withPairs(measured, ({ kind }) => kind === 'real');

/** Where new weights raise impostors' raw scores, the old scale would be looser than it was, so it rises with them. */
function withDrift(model: StoredModel, underBoth: readonly Measured[]): StoredModel {
  const { calibration } = model;
  const pairs = underBoth.map((measured) => realPairs(measured).impostors);
  if (calibration === undefined || pairs.some(({ length }) => length === 0)) return model;
  const [was, is] = pairs.map((some) => quantile(scoresUnder(calibration.constants, some), DRIFT_QUANTILE));
  const drift = was > 0 ? Math.max(1, is / was) : 1;
  const knots = calibration.knots.map(([raw, score]): [number, number] => [drift * raw, score]);
  return { ...model, calibration: { ...calibration, knots } };
}

function outcomeOf(measured: Measured, calibrationOf: (subjects: readonly string[]) => Calibration): Outcome {
  const scored = (pair: MeasuredPair): Outcome['genuine'][number] => {
    const subjects = subjectsOf(measured, pair);
    const calibration = calibrationOf(subjects);
    return { subjects, score: scoreOf(calibration, scoresUnder(calibration.constants, [pair])[0]) };
  };
  const { genuine, impostors, acquired } = realPairs(measured);
  return { genuine: genuine.map(scored), impostors: impostors.map(scored), acquired };
}

/** Fits a calibration without each fold, and without each two. Returns the one that has seen none of some people. */
async function byFolds(
  people: readonly string[],
  fitWithout: (leftOut: readonly string[]) => Promise<Calibration>,
): Promise<(subjects: readonly string[]) => Calibration> {
  // Blocks of people, which cut across the folds that a calibration uses inside itself.
  const foldOf = (subject: string): number => Math.floor((FOLDS * people.indexOf(subject)) / people.length);
  const fitted = Array.from({ length: FOLDS }, (): Calibration[] => []);
  for (let a = 0; a < FOLDS; a++) {
    for (let b = a; b < FOLDS; b++) {
      fitted[a][b] = fitted[b][a] = await fitWithout(people.filter((subject) => [a, b].includes(foldOf(subject))));
    }
  }
  return ([first, second]) => fitted[foldOf(first)][foldOf(second)];
}

export async function adapt({ original, changed, rows, testRows, plan, progress }: Adaptation): Promise<Adapted> {
  const measured = await measureOn(changed, rows, plan, progress);
  const refitted = canRefit(measured);
  if (!original?.calibration) return { ...(await fitCalibration(changed, measured)), refitted, comparison: null };

  const { calibration: earlier } = original;
  const hasSameWeights = modelId(original) === modelId(changed);
  /** The same pairs under both models, of those people whom neither was fitted on. */
  const underBoth = async (given: readonly DatasetRow[]): Promise<[before: Measured, after: Measured]> => {
    const after = await measureOn(changed, given, TEST_PLAN, progress);
    const unseen = given.filter((row) => after.acquired.some(({ subject }) => subject === row.subject));
    return [hasSameWeights ? after : await measureOn(original, unseen, TEST_PLAN, progress), after];
  };
  const own = hasSameWeights
    ? [measured, measured]
    : await underBoth(rows.filter(({ subject }) => measured.unseen.includes(subject)));
  const calibrated = await fitCalibration(withDrift(changed, own), measured);

  const fitWithout = (leftOut: readonly string[]): Promise<Calibration> => {
    const rest = own.map((one) => without(one, leftOut));
    return calibrationFor(withDrift(changed, rest), without(measured, leftOut));
  };
  const isSplit = testRows.length > 0;
  const [before, after] = isSplit ? await underBoth(testRows) : own;
  const calibrationOf = isSplit ? () => calibrated.model.calibration : await byFolds(measured.unseen, fitWithout);
  const outcomes = [outcomeOf(before, () => earlier), outcomeOf(after, calibrationOf)] as const;
  return { ...calibrated, refitted, comparison: beforeAndAfter(...outcomes, isSplit ? 'split' : 'folds') };
}
