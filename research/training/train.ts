/** From labelled images and a recipe to a calibrated model file. */
import { identityOf } from '../datasets/labels.js';
import type { DatasetRow } from '../datasets/types.js';
import { InputError } from '../../src/util/errors.js';
import type { Backend } from './backend-names.js';
import { describeModel, loadStoredModel, type Model, modelId } from '../../src/engine/model-file.js';
import { halved, prepareModelFile, provenanceOf, saveModel } from './saving.js';
import { Network } from '../../src/network/network.js';
import { initialWeights } from './initial-weights.js';
import { useTrainingBackend } from './backends.js';
import { EXAMPLE_INPUT } from '../../src/engine/vein-input.js';
import { encodeGraphs } from '../../src/network/encoder.js';
import { trainFinder } from '../finder/train.js';
import { trainMapper } from '../veins/train.js';
import { adapt } from './adapt.js';
import { checkArguments, rowsToFitOn, type TrainOptions } from './arguments.js';
import { objective } from './objective.js';
import { LEAST_HANDS } from './calibration/calibrate.js';
import { fit } from './fit.js';
import { holdOut, prepare } from './material.js';
import { freezing, mapWeights } from './optimiser.js';
import { loadRecipe } from './recipe.js';
import { validate, type Validation, validationSet } from './validate.js';
import { withProjection } from './projection.js';
import { Workspace } from './workspace.js';

export type { TrainOptions };

/** A finder's or a mapper's recipe gives the first three alone. */
export interface TrainResult {
  readonly model: string;
  readonly backend: Backend;
  readonly steps: number;
  readonly id?: string;
  readonly measuredUpTo?: number;
  /** On the held-out people. */
  readonly embeddingEer?: number;
  readonly nodeF1?: number;
  /** False where there were too few people for a new calibration, so that an earlier one could only become stricter. */
  readonly refitted?: boolean;
}

/** A recipe may reshape the network of the model that it starts from. Each weight that keeps its shape carries over. */
function inherited(
  fresh: Model['weights'],
  old: Model['weights'] = {},
  keeps: (name: string) => boolean,
): Model['weights'] {
  return Object.fromEntries(
    Object.entries(fresh).map(([name, weight]) => [
      name,
      keeps(name) && old[name]?.shape.join() === weight.shape.join() ? old[name] : weight,
    ]),
  );
}

export async function train(all: readonly DatasetRow[], options: TrainOptions): Promise<TrainResult> {
  checkArguments('train', all, options);
  const rows = rowsToFitOn(all, options);
  const { out, seed = 1, progress, log } = options;
  await prepareModelFile(out);
  const base = options.fromModel === undefined ? undefined : await loadStoredModel(options.fromModel);
  const recipe = await loadRecipe(options.recipe ?? (base ? 'fine-tune' : 'gcan'));
  if ('finder' in recipe || 'mapper' in recipe) {
    const backend = await useTrainingBackend(options.backend);
    const steps = options.steps ?? recipe.training.steps;
    if ('mapper' in recipe) await trainMapper(rows, { ...recipe, training: { ...recipe.training, steps } }, options);
    else await trainFinder(rows, { ...recipe, training: { ...recipe.training, steps } }, options);
    return { model: out, backend, steps };
  }
  const network = recipe.network ?? base?.network;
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
  if (!base?.calibration && heldOutHands < LEAST_HANDS.uncalibrated) {
    throw new InputError(
      `Too few hands: calibration needs ${LEAST_HANDS.uncalibrated} that the weights are not fitted on, and the recipe "${recipe.name}" ` +
        `holds out ${heldOutHands} of these ${new Set(rows.map(identityOf)).size}. ` +
        `Give at least ${Math.ceil(LEAST_HANDS.uncalibrated / recipe.data.heldOut)} hands, or a --recipe file with a larger data.heldOut.`,
    );
  }
  const backend = await useTrainingBackend(options.backend);
  log?.(`Back end: ${backend}`);
  const fresh = initialWeights(network, EXAMPLE_INPUT, seed);
  // No gradient reaches the joining matrix, so an inherited one would make every later checkpoint seem worse.
  const start = inherited(fresh, base?.weights, (name) => !(recipe.network && name.startsWith('aggregator.joint')));
  const { frozen = [] } = recipe.training;
  const unknown = frozen.find((prefix) => !Object.keys(start).some((name) => name.startsWith(prefix)));
  if (unknown) throw new InputError(`The recipe "${recipe.name}" freezes "${unknown}", but no weight has that name.`);

  const workspace = new Workspace(
    out,
    JSON.stringify([plan, base && modelId(base), rows.map((row) => [row.path, identityOf(row)])]),
  );
  const prepared = await workspace.once('material', async () =>
    prepare(base ?? (await loadStoredModel()), split, recipe, seed, progress),
  );
  for (const reason of prepared.leftOut) log?.(`Left out ${reason}`);

  const heldOut = validationSet(prepared.heldOut);
  const validateWith = (weights: Model['weights']): Validation => {
    const current = new Network(network, weights);
    const figures = validate(current, heldOut);
    current.dispose();
    return figures;
  };
  const best = await fit(start, {
    training: plan.training,
    retained: base && recipe.training.retained,
    setting: { material: prepared.material },
    batch: (run, step) => run('batch', plan, step),
    loss(weights, batch) {
      const parameter = freezing(weights, (name) => frozen.some((prefix) => name.startsWith(prefix)));
      return objective(parameter, plan, batch, encodeGraphs(parameter, network, batch.graphs));
    },
    validate(weights) {
      const { embeddingEer, nodeF1 } = validateWith(weights);
      const details = `embedding EER ${(100 * embeddingEer).toFixed(2)}%, node F1 ${nodeF1.toFixed(3)}`;
      return { loss: embeddingEer + 1 - nodeF1, details };
    },
    workspace,
    progress,
    log,
  });

  // Fine-tuning keeps the embedding's last matrix, which was fitted on far more hands than a site has.
  const weights = recipe.network
    ? await withProjection(best, prepared.material, plan, progress)
    : mapWeights(best, halved);
  const fittedOn = provenanceOf(prepared.fittedOn, ...(base ? [base.fittedOn] : []));
  const fitted = {
    name: recipe.name,
    network,
    weights,
    finder: base?.finder,
    mapper: base?.mapper,
    fittedOn,
    calibration: base?.calibration,
    calibratedOn: base?.calibratedOn ?? provenanceOf([]),
  };
  const kinds = { ...recipe.calibration, degraded: recipe.data.degradedCopies > 0, everyone: true };
  const { model, refitted } = await adapt({ original: base, changed: fitted, rows, plan: kinds, progress });
  await saveModel(out, model);
  await workspace.remove();
  const { id, measuredUpTo } = describeModel(model);
  return { model: out, id, backend, steps: plan.training.steps, measuredUpTo, ...validateWith(weights), refitted };
}
