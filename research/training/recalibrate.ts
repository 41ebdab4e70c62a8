import type { DatasetRow } from '../datasets/types.js';
import { describeModel, loadStoredModel, prepareModelFile, saveModel } from '../../src/engine/model-file.js';
import { loadFinder } from '../../src/engine/finder-file.js';
import type { Progress } from '../../src/util/progress.js';
import { checkArguments } from './arguments.js';
import { fitCalibration, measureOn } from './calibration/calibrate.js';

/** About two minutes on two cores. */
const MOST_PAIRS = 60_000;

export interface CalibrateOptions {
  /** The model file to write. It must not exist. */
  readonly out: string;
  readonly model?: string;
  /** A trained hand finder's file, which the new model then holds in place of the shipped one. */
  readonly finder?: string;
  readonly progress?: Progress;
}

export interface CalibrateResult {
  readonly model: string;
  /** Without `finder`, the same as the original's, so that its galleries need no reindexing. */
  readonly id: string;
  readonly hands: number;
  readonly pairs: number;
  readonly fittedPeople: number;
  readonly measuredUpTo: number;
}

/** Writes a copy of a model whose scores are fitted to these captures alone. */
export async function calibrate(rows: readonly DatasetRow[], options: CalibrateOptions): Promise<CalibrateResult> {
  checkArguments('calibrate', rows, options);
  const stored = await loadStoredModel(options.model);
  const original = options.finder === undefined ? stored : { ...stored, finder: await loadFinder(options.finder) };
  await prepareModelFile(options.out);
  const plan = { pairs: MOST_PAIRS, degraded: false, syntheticHands: 0, everyone: false };
  const { model, ...basis } = await fitCalibration(original, await measureOn(original, rows, plan, options.progress));
  await saveModel(options.out, { ...model, recalibrated: true });
  const { id, measuredUpTo } = describeModel(model);
  return { model: options.out, id, ...basis, measuredUpTo };
}
