/** What training the hand finder and the vein mapper have in common. */
import { loadStoredModel, partOf, type StoredModel } from '../../src/engine/model-file.js';
import type { Part } from '../../src/engine/part-file.js';
import { provenanceOf, savePart } from './saving.js';
import type { SeenImage } from '../../src/engine/provenance.js';
import { FINDER_GRID } from '../../src/image/finder-input.js';
import type { UNetSpec } from '../../src/network/spec.js';
import { tf } from '../../src/network/tf.js';
import { uNet } from '../../src/network/u-net.js';
import { digestOf } from '../../src/network/weight-file.js';
import { createWeights } from './initial-weights.js';
import { Random } from '../random.js';
import type { DatasetRow } from '../datasets/types.js';
import type { TrainOptions } from './arguments.js';
import { fit, type Fitting } from './fit.js';
import { holdOut, type Split } from './material.js';
import type { FinderRecipe, MapperRecipe } from './recipe.js';
import { Workspace } from './workspace.js';

export interface PartTraining<Prepared, Batch> {
  readonly part: Part;
  readonly recipe: FinderRecipe | MapperRecipe;
  /** The shape of a network that is trained afresh, with its inputs and outputs at each pixel. */
  readonly fresh: UNetSpec & { readonly channels: number; readonly maps: number };
  prepare(split: Split, model: StoredModel): Promise<Prepared>;
  fitting(
    prepared: Prepared,
    spec: UNetSpec,
    batchSeed: string,
  ): Pick<Fitting<Batch>, 'setting' | 'batch' | 'loss' | 'validate'>;
}

export async function trainPart<Prepared extends { readonly seen: readonly SeenImage[] }, Batch>(
  rows: readonly DatasetRow[],
  { out, seed = 1, backgrounds, fromModel, progress, log }: TrainOptions,
  { part, recipe, fresh, prepare, fitting }: PartTraining<Prepared, Batch>,
): Promise<void> {
  const model = await loadStoredModel(fromModel);
  const base = fromModel === undefined ? undefined : await partOf(model, part);
  const spec = base?.spec ?? { widths: fresh.widths };
  const run = JSON.stringify([recipe, seed, backgrounds, fromModel, rows.map((row) => row.path)]);
  const workspace = new Workspace(out, run);
  const prepared = await workspace.once('material', () => prepare(holdOut(rows, recipe, seed), model));
  const start =
    base?.weights ??
    createWeights(new Random(part, seed), (parameter) =>
      uNet(parameter, fresh, tf.zeros([1, FINDER_GRID, FINDER_GRID, fresh.channels])),
    );
  // A run that continues another must not repeat its batches.
  const batchSeed = digestOf(String(seed), start);
  const best = await fit(start, {
    ...fitting(prepared, spec, batchSeed),
    training: recipe.training,
    retained: base && recipe.training.retained,
    workspace,
    progress,
    log,
  });
  // A model's record covers the parts that it holds.
  const fittedOn = provenanceOf(prepared.seen, base && (base.fittedOn ?? model.fittedOn));
  await savePart(part, out, { spec, weights: best, fittedOn });
  await workspace.remove();
}
