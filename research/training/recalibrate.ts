import type { DatasetRow } from '../datasets/types.js';
import { describeModel, loadStoredModel, prepareModelFile, saveModel } from '../../src/engine/model-file.js';
import { loadPart } from '../../src/engine/part-file.js';
import type { Progress } from '../../src/util/progress.js';
import { adapt } from './adaptation/adapt.js';
import type { BeforeAndAfter } from './adaptation/before-and-after.js';
import { checkArguments, type SplitOptions, splitRows } from './arguments.js';

/** About two minutes on two cores. */
const MOST_PAIRS = 60_000;

export interface CalibrateOptions extends SplitOptions {
  /** The model file to write. It must not exist. */
  readonly out: string;
  readonly model?: string;
  /** The file of a trained hand finder or vein mapper, which the new model then holds in place of the shipped one. */
  readonly finder?: string;
  readonly mapper?: string;
  readonly progress?: Progress;
}

export interface CalibrateResult {
  readonly model: string;
  /** Without `finder` or `mapper`, the same as the original's, so that its galleries need no reindexing. */
  readonly id: string;
  readonly hands: number;
  readonly pairs: number;
  readonly fittedPeople: number;
  readonly measuredUpTo: number;
  /** False where there were too few people for that, so that the calibration could only become stricter. */
  readonly refitted: boolean;
  /** Null if the original has no calibration, or too few people are left to test on. */
  readonly comparison: BeforeAndAfter | null;
}

/** Writes a copy of a model whose scores are fitted to these captures. */
export async function calibrate(rows: readonly DatasetRow[], options: CalibrateOptions): Promise<CalibrateResult> {
  checkArguments('calibrate', rows, options);
  const { out, finder, mapper, progress } = options;
  const split = splitRows(rows, options);
  const original = await loadStoredModel(options.model);
  const changed = {
    ...original,
    finder: finder === undefined ? original.finder : await loadPart('finder', finder),
    mapper: mapper === undefined ? original.mapper : await loadPart('mapper', mapper),
  };
  await prepareModelFile(out);
  const plan = { pairs: MOST_PAIRS, degraded: false, syntheticHands: 0, everyone: false };
  const { model, ...basis } = await adapt({ original, changed, ...split, plan, progress });
  await saveModel(out, { ...model, recalibrated: true });
  const { id, measuredUpTo } = describeModel(model);
  return { model: out, id, ...basis, measuredUpTo };
}
