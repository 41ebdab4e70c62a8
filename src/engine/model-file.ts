/** A model: a network's shape and weights, its calibration, and what they were fitted on. */
import { constants, existsSync, readdirSync } from 'node:fs';
import { access, mkdir } from 'node:fs/promises';
import path from 'node:path';
import { z } from 'zod';
import type { ModelInfo } from './types.js';
import { InputError, messageOf } from '../util/errors.js';
import { readLimited } from '../util/files.js';
import { calibrationSchema } from '../match/calibration.js';
import { packagePath } from '../util/package.js';
import { DEFAULT_MODEL } from './default-model.js';
import { provenanceOf } from './provenance.js';
import { networkSpec } from '../network/spec.js';
import { digestOf, MAX_WEIGHT_FILE_BYTES, parseWeightFile, writeWeightFile } from '../network/weight-file.js';
import type { Weights } from '../network/weights.js';

const MODEL_EXTENSION = '.safetensors';

const MODEL_FORMAT = 1;

/** Raise it with any change that alters the template of an image: galleries then know to reindex. */
const EXTRACTOR_VERSION = 1;

const ID_DIGITS = 16;

const provenance = z.object({ pixels: z.array(z.string()).readonly(), names: z.array(z.string()).readonly() });

const description = z.object({
  format: z.literal(MODEL_FORMAT),
  name: z.string(),
  network: networkSpec,
  calibration: calibrationSchema,
  fittedOn: provenance,
  calibratedOn: provenance,
  recalibrated: z.boolean().optional(),
});

export interface Model extends Omit<z.infer<typeof description>, 'format'> {
  readonly weights: Weights;
}

export function shippedModels(): string[] {
  return readdirSync(packagePath('models'))
    .filter((file) => file.endsWith(MODEL_EXTENSION))
    .map((file) => path.basename(file, MODEL_EXTENSION));
}

/** A shipped model's name, or else a path. */
export async function loadModel(nameOrPath = DEFAULT_MODEL): Promise<Model> {
  return parseModel(await readModelFile(nameOrPath), nameOrPath);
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
  try {
    const stored = parseWeightFile(bytes);
    if (Number(Object(stored.description).format) > MODEL_FORMAT) throw new Error('it needs a newer veingraph');
    const parsed = description.safeParse(stored.description);
    if (!parsed.success) throw new Error('it does not describe a model');
    return { ...parsed.data, weights: stored.weights };
  } catch (error) {
    const cause = error instanceof SyntaxError ? 'it is of another kind' : messageOf(error);
    throw new InputError(`${file}: cannot read the model: ${cause}`, { cause: error });
  }
}

/** Fails now, and not after the work, if a new model cannot be written there. */
export async function prepareModelFile(file: string): Promise<void> {
  if (existsSync(file)) throw new InputError(`${file} exists, and a gallery may depend on it. Choose another --out.`);
  await mkdir(path.dirname(file), { recursive: true });
  await access(path.dirname(file), constants.W_OK);
}

export async function saveModel(file: string, { weights, ...described }: Model): Promise<void> {
  await writeWeightFile(file, { ...described, format: MODEL_FORMAT }, weights);
}

export function describeModel(model: Model): ModelInfo {
  const { name, network, weights, calibration, fittedOn, calibratedOn, recalibrated = false } = model;
  return {
    name,
    id: digestOf(JSON.stringify([EXTRACTOR_VERSION, networkSpec.parse(network)]), weights).slice(0, ID_DIGITS),
    calibrationId: digestOf(JSON.stringify(calibration), {}).slice(0, ID_DIGITS),
    recalibrated,
    embeddingSize: network.embedding,
    measuredUpTo: calibration.measuredUpTo,
    trainedOn: provenanceOf([], fittedOn, calibratedOn),
  };
}
