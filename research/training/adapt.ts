/** Calibrates a model whose weights may have changed. */
import { quantile } from 'simple-statistics';
import { modelId, type StoredModel } from '../../src/engine/model-file.js';
import type { Progress } from '../../src/util/progress.js';
import type { DatasetRow } from '../datasets/types.js';
import { type Calibrated, type CalibrationPlan, canRefit, fitCalibration, measureOn } from './calibration/calibrate.js';
import { scoresUnder } from './calibration/level.js';

/** High enough to speak for the tail, and low enough to be steady among five people. */
const DRIFT_QUANTILE = 0.9;

/** Real captures alone, and pairs enough for that quantile. */
const DRIFT_PLAN: CalibrationPlan = { pairs: 4000, degraded: false, syntheticHands: 0, everyone: false };

export interface Adaptation {
  /** Left out for a model that was trained afresh. */
  readonly original?: StoredModel;
  readonly changed: StoredModel;
  readonly rows: readonly DatasetRow[];
  readonly plan: CalibrationPlan;
  /** False where the weights may have seen these people without a record of it. */
  readonly mayLoosen?: boolean;
  readonly progress?: Progress;
}

/** Where new weights raise impostors' raw scores, the old scale would be looser than it was, so it rises with them. */
async function withDrift({ original, changed, rows, progress }: Adaptation): Promise<StoredModel> {
  const { calibration } = changed;
  if (!original || !calibration || modelId(original) === modelId(changed)) return changed;
  const levels: number[] = [];
  for (const model of [original, changed]) {
    const { impostors } = await measureOn(model, rows, DRIFT_PLAN, progress);
    const singles = impostors.filter(({ kind }) => kind === 'real');
    if (singles.length === 0) return changed;
    levels.push(quantile(scoresUnder(calibration.level, singles), DRIFT_QUANTILE));
  }
  const [was, is] = levels;
  const drift = was > 0 ? Math.max(1, is / was) : 1;
  const knots = calibration.knots.map(([raw, score]): [number, number] => [drift * raw, score]);
  return { ...changed, calibration: { ...calibration, knots } };
}

export async function adapt(adaptation: Adaptation): Promise<Calibrated & { readonly refitted: boolean }> {
  const { changed, rows, plan, mayLoosen = true, progress } = adaptation;
  const measured = await measureOn(changed, rows, plan, progress);
  const refitted = mayLoosen && canRefit(measured);
  const unseen = rows.filter(({ subject }) => measured.unseen.includes(subject));
  const model = refitted ? changed : await withDrift({ ...adaptation, rows: unseen });
  return { ...(await fitCalibration(model, measured, refitted)), refitted };
}
