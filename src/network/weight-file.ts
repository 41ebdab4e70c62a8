/** Weights and a JSON description in one safetensors file, with a checksum of both. */
import { createHash } from 'node:crypto';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { bytesOf, pack, unpack } from '../util/container.js';
import type { Weights } from './weights.js';

/** A checkpoint of the largest network that a recipe can sensibly ask for fits. */
export const MAX_WEIGHT_FILE_BYTES = 512 * 2 ** 20;

const tensorEntry = z.object({
  dtype: z.literal('F32'),
  shape: z.array(z.int()),
  data_offsets: z.tuple([z.int(), z.int()]),
});
const fileHeader = z
  .object({ __metadata__: z.object({ veingraph: z.string(), sha256: z.string() }) })
  .catchall(tensorEntry);

export function digestOf(description: string, weights: Weights): string {
  const hash = createHash('sha256').update(description);
  for (const [name, { shape, values }] of Object.entries(weights))
    hash.update(`${name}:${shape.join()};`).update(values);
  return hash.digest('hex');
}

export async function writeWeightFile(file: string, description: unknown, weights: Weights): Promise<void> {
  const veingraph = JSON.stringify(description);
  let end = 0;
  const entries = Object.entries(weights).map(([name, { shape, values }]) => [
    name,
    { dtype: 'F32', shape, data_offsets: [end, (end += values.byteLength)] },
  ]);
  const header = { __metadata__: { veingraph, sha256: digestOf(veingraph, weights) }, ...Object.fromEntries(entries) };
  await writeFileAtomic(file, pack(header, ...Object.values(weights).map(({ values }) => values)));
}

export function parseWeightFile(bytes: Uint8Array): { description: unknown; weights: Weights } {
  const { header, body } = unpack(bytes);
  const parsed = fileHeader.safeParse(header);
  if (!parsed.success) throw new Error('it was not written by veingraph');
  const { __metadata__: metadata, ...entries } = parsed.data;
  const weights: Weights = {};
  for (const [name, { shape, data_offsets: offsets }] of Object.entries(entries)) {
    weights[name] = { shape, values: new Float32Array(bytesOf(body, ...offsets)) };
  }
  if (digestOf(metadata.veingraph, weights) !== metadata.sha256)
    throw new Error('it is damaged: its checksum is wrong');
  return { description: JSON.parse(metadata.veingraph), weights };
}
