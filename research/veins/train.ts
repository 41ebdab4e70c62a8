/** From labelled images and a recipe to a vein mapper. */
import { Matrix, solve } from 'ml-matrix';
import { savePart } from '../../src/engine/part-file.js';
import { loadStoredModel, partOf } from '../../src/engine/model-file.js';
import { QUALITY_SLOPES } from '../../src/engine/vein-mapper.js';
import { MAP_SIDE } from '../../src/image/map-grid.js';
import { MAPPER_CHANNELS } from '../../src/image/mapper-input.js';
import { MAPPER_OUTPUTS, qualityTraits } from '../../src/image/mapper-output.js';
import { scoped, tf } from '../../src/network/tf.js';
import { uNet } from '../../src/network/u-net.js';
import { createWeights, lookUp, toTensors, type Weight, type Weights } from '../../src/network/weights.js';
import { Random } from '../../src/util/random.js';
import type { DatasetRow } from '../datasets/types.js';
import type { TrainOptions } from '../training/arguments.js';
import { fit } from '../training/fit.js';
import { holdOut } from '../training/material.js';
import { startTraining, type TrainingState } from '../training/optimiser.js';
import type { MapperRecipe } from '../training/recipe.js';
import { inStage, upTo, withWorkers } from '../training/workers.js';
import { Workspace } from '../training/workspace.js';
import type { MapperPlan } from './batches.js';
import { type MapperMaterial, prepareMaterial } from './material.js';
import { type Losses, mapperLoss } from './objective.js';

/** Several hundred genuine pairs, for three numbers. */
const QUALITY_BATCHES = 100;

/** Keeps the logarithm of a pair that does not agree at all finite. */
const LEAST_AGREEMENT = 0.3;

/** Least squares on real hands: the logarithm of a genuine pair's lead, from the worse of the two captures' traits. */
async function qualitySlopes(
  weights: Weights,
  material: MapperMaterial,
  { mapper, training }: MapperRecipe,
  plan: MapperPlan,
  { progress }: TrainOptions,
): Promise<Weight> {
  const batches = await withWorkers({ mapping: material }, 1, (run) =>
    inStage('Fitting the quality', progress, upTo(Math.min(QUALITY_BATCHES, training.steps)), async (step) => {
      const batch = await run('mapperBatch', { ...plan, seed: -plan.seed, syntheticShare: 0 }, step);
      const { readings, leads } = scoped(() => mapperLoss(lookUp(toTensors(weights)), mapper, batch));
      return batch.pairs.flatMap(({ first, second, genuine }, k) =>
        genuine ? [{ traits: [first, second].map((own) => qualityTraits(readings[own])), agreement: leads[k] }] : [],
      );
    }),
  );
  const pairs = batches.flat();
  const rows = new Matrix(pairs.map(({ traits: [a, b] }) => a.map((trait, k) => Math.min(trait, b[k]))));
  const targets = Matrix.columnVector(pairs.map(({ agreement }) => Math.log(Math.max(agreement, LEAST_AGREEMENT))));
  const slopes = solve(rows, targets, true).getColumn(0);
  return { shape: [slopes.length], values: Float32Array.from(slopes) };
}

export async function trainMapper(
  rows: readonly DatasetRow[],
  given: MapperRecipe,
  options: TrainOptions,
): Promise<void> {
  const { out, seed = 1, fromModel, progress, log } = options;
  const model = await loadStoredModel(fromModel);
  const base = fromModel === undefined ? undefined : await partOf(model, 'mapper');
  const recipe = { ...given, mapper: base?.spec ?? given.mapper };
  const { mapper: spec, data, training } = recipe;
  const { fitted } = holdOut(rows, recipe, seed);
  const workspace = new Workspace(out, JSON.stringify([recipe, seed, fromModel, rows.map((row) => row.path)]));
  const material =
    (await workspace.load<MapperMaterial>('material')) ??
    (await workspace.save('material', await prepareMaterial(model, fitted, data.syntheticHands, progress)));
  const state =
    (await workspace.load<TrainingState>('checkpoint')) ??
    startTraining(
      base?.weights ??
        createWeights(new Random('mapper', seed), (parameter) =>
          uNet(parameter, { ...spec, maps: MAPPER_OUTPUTS }, tf.zeros([1, MAP_SIDE, MAP_SIDE, MAPPER_CHANNELS])),
        ),
    );
  const plan = { seed, syntheticShare: data.syntheticShare, groups: training.groups };
  const recent: Losses[] = [];
  await fit(state, {
    training,
    setting: { mapping: material },
    batch: (run, step) => run('mapperBatch', plan, step),
    loss(parameter, batch) {
      const { loss, losses } = mapperLoss(parameter, spec, batch);
      recent.push(losses);
      return loss;
    },
    figures() {
      const all = recent.splice(0);
      const meanOf = (name: keyof Losses): number => all.reduce((sum, losses) => sum + losses[name] / all.length, 0);
      return (Object.keys(all[0]) as (keyof Losses)[]).map((name) => `, ${name} ${meanOf(name).toFixed(3)}`).join('');
    },
    workspace,
    progress,
    log,
  });
  const slopes = await qualitySlopes(state.weights, material, recipe, plan, options);
  await savePart('mapper', out, { spec, weights: { ...state.weights, [QUALITY_SLOPES]: slopes } });
  await workspace.remove();
}
