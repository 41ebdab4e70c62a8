/** Any graph with numbers on its nodes, as users of `veingraph/graph` give it. */
import { z } from 'zod';
import { checked } from '../../src/util/arguments.js';
import { InputError } from '../../src/util/errors.js';
import { matchNodes, type NodePair } from '../../src/match/assignment.js';
import type { GraphInput } from '../../src/network/batch.js';

/** Attention and assignment are dense, so time and memory grow with the square of this or faster. */
const MAX_GRAPH_NODES = 1024;

export interface AttributedGraph {
  /** One row of equal length per node. */
  readonly features: readonly (readonly number[])[];
  /** Without positions, only edges make neighbours. */
  readonly positions?: readonly (readonly [number, number])[];
  readonly edges: readonly (readonly [number, number])[];
}

export const nodePair = z.tuple([z.int().min(0), z.int().min(0)]);

/** The numbers in a row are checked where the message can name the node. Other fields are the caller's own. */
const row = z.custom<number[]>(Array.isArray, 'expected an array of numbers');
const graphShape = z.object({
  features: z.array(row),
  positions: z.array(z.tuple([z.number(), z.number()])).optional(),
  edges: z.array(nodePair),
});

export function toInput(graph: AttributedGraph, inputs: number): GraphInput {
  const { features, positions, edges } = checked('The graph', graphShape, graph);
  const nodes = features.length;
  if (nodes < 1 || nodes > MAX_GRAPH_NODES)
    throw new InputError(`A graph needs 1 to ${MAX_GRAPH_NODES} nodes, and has ${nodes}.`);
  const faulty = features.findIndex((row) => row.length !== inputs || !row.every(Number.isFinite));
  if (faulty >= 0) throw new InputError(`Node ${faulty} needs ${inputs} finite features.`);
  if (positions && positions.length !== nodes) {
    throw new InputError('Each node needs one finite position.');
  }
  const stray = edges.find((edge) => !edge.every((node) => node in features));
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

/**
 * The assignment with the highest product of scores (equations 10 to 14). `scores` has a row for each node of one
 * graph and a column for each of the other, then one more of each for the dummy. Nodes left out go to the dummy.
 */
export function assignNodes(scores: readonly (readonly number[])[]): NodePair[] {
  const width = checked('The scores', z.array(row), scores)[0]?.length ?? 0;
  const isScore = (score: number): boolean => Number.isFinite(score) && score >= 0;
  if (width === 0 || !scores.every((cells) => cells.length === width && Array.from(cells).every(isScore))) {
    throw new InputError('Scores must be rows of equal length, finite and not negative, with the dummies last.');
  }
  const logs = Float32Array.from(scores.flat(), (score) => Math.log(score + Number.MIN_VALUE));
  return matchNodes({ rows: scores.length - 1, columns: width - 1, logs });
}
