/** From images of fists and a recipe to a hand finder. */
import { glob } from 'tinyglobby';
import { loadStoredModel, partOf } from '../../src/engine/model-file.js';
import { savePart } from '../../src/engine/part-file.js';
import { provenanceOf, type SeenImage } from '../../src/engine/provenance.js';
import { FINDER_CHANNELS, FINDER_GRID, FINDER_MAPS } from '../../src/image/finder-input.js';
import { tf } from '../../src/network/tf.js';
import { uNet } from '../../src/network/u-net.js';
import { createWeights } from '../../src/network/weights.js';
import { InputError } from '../../src/util/errors.js';
import { Random } from '../../src/util/random.js';
import type { DatasetRow } from '../datasets/types.js';
import { fit } from '../training/fit.js';
import { holdOut, type Split } from '../training/material.js';
import type { FinderRecipe } from '../training/recipe.js';
import type { TrainOptions } from '../training/arguments.js';
import { inStage, upTo, withWorkers, workerCount } from '../training/workers.js';
import { Workspace } from '../training/workspace.js';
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
      run('sceneBatch', data, training.scenes, 0, number),
    ),
  );
  return { ...fitted, heldOut };
}

export async function trainFinder(
  rows: readonly DatasetRow[],
  recipe: FinderRecipe,
  options: TrainOptions,
): Promise<void> {
  const { out, seed = 1, backgrounds, fromModel, progress, log } = options;
  const model = fromModel === undefined ? undefined : await loadStoredModel(fromModel);
  const base = model && (await partOf(model, 'finder'));
  const { data, training } = recipe;
  const spec = base?.spec ?? recipe.finder;
  const workspace = new Workspace(
    out,
    JSON.stringify([recipe, seed, backgrounds, fromModel, rows.map((row) => row.path)]),
  );
  const { scenes, heldOut, seen } = await workspace.once('material', () =>
    prepare(holdOut(rows, recipe, seed), recipe, options),
  );
  const start =
    base?.weights ??
    createWeights(new Random('finder', seed), (parameter) =>
      uNet(parameter, { ...spec, maps: FINDER_MAPS }, tf.zeros([1, FINDER_GRID, FINDER_GRID, FINDER_CHANNELS])),
    );
  const weights = await fit(start, {
    training,
    setting: { scenes },
    batch: (run, step) => run('sceneBatch', data, training.scenes, seed, step),
    loss: (parameter, batch) => finderLoss(parameter, spec, batch).loss,
    validate: (current) => validateFinder(spec, current, heldOut),
    workspace,
    progress,
    log,
  });
  await savePart('finder', out, { spec, weights, fittedOn: provenanceOf(seen, base?.fittedOn ?? model?.fittedOn) });
  await workspace.remove();
}
