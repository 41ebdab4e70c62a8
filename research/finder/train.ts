/** From images of fists and a recipe to a hand finder. */
import { glob } from 'tinyglobby';
import type { SeenImage } from '../../src/engine/provenance.js';
import { FINDER_CHANNELS, FINDER_MAPS } from '../../src/image/finder-input.js';
import { InputError } from '../../src/util/errors.js';
import type { DatasetRow } from '../datasets/types.js';
import type { Split } from '../training/material.js';
import type { FinderRecipe } from '../training/recipe.js';
import type { TrainOptions } from '../training/arguments.js';
import { inStage, upTo, withWorkers, workerCount } from '../training/workers.js';
import { trainPart } from '../training/train-part.js';
import { finderLoss, validateFinder } from './objective.js';
import type { SceneBatch, SceneMaterial } from './scenes.js';

/** One in so many of the backgrounds and of the synthetic hands is held out, with the people. */
const HELD_OUT_EVERY = 8;

interface Prepared {
  readonly scenes: SceneMaterial;
  readonly heldOut: readonly SceneBatch[];
  readonly seen: readonly SeenImage[];
}

async function prepare(split: Split, { data, training }: FinderRecipe, options: TrainOptions): Promise<Prepared> {
  const { backgrounds: folder, progress, log } = options;
  const photos =
    folder === undefined
      ? []
      : await glob('**/*.{jpg,jpeg,png,webp}', { cwd: folder, absolute: true, caseSensitiveMatch: false });
  if (folder !== undefined && photos.length === 0) throw new InputError(`${folder} holds no JPEG, PNG or WebP image.`);
  const [fitted, apart] = await withWorkers({}, workerCount(), async (run) => {
    const people = [];
    for (const rows of [split.fitted, split.heldOut]) {
      const read = await inStage('Cutting out hands', progress, rows, (row) => run('realCutout', row.path));
      for (const { cutout, seen } of read)
        if (!cutout) log?.(`Left out ${seen.path}: not one bright fist on a dark background`);
      const real = read.flatMap(({ cutout }) => cutout ?? []);
      if (real.length === 0) throw new InputError('The finder needs images of fists before a plain dark background.');
      people.push({ real, seen: read.map(({ seen }) => seen) });
    }
    const cut = await inStage('Cutting photographs', progress, photos.sort(), (file, k) =>
      run('photographedBackgrounds', file, Math.ceil(data.photographedBackgrounds / photos.length), k),
    );
    const drawn = await inStage('Drawing backgrounds', progress, upTo(data.drawnBackgrounds), (number) =>
      run('drawnBackground', number),
    );
    const synthetic = await inStage('Drawing hands', progress, upTo(data.syntheticHands), (number) =>
      run('syntheticCutout', number),
    );
    const coverings = await run('drawCoverings', data.coverings, 'any');
    return people.map(({ real, seen }, side) => {
      const own = <T>(all: T[]): T[] => all.filter((_, k) => (k % HELD_OUT_EVERY === 0) === (side === 1));
      const backgrounds = [...own(cut).flat(), ...own(drawn)];
      return { scenes: { ...coverings, real, synthetic: own(synthetic), backgrounds }, seen };
    });
  });
  const heldOut = await withWorkers({ scenes: apart.scenes }, workerCount(), (run) =>
    inStage('Drawing held-out scenes', progress, upTo(data.heldOutBatches), (number) =>
      run('sceneBatch', data, training.scenes, 'held out', number),
    ),
  );
  return { ...fitted, heldOut };
}

export function trainFinder(rows: readonly DatasetRow[], recipe: FinderRecipe, options: TrainOptions): Promise<void> {
  return trainPart(rows, options, {
    part: 'finder',
    recipe,
    fresh: { ...recipe.finder, channels: FINDER_CHANNELS, maps: FINDER_MAPS },
    prepare: (split) => prepare(split, recipe, options),
    fitting: ({ scenes, heldOut }, spec, seed) => ({
      setting: { scenes },
      batch: (run, step) => run('sceneBatch', recipe.data, recipe.training.scenes, seed, step),
      loss: (parameter, batch: SceneBatch) => finderLoss(parameter, spec, batch).loss,
      validate: (weights) => validateFinder(spec, weights, heldOut),
    }),
  });
}
