/** From images of fists and a recipe to a hand finder. */
import { glob } from 'tinyglobby';
import { savePart } from '../../src/engine/part-file.js';
import { loadStoredModel, partOf } from '../../src/engine/model-file.js';
import { FINDER_CHANNELS, FINDER_GRID, FINDER_MAPS } from '../../src/image/finder-input.js';
import { tf } from '../../src/network/tf.js';
import { uNet } from '../../src/network/u-net.js';
import { createWeights } from '../../src/network/weights.js';
import { InputError } from '../../src/util/errors.js';
import { Random } from '../../src/util/random.js';
import type { DatasetRow } from '../datasets/types.js';
import { fit } from '../training/fit.js';
import { startTraining, type TrainingState } from '../training/optimiser.js';
import type { FinderRecipe } from '../training/recipe.js';
import type { TrainOptions } from '../training/arguments.js';
import { inStage, upTo, withWorkers, workerCount } from '../training/workers.js';
import { Workspace } from '../training/workspace.js';
import { finderLoss } from './objective.js';
import type { SceneMaterial } from './scenes.js';

/** Drawings of ink, and as many of fabric. */
const COVERINGS = 600;

async function prepare(
  rows: readonly DatasetRow[],
  { data }: FinderRecipe,
  options: TrainOptions,
): Promise<SceneMaterial> {
  const { backgrounds: folder, progress, log } = options;
  const photos =
    folder === undefined
      ? []
      : await glob('**/*.{jpg,jpeg,png,webp}', { cwd: folder, absolute: true, caseSensitiveMatch: false });
  if (folder !== undefined && photos.length === 0) throw new InputError(`${folder} holds no JPEG, PNG or WebP image.`);
  return withWorkers({}, workerCount(), async (run) => {
    const cutouts = await inStage('Cutting out hands', progress, rows, (row) => run('realCutout', row.path));
    rows.forEach((row, k) => cutouts[k] ?? log?.(`Left out ${row.path}: not one bright fist on a dark background`));
    const real = cutouts.filter((cutout) => cutout !== undefined);
    if (real.length === 0) throw new InputError('The finder needs images of fists before a plain dark background.');
    const cut = await inStage('Cutting photographs', progress, photos.sort(), (file, k) =>
      run('photographedBackgrounds', file, Math.ceil(data.photographedBackgrounds / photos.length), k),
    );
    const drawn = await inStage('Drawing backgrounds', progress, upTo(data.drawnBackgrounds), (number) =>
      run('drawnBackground', number),
    );
    const synthetic = await inStage('Drawing hands', progress, upTo(data.syntheticHands), (number) =>
      run('syntheticCutout', number),
    );
    return { ...(await run('drawCoverings', COVERINGS)), real, synthetic, backgrounds: [...cut.flat(), ...drawn] };
  });
}

export async function trainFinder(
  rows: readonly DatasetRow[],
  recipe: FinderRecipe,
  options: TrainOptions,
): Promise<void> {
  const { out, seed = 1, backgrounds, fromModel, progress, log } = options;
  const base = fromModel === undefined ? undefined : await partOf(await loadStoredModel(fromModel), 'finder');
  const { data, training } = recipe;
  const spec = base?.spec ?? recipe.finder;
  const workspace = new Workspace(
    out,
    JSON.stringify([recipe, seed, backgrounds, fromModel, rows.map((row) => row.path)]),
  );
  const scenes =
    (await workspace.load<SceneMaterial>('material')) ??
    (await workspace.save('material', await prepare(rows, recipe, options)));
  const state =
    (await workspace.load<TrainingState>('checkpoint')) ??
    startTraining(
      base?.weights ??
        createWeights(new Random('finder', seed), (parameter) =>
          uNet(parameter, { ...spec, maps: FINDER_MAPS }, tf.zeros([1, FINDER_GRID, FINDER_GRID, FINDER_CHANNELS])),
        ),
    );
  await fit(state, {
    training,
    setting: { scenes },
    batch: (run, step) => run('sceneBatch', data, training.scenes, seed, step),
    loss: (parameter, batch) => finderLoss(parameter, spec, batch),
    workspace,
    progress,
    log,
  });
  await savePart('finder', out, { spec, weights: state.weights });
  await workspace.remove();
}
