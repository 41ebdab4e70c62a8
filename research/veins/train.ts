/** From labelled images and a recipe to a vein mapper. */
import { loadStoredModel, partOf } from '../../src/engine/model-file.js';
import { savePart } from '../../src/engine/part-file.js';
import { provenanceOf } from '../../src/engine/provenance.js';
import { QUALITY_SLOPES } from '../../src/engine/vein-mapper.js';
import { MAP_SIDE } from '../../src/image/map-grid.js';
import { MAPPER_CHANNELS } from '../../src/image/mapper-input.js';
import { MAPPER_OUTPUTS } from '../../src/image/mapper-output.js';
import { tf } from '../../src/network/tf.js';
import { uNet } from '../../src/network/u-net.js';
import { createWeights } from '../../src/network/weights.js';
import { Random } from '../../src/util/random.js';
import type { DatasetRow } from '../datasets/types.js';
import type { TrainOptions } from '../training/arguments.js';
import { fit } from '../training/fit.js';
import { holdOut } from '../training/material.js';
import type { MapperRecipe } from '../training/recipe.js';
import { Workspace } from '../training/workspace.js';
import { mapperLoss } from './objective.js';
import { prepareMapping } from './prepare.js';
import { qualitySlopes, validateMapper } from './validate.js';

export async function trainMapper(
  rows: readonly DatasetRow[],
  recipe: MapperRecipe,
  { out, seed = 1, fromModel, progress, log }: TrainOptions,
): Promise<void> {
  const model = await loadStoredModel(fromModel);
  const base = fromModel === undefined ? undefined : await partOf(model, 'mapper');
  const spec = base?.spec ?? recipe.mapper;
  const { data, training } = recipe;
  const split = holdOut(rows, recipe, seed);
  const workspace = new Workspace(out, JSON.stringify([recipe, seed, fromModel, rows.map((row) => row.path)]));
  const { material, heldOut, seen } = await workspace.once('material', () =>
    prepareMapping(model, split, recipe, progress),
  );
  const start =
    base?.weights ??
    createWeights(new Random('mapper', seed), (parameter) =>
      uNet(parameter, { ...spec, maps: MAPPER_OUTPUTS }, tf.zeros([1, MAP_SIDE, MAP_SIDE, MAPPER_CHANNELS])),
    );
  const plan = { seed, syntheticShare: data.syntheticShare, groups: training.groups };
  const weights = await fit(start, {
    training,
    setting: { mapping: material },
    batch: (run, step) => run('mapperBatch', plan, step),
    loss: (parameter, batch) => mapperLoss(parameter, spec, batch).loss,
    validate: (current) => validateMapper(spec, current, heldOut),
    workspace,
    progress,
    log,
  });
  await savePart('mapper', out, {
    spec,
    weights: { ...weights, [QUALITY_SLOPES]: qualitySlopes(spec, weights, heldOut) },
    fittedOn: provenanceOf(seen, base && (base.fittedOn ?? model.fittedOn)),
  });
  await workspace.remove();
}
