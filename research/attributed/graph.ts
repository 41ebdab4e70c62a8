/** Any graph with numbers on its nodes, as users of `veingraph/graph` give it. */
import { InputError } from '../../src/util/errors.js';
import type { GraphInput } from '../../src/network/batch.js';

/** Attention and assignment are dense, so time and memory grow with the square of this or faster. */
const MAX_GRAPH_NODES = 1024;

export interface AttributedGraph {
  /** One row of equal length a node. */
  readonly features: readonly (readonly number[])[];
  /** Without positions, only edges make neighbours. */
  readonly positions?: readonly (readonly [number, number])[];
  readonly edges: readonly (readonly [number, number])[];
}

export function toInput({ features, positions, edges }: AttributedGraph, inputs: number): GraphInput {
  const nodes = features.length;
  if (nodes < 1 || nodes > MAX_GRAPH_NODES)
    throw new InputError(`A graph needs 1 to ${MAX_GRAPH_NODES} nodes, and has ${nodes}.`);
  const faulty = features.findIndex((row) => row.length !== inputs || !row.every(Number.isFinite));
  if (faulty >= 0) throw new InputError(`Node ${faulty} needs ${inputs} finite features.`);
  if (positions && (positions.length !== nodes || !positions.flat().every(Number.isFinite))) {
    throw new InputError('Each node needs one finite position.');
  }
  const stray = edges.find((edge) => edge.length !== 2 || !edge.every((node) => node in features));
  if (stray) throw new InputError(`The edge [${stray.join(', ')}] does not join two nodes of the graph.`);
  // Nodes with no position lie farther apart than any reach.
  const coordinate = (axis: number): number[] =>
    features.map((_, node) => positions?.[node][axis] ?? node * Number.MAX_SAFE_INTEGER);
  return {
    x: coordinate(0),
    y: coordinate(1),
    edges: edges.flat(),
    features: Float32Array.from(features.flat()),
    views: 1,
  };
}
