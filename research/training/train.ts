/** From labelled images and a recipe to a calibrated model file. */
import { identityOf } from '../datasets/labels.js';
import type { DatasetRow } from '../datasets/types.js';
import { InputError } from '../../src/util/errors.js';
import type { Backend, BackendChoice } from '../../src/network/backends.js';
import { describeModel, loadModel, type Model, prepareModelFile, saveModel } from '../../src/engine/model-file.js';
import { initialWeights, Network } from '../../src/network/network.js';
import { provenanceOf } from '../../src/engine/provenance.js';
import { useTrainingBackend } from '../../src/network/tf.js';
import { EXAMPLE_INPUT } from '../../src/engine/vein-input.js';
import type { Progress } from '../../src/util/progress.js';
import { calibrateOn, LEAST_HANDS } from './calibrate.js';
import { fit } from './fit.js';
import { holdOut, prepare, type Prepared } from './material.js';
import { startTraining, type TrainingState } from './optimiser.js';
import { loadRecipe } from './recipe.js';
import { validate, type Validation, validationSet } from './validate.js';
import { whitened } from './whiten.js';
import { Workspace } from './workspace.js';

export interface TrainOptions {
  /** The model file to write. It must not exist. */
  readonly out: string;
  /** A shipped recipe or a recipe file; by default `gcan`, or `fine-tune` with `fromModel`. */
  readonly recipe?: string;
  readonly fromModel?: string;
  readonly backend?: BackendChoice;
  readonly seed?: number;
  /** Replaces the recipe's number of steps. */
  readonly steps?: number;
  readonly progress?: Progress;
  readonly log?: (line: string) => void;
}

export interface TrainResult {
  readonly model: string;
  readonly id: string;
  readonly backend: Backend;
  readonly steps: number;
  readonly measuredUpTo: number;
  /** On the held-out people. */
  readonly embeddingEer: number;
  readonly nodeF1: number;
}

/** Stands in while impostors are scored, where only their evidence is read. */
const UNCALIBRATED: Model['calibration'] = {
  knots: [
    [0, 0],
    [1, 1],
  ],
  measuredUpTo: 0,
};

export async function train(rows: readonly DatasetRow[], options: TrainOptions): Promise<TrainResult> {
  const { out, seed = 1, progress, log } = options;
  await prepareModelFile(out);
  const base = options.fromModel === undefined ? undefined : await loadModel(options.fromModel);
  const recipe = await loadRecipe(options.recipe ?? (base ? 'fine-tune' : 'gcan'));
  const network = base?.network ?? recipe.network;
  if (network === undefined)
    throw new InputError(`The recipe "${recipe.name}" describes no network. Give --from-model.`);
  const plan = {
    network,
    seed,
    data: recipe.data,
    training: { ...recipe.training, steps: options.steps ?? recipe.training.steps },
  };
  const split = holdOut(rows, recipe, seed);
  const heldOutHands = new Set(split.heldOut.map(identityOf)).size;
  if (heldOutHands < LEAST_HANDS) {
    throw new InputError(
      `Too few people: the recipe holds out ${heldOutHands} hands, and calibration needs ${LEAST_HANDS}.`,
    );
  }
  const backend = await useTrainingBackend(options.backend);
  log?.(`Back end: ${backend}`);

  const workspace = new Workspace(
    out,
    JSON.stringify([plan, base && describeModel(base).id, rows.map((row) => [row.path, identityOf(row)])]),
  );
  const prepared =
    (await workspace.load<Prepared>('material')) ??
    (await workspace.save('material', await prepare(split, recipe, seed, progress)));
  for (const reason of prepared.leftOut) log?.(`Left out ${reason}`);
  const state =
    (await workspace.load<TrainingState>('checkpoint')) ??
    startTraining(base?.weights ?? initialWeights(network, EXAMPLE_INPUT, seed));
  if (state.step > 0) log?.(`Resuming at step ${state.step}`);

  const heldOut = validationSet(prepared.heldOut);
  const validateWith = (weights: Model['weights']): Validation => {
    const current = new Network(network, weights);
    const figures = validate(current, heldOut);
    current.dispose();
    return figures;
  };
  const losses: number[] = [];
  await fit(state, prepared.material, plan, async (loss) => {
    losses.push(loss);
    progress?.('Training', state.step, plan.training.steps);
    if (state.step % plan.training.checkpointEvery !== 0 && state.step < plan.training.steps) return;
    await workspace.save('checkpoint', state);
    const { embeddingEer, nodeF1 } = validateWith(state.weights);
    const meanLoss = losses.reduce((sum, value) => sum + value) / losses.splice(0).length;
    log?.(
      `Step ${state.step}: loss ${meanLoss.toFixed(3)}; held out: embedding EER ${(100 * embeddingEer).toFixed(2)}%, node F1 ${nodeF1.toFixed(3)}`,
    );
  });

  const weights = await whitened(state.weights, prepared.material, plan, progress);
  const fittedOn = provenanceOf(prepared.fittedOn, ...(base ? [base.fittedOn] : []));
  const fitted = {
    name: recipe.name,
    network,
    weights,
    fittedOn,
    calibration: UNCALIBRATED,
    calibratedOn: provenanceOf([]),
  };
  const { model } = await calibrateOn(
    fitted,
    split.heldOut,
    { ...recipe.calibration, degraded: recipe.data.degradedCopies > 0 },
    progress,
  );
  await saveModel(out, model);
  await workspace.remove();
  const { id, measuredUpTo } = describeModel(model);
  return { model: out, id, backend, steps: state.step, measuredUpTo, ...validateWith(weights) };
}
