/** From labelled images and a recipe to a vein mapper. */
import { MAPPER_CHANNELS } from '../../src/image/mapper-input.js';
import { MAPPER_OUTPUTS } from '../../src/image/mapper-output.js';
import type { DatasetRow } from '../datasets/types.js';
import type { TrainOptions } from '../training/arguments.js';
import type { MapperRecipe } from '../training/recipe.js';
import { trainPart } from '../training/train-part.js';
import type { MapperBatch } from './batches.js';
import { mapperLoss } from './objective.js';
import { prepareMapping } from './prepare.js';
import { validateMapper } from './validate.js';

export function trainMapper(rows: readonly DatasetRow[], recipe: MapperRecipe, options: TrainOptions): Promise<void> {
  const plan = { syntheticShare: recipe.data.syntheticShare, groups: recipe.training.groups };
  return trainPart(rows, options, {
    part: 'mapper',
    recipe,
    fresh: { ...recipe.mapper, channels: MAPPER_CHANNELS, maps: MAPPER_OUTPUTS },
    prepare: (split, model) => prepareMapping(model, split, recipe, options.progress),
    fitting: ({ material, heldOut }, spec, seed) => ({
      setting: { mapping: material },
      batch: (run, step) => run('mapperBatch', { ...plan, seed }, step),
      loss: (parameter, batch: MapperBatch) => mapperLoss(parameter, spec, batch).loss,
      validate: (weights) => validateMapper(spec, weights, heldOut),
    }),
  });
}
