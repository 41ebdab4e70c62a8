/** A model: a network's shape and weights, its calibration, and what they were fitted on. */
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import type { ModelInfo } from './types.js';
import { InputError, messageOf } from '../util/errors.js';
import { readLimited } from '../util/files.js';
import { type Calibration, calibrationSchema } from '../match/calibration.js';
import { packagePath } from '../util/package.js';
import { DEFAULT_MODEL } from './default-model.js';
import { EXTRACTOR_VERSION } from '../graph/pattern.js';
import { loadPart, type Part, PARTS, type UNetWeights } from './part-file.js';
import { provenanceSchema } from './provenance.js';
import { calibrationOfReleased } from './released-models.js';
import { upgradedMapper, upgradedNetwork, WEIGHT_FORMAT } from './upgrades.js';
import { networkSpec, uNetSpec } from '../network/spec.js';
import { digestOf, MAX_WEIGHT_FILE_BYTES, parseWeightFile } from '../network/weight-file.js';
import type { Weights } from '../network/weights.js';

const MODEL_EXTENSION = '.safetensors';

const ID_DIGITS = 16;

export const modelDescription = z.object({
  format: z.literal([1, 2, WEIGHT_FORMAT]),
  name: z.string(),
  network: networkSpec,
  finder: uNetSpec.optional(),
  mapper: uNetSpec.optional(),
  calibration: z.looseObject({}),
  fittedOn: provenanceSchema,
  calibratedOn: provenanceSchema,
  recalibrated: z.boolean().optional(),
});

/** A model as a file has it. It lacks a calibration if that was fitted to other scoring code. */
export interface StoredModel extends Omit<z.infer<typeof modelDescription>, 'format' | Part | 'calibration'> {
  readonly weights: Weights;
  /** In place of the shipped ones. */
  readonly finder?: UNetWeights;
  readonly mapper?: UNetWeights;
  readonly calibration?: Calibration;
}

export interface Model extends StoredModel {
  readonly calibration: Calibration;
}

export const partOf = async (model: StoredModel, part: Part): Promise<UNetWeights> => model[part] ?? loadPart(part);

export function calibrated(model: StoredModel, file: string): Model {
  if (model.calibration !== undefined) return model as Model;
  throw new InputError(
    `${file}: its calibration was fitted to another version of the score. The weights are whole: ` +
      'refit it with "veingraph calibrate <dataset> --model <this model> --out <new file>".',
  );
}

export function shippedModels(): string[] {
  return readdirSync(packagePath('models'))
    .filter((file) => file.endsWith(MODEL_EXTENSION))
    .map((file) => path.basename(file, MODEL_EXTENSION))
    .filter((name) => !PARTS.some((part) => part === name));
}

/** A shipped model's name, or else a path. */
export async function loadModel(nameOrPath = DEFAULT_MODEL): Promise<Model> {
  return parseModel(await readModelFile(nameOrPath), nameOrPath);
}

/** For work that brings a new calibration. */
export async function loadStoredModel(nameOrPath = DEFAULT_MODEL): Promise<StoredModel> {
  return parseStored(await readModelFile(nameOrPath), nameOrPath);
}

export function readModelFile(nameOrPath: string): Promise<Buffer> {
  const shipped = shippedModels();
  const file = shipped.includes(nameOrPath) ? packagePath('models', nameOrPath + MODEL_EXTENSION) : nameOrPath;
  return readLimited(file, MAX_WEIGHT_FILE_BYTES).catch((error: unknown) => {
    throw new InputError(`${messageOf(error)}. Give a model file, or one of: ${shipped.join(', ')}.`);
  });
}

/** `file` names the bytes in messages. */
export function parseModel(bytes: Buffer, file: string): Model {
  return calibrated(parseStored(bytes, file), file);
}

function renamed(weights: Weights, rename: (name: string) => string | false): Weights {
  return Object.fromEntries(
    Object.entries(weights).flatMap(([name, weight]) => (rename(name) ? [[rename(name), weight]] : [])),
  );
}

function parseStored(bytes: Buffer, file: string): StoredModel {
  try {
    const stored = parseWeightFile(bytes);
    if (Number(Object(stored.description).format) > WEIGHT_FORMAT) throw new Error('it needs a newer veingraph');
    const parsed = modelDescription.safeParse(stored.description);
    if (!parsed.success) throw new Error('it does not describe a model');
    const { finder, mapper, calibration, ...described } = parsed.data;
    const weights = renamed(stored.weights, (name) => !PARTS.some((part) => name.startsWith(`${part}.`)) && name);
    const weightsOf = (part: Part): Weights =>
      renamed(stored.weights, (name) => name.startsWith(`${part}.`) && name.slice(part.length + 1));
    const isOld = parsed.data.format < WEIGHT_FORMAT;
    return {
      ...described,
      weights: isOld ? upgradedNetwork(weights) : weights,
      finder: finder && { spec: finder, weights: weightsOf('finder') },
      mapper: mapper && { spec: mapper, weights: isOld ? upgradedMapper(weightsOf('mapper')) : weightsOf('mapper') },
      calibration: calibrationSchema.safeParse(calibration).data ?? calibrationOfReleased(calibration, weights),
    };
  } catch (error) {
    const cause = error instanceof SyntaxError ? 'it is of another kind' : messageOf(error);
    throw new InputError(`${file}: cannot read the model: ${cause}`, { cause: error });
  }
}

/** The weights of a model's own finder or mapper have its name before theirs. */
export const allWeights = (model: StoredModel): Weights =>
  Object.assign(
    {},
    model.weights,
    ...PARTS.map((part) => renamed(model[part]?.weights ?? {}, (name) => `${part}.${name}`)),
  );

/** Hashing takes milliseconds, and both the matcher and the description need the id at each start. */
const ids = new WeakMap<StoredModel, string>();

export function modelId(model: StoredModel): string {
  const shape = JSON.stringify([EXTRACTOR_VERSION, networkSpec.parse(model.network)]);
  const id = ids.get(model) ?? digestOf(shape, allWeights(model)).slice(0, ID_DIGITS);
  ids.set(model, id);
  return id;
}

export function describeModel(model: Model): ModelInfo {
  const { name, network, calibration, fittedOn, calibratedOn, recalibrated = false } = model;
  return {
    name,
    id: modelId(model),
    calibrationId: digestOf(JSON.stringify(calibrationSchema.parse(calibration)), {}).slice(0, ID_DIGITS),
    recalibrated,
    embeddingSize: network.embedding,
    measuredUpTo: calibration.measuredUpTo,
    trainedOn: fittedOn,
    calibratedOn,
  };
}
