import { Random } from '../../research/random.js';

export const upTo = (count) => [...Array(count).keys()];
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const dot = (a, b) => sum(a.map((value, k) => value * b[k]));

/** A row vector times a matrix, both as plain arrays. */
export const through = (vector, matrix) =>
  matrix[0].map((_, column) => sum(vector.map((value, row) => value * matrix[row][column])));

export const softmax = (logits) => logits.map((logit) => Math.exp(logit) / sum(logits.map(Math.exp)));

/** A weight as rows of plain numbers. */
export function rowsOf({ shape, values }) {
  const width = shape.at(-1);
  return upTo(values.length / width).map((row) => [...values.subarray(row * width, (row + 1) * width)]);
}

export function largestGap(found, expected) {
  const [a, b] = [found, expected].map((values) => [...values].flat(3));
  if (a.length !== b.length || a.length === 0) throw new Error(`${a.length} values against ${b.length}`);
  return Math.max(...a.map((value, k) => Math.abs(value - b[k])));
}

export const SMALL_SPEC = {
  stem: 7,
  width: 6,
  reach: 0.6,
  splines: [2, 3],
  layers: [{ type: 'attention', heads: 2 }],
  aggregator: 9,
  embedding: 5,
  pair: { width: 4, modules: 3, heads: 2, cross: true },
};

/** A chain of nodes at random places. */
export function randomGraph(nodes, seed, inputs = SMALL_SPEC.width) {
  const random = new Random('graph', seed);
  const draw = (count, value) => Float32Array.from({ length: count }, value);
  return {
    x: draw(nodes, () => random.next()),
    y: draw(nodes, () => random.next()),
    tangent: draw(nodes, () => random.between(0, Math.PI)),
    edges: upTo(nodes - 1).flatMap((node) => [node, node + 1]),
    features: draw(nodes * inputs, () => random.normal()),
    views: 1,
  };
}

export const featureRows = ({ x, features }) => rowsOf({ shape: [features.length / x.length], values: features });

/** The same graph with its nodes in the reverse order. */
export function reversed(graph) {
  const [x, y, tangent] = [graph.x, graph.y, graph.tangent].map((values) => values.toReversed());
  const features = Float32Array.from(featureRows(graph).toReversed().flat());
  return { ...graph, x, y, tangent, features, edges: graph.edges.map((node) => x.length - 1 - node) };
}
