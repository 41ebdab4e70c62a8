/** Weights and a JSON description in one safetensors file, with a checksum of both. */
import { createHash } from 'node:crypto';
import { z } from 'zod';
import { bytesOf, unpack } from '../util/container.js';
import type { Weight, Weights } from './weights.js';

/** A checkpoint of the largest network that a recipe can sensibly ask for fits. */
export const MAX_WEIGHT_FILE_BYTES = 512 * 2 ** 20;

const tensorEntry = z.object({
  dtype: z.literal(['F32', 'BF16']),
  shape: z.array(z.int()),
  data_offsets: z.tuple([z.int(), z.int()]),
});
const fileHeader = z
  .object({ __metadata__: z.object({ veingraph: z.string(), sha256: z.string() }) })
  .catchall(tensorEntry);

const byName = <T>(record: Record<string, T>): [string, T][] =>
  Object.entries(record).sort(([a], [b]) => (a < b ? -1 : 1));

function hashInOrder(description: string, weights: readonly [string, Weight][]): string {
  const hash = createHash('sha256').update(description);
  for (const [name, { shape, values }] of weights) hash.update(`${name}:${shape.join()};`).update(values);
  return hash.digest('hex');
}

/** The same in whatever order the weights come: other safetensors tools sort them. */
export const digestOf = (description: string, weights: Weights): string => hashInOrder(description, byName(weights));

const sortedKeys = (_key: string, value: unknown): unknown =>
  value?.constructor === Object ? Object.fromEntries(byName(value as Record<string, unknown>)) : value;

export const checksumOf = (description: unknown, weights: Weights): string =>
  digestOf(JSON.stringify(description, sortedKeys), weights);

function widened(halves: Uint16Array): ArrayBuffer {
  const bits = new Uint32Array(halves.length);
  for (let i = 0; i < bits.length; i++) bits[i] = halves[i] << 16;
  return bits.buffer;
}

export function parseWeightFile(bytes: Uint8Array): { description: unknown; weights: Weights } {
  const { header, body } = unpack(bytes);
  const parsed = fileHeader.safeParse(header);
  if (!parsed.success) throw new Error('it was not written by veingraph');
  const { __metadata__: metadata, ...entries } = parsed.data;
  const weights: Weights = {};
  const stored = Object.entries(entries).sort(([, a], [, b]) => a.data_offsets[0] - b.data_offsets[0]);
  for (const [name, { dtype, shape, data_offsets: offsets }] of stored) {
    const data = bytesOf(body, ...offsets);
    weights[name] = { shape, values: new Float32Array(dtype === 'F32' ? data : widened(new Uint16Array(data))) };
  }
  const description: unknown = JSON.parse(metadata.veingraph);
  const isWhole =
    metadata.sha256 === checksumOf(description, weights) ||
    // Files of release 0.1.0 hashed the description's text, and the weights in the order of their data.
    metadata.sha256 === hashInOrder(metadata.veingraph, Object.entries(weights));
  if (!isWhole) throw new Error('it is damaged: its checksum is wrong');
  return { description, weights };
}
