/** Writes the files of models and their parts, which the engine only reads. */
import { constants, existsSync } from 'node:fs';
import { access, mkdir } from 'node:fs/promises';
import path from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { allWeights, type Model, modelDescription } from '../../src/engine/model-file.js';
import type { Part, UNetWeights } from '../../src/engine/part-file.js';
import { nameMark, pixelMark, type Provenance, type SeenImage } from '../../src/engine/provenance.js';
import { WEIGHT_FORMAT } from '../../src/engine/upgrades.js';
import { checksumOf } from '../../src/network/weight-file.js';
import type { Weights } from '../../src/network/weights.js';
import { pack } from '../../src/util/container.js';
import { InputError } from '../../src/util/errors.js';

const bitsOf = (values: Float32Array): Uint32Array => new Uint32Array(values.buffer, values.byteOffset, values.length);

/** The values rounded to bfloat16, the upper half of their bits. A weight of such values takes half the room in a file. */
export function halved(values: Float32Array): Float32Array {
  return new Float32Array(bitsOf(values).map((bits) => (bits + 0x8000) & 0xffff0000).buffer);
}

const storedForm = (values: Float32Array): Float32Array | Uint16Array =>
  bitsOf(values).some((bits) => bits & 0xffff) ? values : Uint16Array.from(bitsOf(values), (bits) => bits >>> 16);

export async function writeWeightFile(file: string, description: unknown, weights: Weights): Promise<void> {
  const veingraph = JSON.stringify(description);
  const sha256 = checksumOf(description, weights);
  let end = 0;
  const parts = Object.values(weights).map(({ values }) => storedForm(values));
  const entries = Object.entries(weights).map(([name, { shape, values }], k) => [
    name,
    { dtype: parts[k] === values ? 'F32' : 'BF16', shape, data_offsets: [end, (end += parts[k].byteLength)] },
  ]);
  const header = { __metadata__: { veingraph, sha256 }, ...Object.fromEntries(entries) };
  await writeFileAtomic(file, pack(header, ...parts));
}

/** Fails now, and not after the work, if a new model cannot be written there. */
export async function prepareModelFile(file: string): Promise<void> {
  if (existsSync(file)) throw new InputError(`${file} exists, and a gallery may depend on it. Choose another --out.`);
  await mkdir(path.dirname(file), { recursive: true });
  await access(path.dirname(file), constants.W_OK);
}

export async function saveModel(file: string, model: Model): Promise<void> {
  const described = modelDescription.parse({
    ...model,
    format: WEIGHT_FORMAT,
    finder: model.finder?.spec,
    mapper: model.mapper?.spec,
  });
  await writeWeightFile(file, described, allWeights(model));
}

export async function savePart(part: Part, file: string, { spec, weights, fittedOn }: UNetWeights): Promise<void> {
  await writeWeightFile(file, { format: WEIGHT_FORMAT, [part]: spec, fittedOn }, weights);
}

export function provenanceOf(images: readonly SeenImage[], ...earlier: (Provenance | undefined)[]): Provenance {
  const merged = (marks: string[], key: keyof Provenance): string[] =>
    [...new Set([...marks, ...earlier.flatMap((record) => record?.[key] ?? [])])].sort();
  return {
    pixels: merged(images.map(pixelMark), 'pixels'),
    names: merged(
      images.flatMap((image) => nameMark(image.path)),
      'names',
    ),
  };
}
