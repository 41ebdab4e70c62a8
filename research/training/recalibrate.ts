import type { DatasetRow } from '../datasets/types.js';
import { describeModel, loadModel, prepareModelFile, saveModel } from '../../src/engine/model-file.js';
import type { Progress } from '../../src/util/progress.js';
import { calibrateOn } from './calibrate.js';

/** About two minutes on two cores. */
const MOST_PAIRS = 100_000;

export interface CalibrateOptions {
  /** The model file to write. It must not exist. */
  readonly out: string;
  readonly model?: string;
  readonly progress?: Progress;
}

export interface CalibrateResult {
  readonly model: string;
  /** The same as the original's, so that its galleries need no reindexing. */
  readonly id: string;
  readonly hands: number;
  readonly pairs: number;
  readonly fittedPeople: number;
  readonly measuredUpTo: number;
}

/** Writes a copy of a model whose scores are fitted to these captures alone. */
export async function calibrate(rows: readonly DatasetRow[], options: CalibrateOptions): Promise<CalibrateResult> {
  const original = await loadModel(options.model);
  await prepareModelFile(options.out);
  const plan = { pairs: MOST_PAIRS, degraded: false, syntheticHands: 0 };
  const { model, ...basis } = await calibrateOn(original, rows, plan, options.progress);
  await saveModel(options.out, { ...model, recalibrated: true });
  const { id, measuredUpTo } = describeModel(model);
  return { model: options.out, id, ...basis, measuredUpTo };
}
