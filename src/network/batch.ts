/** Graphs as the dense arrays that the layers take. Nothing here is particular to veins. */
import type { NetworkSpec } from './spec.js';

export interface GraphShape {
  readonly x: ArrayLike<number>;
  readonly y: ArrayLike<number>;
  /** Where given, offsets to neighbours are measured along and across it, and so ignore the graph's rotation. */
  readonly tangent?: ArrayLike<number>;
  /** Pairs of node numbers, one pair after another. */
  readonly edges: ArrayLike<number>;
}

export interface GraphInput extends GraphShape {
  /** [nodes, views, inputs]. Views are equally valid descriptions of one node, and their features are summed. */
  readonly features: Float32Array;
  readonly views: number;
  /** Numbers about the graph as a whole, which an embedding with centres takes in. */
  readonly overview?: Float32Array;
}

/** Graphs padded to one number of nodes. Plain data, so that worker threads can make it. */
export interface GraphBatch {
  readonly sizes: readonly number[];
  readonly nodes: number;
  readonly views: number;
  /** [views, graphs, nodes, inputs]. */
  readonly features: Float32Array;
  /** [graphs, nodes, nodes]: 1 where an edge joins two nodes. */
  readonly edges: Float32Array;
  /** [graphs, nodes, nodes]: 1 for neighbours. */
  readonly neighbours: Float32Array;
  /** [graphs, nodes, knots, nodes]: the products of B-spline bases in equation 2. */
  readonly splines: Float32Array;
  /** One after another. */
  readonly overviews: Float32Array;
}

/** Keeps the sum over neighbours in equation 1 about as large as one node's own features. */
export const SPLINE_SCALE = 0.25;

function markEdges({ edges }: GraphShape, nodes: number, target: Float32Array): Float32Array {
  for (let k = 0; k < edges.length; k += 2)
    target[edges[k] * nodes + edges[k + 1]] = target[edges[k + 1] * nodes + edges[k]] = 1;
  return target;
}

/** A node with no other neighbour, padding too, is its own, so that its attention has somewhere to go. */
export function markNeighbours(graph: GraphShape, reach: number, nodes: number, target: Float32Array): Float32Array {
  const { x, y } = graph;
  markEdges(graph, nodes, target);
  for (let i = 0; i < x.length; i++) {
    for (let j = 0; j < i; j++) {
      if ((x[i] - x[j]) ** 2 + (y[i] - y[j]) ** 2 <= reach * reach) target[i * nodes + j] = target[j * nodes + i] = 1;
    }
  }
  for (let i = 0; i < nodes; i++)
    if (!target.subarray(i * nodes, (i + 1) * nodes).includes(1)) target[i * nodes + i] = 1;
  return target;
}

/** Open B-splines of degree 1 on u = (|Δx|, |Δy|) / reach. */
function markSplines(
  graph: GraphShape,
  spec: NetworkSpec,
  nodes: number,
  neighbours: Float32Array,
  target: Float32Array,
): void {
  if (spec.splines === null) return;
  const [alongKnots, acrossKnots] = spec.splines;
  for (let i = 0; i < graph.x.length; i++) {
    const cos = Math.cos(graph.tangent?.[i] ?? 0) / spec.reach;
    const sin = Math.sin(graph.tangent?.[i] ?? 0) / spec.reach;
    for (let j = 0; j < graph.x.length; j++) {
      if (j === i || neighbours[i * nodes + j] === 0) continue;
      const dx = graph.x[j] - graph.x[i];
      const dy = graph.y[j] - graph.y[i];
      const along = Math.min(1, Math.abs(dx * cos + dy * sin)) * (alongKnots - 1);
      const across = Math.min(1, Math.abs(dy * cos - dx * sin)) * (acrossKnots - 1);
      for (let p = Math.floor(along); p <= Math.ceil(along); p++) {
        for (let q = Math.floor(across); q <= Math.ceil(across); q++) {
          const basis = (1 - Math.abs(along - p)) * (1 - Math.abs(across - q));
          target[((i * alongKnots + p) * acrossKnots + q) * nodes + j] = SPLINE_SCALE * basis;
        }
      }
    }
  }
}

const knotsOf = ({ splines }: NetworkSpec): number => (splines === null ? 0 : splines[0] * splines[1]);

export function batchGraphs(graphs: readonly GraphInput[], spec: NetworkSpec): GraphBatch {
  const sizes = graphs.map((graph) => graph.x.length);
  const nodes = Math.max(...sizes);
  const { views } = graphs[0];
  const inputs = graphs[0].features.length / (sizes[0] * views);
  const arrayOf = (perNode: number): Float32Array => new Float32Array(graphs.length * nodes * perNode);
  const [features, edges, neighbours, splines] = [views * inputs, nodes, nodes, knotsOf(spec) * nodes].map(arrayOf);
  graphs.forEach((graph, g) => {
    const part = (array: Float32Array): Float32Array =>
      array.subarray((g * array.length) / graphs.length, ((g + 1) * array.length) / graphs.length);
    for (let row = 0; row < sizes[g] * views; row++) {
      const node = Math.floor(row / views);
      const view = row % views;
      features.set(
        graph.features.subarray(row * inputs, (row + 1) * inputs),
        ((view * graphs.length + g) * nodes + node) * inputs,
      );
    }
    markEdges(graph, nodes, part(edges));
    markSplines(graph, spec, nodes, markNeighbours(graph, spec.reach, nodes, part(neighbours)), part(splines));
  });
  const overviews = new Float32Array(graphs.flatMap(({ overview = [] }) => [...overview]));
  return { sizes, nodes, views, features, edges, neighbours, splines, overviews };
}
