import type { DatasetRow } from '../datasets/types.js';
import { describeModel, loadStoredModel } from '../../src/engine/model-file.js';
import { prepareModelFile, provenanceOf, saveModel } from './saving.js';
import { loadPart } from '../../src/engine/part-file.js';
import type { Progress } from '../../src/util/progress.js';
import { adapt } from './adapt.js';
import { checkArguments, rowsToFitOn, type SplitOptions } from './arguments.js';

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
  /** False with too few people, or a finder or mapper that has no record of its images. It could then only become stricter. */
  readonly refitted: boolean;
}

/** Writes a copy of a model whose scores are fitted to these captures. */
export async function calibrate(all: readonly DatasetRow[], options: CalibrateOptions): Promise<CalibrateResult> {
  checkArguments('calibrate', all, options);
  const { out, progress } = options;
  const rows = rowsToFitOn(all, options);
  const original = await loadStoredModel(options.model);
  const finder = options.finder === undefined ? undefined : await loadPart('finder', options.finder);
  const mapper = options.mapper === undefined ? undefined : await loadPart('mapper', options.mapper);
  const changed = {
    ...original,
    finder: finder ?? original.finder,
    mapper: mapper ?? original.mapper,
    fittedOn: provenanceOf([], original.fittedOn, finder?.fittedOn, mapper?.fittedOn),
  };
  const mayLoosen = [finder, mapper].every((part) => part === undefined || part.fittedOn !== undefined);
  await prepareModelFile(out);
  const plan = { pairs: MOST_PAIRS, degraded: false, syntheticHands: 0, everyone: false };
  const { model, ...basis } = await adapt({ original, changed, rows, plan, mayLoosen, progress });
  await saveModel(out, { ...model, recalibrated: true });
  const { id, measuredUpTo } = describeModel(model);
  return { model: out, id, ...basis, measuredUpTo };
}
