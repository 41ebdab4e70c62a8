/** Templates as bytes. They are derived data, tagged with their model, so their layout may change with its id. */
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { z } from 'zod';
import { packSketch } from '../match/sketch.js';
import { bytesOf, pack, unpack } from '../util/container.js';
import { InputError } from '../util/errors.js';
import type { Template } from './types.js';

/** Five times a shipped model's template. */
const MAX_TEMPLATE_BYTES = 2 ** 18;

/** Earlier versions stored fewer parts and labels. Their galleries are checked, exported and rekeyed before a reindex. */
const PARTS = { least: 8, most: 10 };

const header = z.object({
  modelId: z.string(),
  quality: z.number(),
  repeatedPoses: z.int().optional(),
  placement: z.object({ x: z.number(), y: z.number(), scale: z.number() }),
  traits: z.array(z.number()),
  lengths: z.array(z.int()).min(PARTS.least).max(PARTS.most),
});

export function encodeTemplate(template: Template): Uint8Array {
  try {
    const { embedding, graph, features, pooled, veins, descriptors, coarse, ...labels } = template;
    const { x, y, tangent, edges } = graph;
    const parts = [embedding, x, y, tangent, pooled, edges, features, veins, descriptors, coarse];
    const lengths = parts.map((part) => part.byteLength);
    return deflateRawSync(pack(header.parse({ ...labels, lengths }), ...parts), { level: 1 });
  } catch (cause) {
    throw new InputError('That is not a template.', { cause });
  }
}

export function decodeTemplate(bytes: Uint8Array): Template {
  try {
    const stored = unpack(inflateRawSync(bytes, { maxOutputLength: MAX_TEMPLATE_BYTES }));
    const { lengths, ...labels } = header.parse(stored.header);
    let end = 0;
    const parts = lengths.map((length) => bytesOf(stored.body, end, (end += length)));
    const [embedding, x, y, tangent, pooled] = parts.slice(0, 5).map((part) => new Float32Array(part));
    const [features, veins, descriptors, coarse] = [6, 7, 8, 9].map((at) => new Int8Array(parts[at] ?? []));
    const graph = { x, y, tangent, edges: new Uint8Array(parts[5]) };
    return { ...labels, embedding, graph, features, pooled, veins, descriptors, coarse };
  } catch (cause) {
    throw new InputError('These bytes are not a template of this version of veingraph.', { cause });
  }
}

/** The small part of a template that the cheap stage of a search reads. Biometric data too. */
export function sketchOf({ graph, features }: Template): Uint8Array {
  return packSketch(graph, features);
}
