/** Which model a gallery works with: the one that the caller names, or else the one that it remembers. */
import { readStoredModel } from '../db/tables/model.js';
import { calibrationIdOf, type GalleryState, type Vault } from '../db/vault.js';
import { ModelMismatchError } from '../db/errors.js';
import { DEFAULT_MODEL } from '../src/engine/default-model.js';
import { parseModel, readModelFile, shippedModels } from '../src/engine/model-file.js';
import { recogniserOf } from '../src/engine/open.js';
import type { Recogniser, RecogniserOptions } from '../src/engine/types.js';
import type { DecisionContext } from '../verify/hand-score.js';

export interface EngineOptions extends RecogniserOptions {
  /** A recogniser to use in place of `model` and `workers`. It stays open when the gallery is closed. */
  readonly recogniser?: Recogniser;
  readonly notify?: (message: string) => void;
}

interface Source {
  readonly bytes: Buffer;
  readonly label: string;
  /** A shipped model is remembered by its name alone, so that an upgrade brings its successor. */
  readonly shipped: boolean;
}

async function named(model: string): Promise<Source> {
  return { bytes: await readModelFile(model), label: model, shipped: shippedModels().includes(model) };
}

async function remembered(vault: Vault, { model_name, calibration_id, samples }: GalleryState): Promise<Source> {
  const { label } = vault.store;
  const bytes = await readStoredModel(vault);
  if (bytes) return { bytes, label: `The model ${model_name} in ${label}`, shipped: false };
  if (calibration_id === null) {
    if (model_name !== null && shippedModels().includes(model_name)) return named(model_name);
    if (samples === 0) return named(DEFAULT_MODEL);
  }
  throw new ModelMismatchError(
    `${label} was made with a model file, ${model_name}, that it holds no copy of. ` +
      'Run "veingraph reindex --model" with that file or another model, and it will remember it.',
  );
}

export async function openContext(vault: Vault, options: EngineOptions): Promise<DecisionContext> {
  if (options.recogniser) {
    return { vault, recogniser: options.recogniser, model: { ...options.recogniser.model, file: null, chosen: true } };
  }
  const state = await vault.state();
  const chosen = options.model !== undefined;
  const { bytes, label, shipped } = chosen ? await named(options.model) : await remembered(vault, state);
  const recogniser = await recogniserOf(parseModel(bytes, label), options.workers ?? 0);
  const model = { ...recogniser.model, file: shipped ? null : bytes, chosen };
  if (chosen && state.samples > 0 && state.model_id === model.id && state.calibration_id !== calibrationIdOf(model)) {
    options.notify?.(
      `Using the calibration of ${label}, not the gallery's own. Only "veingraph reindex --model" changes that for good.`,
    );
  }
  return { vault, recogniser, model };
}
