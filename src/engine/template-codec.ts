/** Templates as bytes. They are derived data, tagged with their model, so their layout may change with its id. */
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { bytesOf, pack, unpack } from '../util/container.js';
import { packSketch } from '../match/sketch.js';
import type { Template } from './types.js';

type Header = Pick<Template, 'modelId' | 'quality' | 'placement' | 'fineness'> & { lengths: number[] };

export function encodeTemplate({
  modelId,
  quality,
  placement,
  fineness,
  embedding,
  graph,
  features,
  pooled,
  veins,
}: Template): Uint8Array {
  const parts = [embedding, graph.x, graph.y, graph.tangent, pooled, graph.edges, features, veins];
  const header: Header = { modelId, quality, placement, fineness, lengths: parts.map((part) => part.byteLength) };
  return deflateRawSync(pack(header, ...parts), { level: 1 });
}

export function decodeTemplate(bytes: Uint8Array): Template {
  const { header, body } = unpack(inflateRawSync(bytes));
  const { lengths, ...labels } = header as Header;
  let end = 0;
  const parts = lengths.map((length) => bytesOf(body, end, (end += length)));
  const [embedding, x, y, tangent, pooled] = parts.slice(0, 5).map((part) => new Float32Array(part));
  const [edges, features, veins] = parts.slice(5);
  return {
    ...labels,
    embedding,
    graph: { x, y, tangent, edges: new Uint8Array(edges) },
    features: new Int8Array(features),
    pooled,
    veins: new Int8Array(veins),
  };
}

/** The small part of a template that the cheap stage of a search reads. Biometric data too. */
export function sketchOf({ graph, features }: Template): Uint8Array {
  return packSketch(graph, features);
}
