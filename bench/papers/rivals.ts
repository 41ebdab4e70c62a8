/** What the GCAN paper compares itself with. */
import { cheapestAssignment, type NodePair, type NodeScores } from '../../src/match/assignment.js';
import { channelsOf, dense, EXCLUDED, product, project, rectify } from '../../src/network/ops.js';
import type { SoftAssignment } from '../../src/network/sinkhorn.js';
import type { GraphLayer } from '../../src/network/encoder.js';
import { type Tensor, tf } from '../../src/network/tf.js';
import { type Correspondence, crossEntropy, indicators, nodeCount } from '../../research/training/losses.js';

/** As in Veličković et al. and in Lin et al. */
const LEAKY_SLOPE = 0.2;
const GAT_HEADS = 2;
const FOCAL = { gamma: 2, positiveWeight: 0.25 };

const withSelfLoops = ({ sizes, nodes, edges }: Parameters<GraphLayer>[2]): Tensor =>
  tf.add(tf.tensor(edges, [sizes.length, nodes, nodes]), tf.eye(nodes));

/** Kipf and Welling: σ(D^−½ (A + I) D^−½ H W). */
export const gcnLayer: GraphLayer = (parameter, h, batch) => {
  const adjacency = withSelfLoops(batch);
  const normalised = tf.mul(adjacency, tf.rsqrt(tf.mul(tf.sum(adjacency, 1, true), tf.sum(adjacency, 2, true))));
  return rectify(dense(parameter, 'gcn', product(normalised, h), channelsOf(h), Math.SQRT2));
};

/** Veličković et al.: additive attention over the edges. */
export const gatLayer: GraphLayer = (parameter, h, batch) => {
  const strangers = tf.mul(tf.sub(1, withSelfLoops(batch)), EXCLUDED);
  const heads = Array.from({ length: GAT_HEADS }, (_, head) => {
    const values = project(parameter, `values${head}`, h, channelsOf(h) / GAT_HEADS);
    const sums = tf.add(
      project(parameter, `to${head}`, values, 1),
      tf.transpose(project(parameter, `from${head}`, values, 1), [0, 2, 1]),
    );
    return product(tf.softmax(tf.add(tf.leakyRelu(sums, LEAKY_SLOPE), strangers)), values);
  });
  return tf.elu(tf.concat(heads, -1));
};

type NodeLoss = (soft: SoftAssignment, truths: readonly Correspondence[]) => Tensor;

/** A loss over every entry, where equation 15 takes the true and the chosen ones alone. */
function overAllEntries(loss: (predicted: Tensor, truth: Tensor) => Tensor): NodeLoss {
  return (soft, truths) => {
    const truth = indicators(soft, truths);
    const [, ...realNodes] = indicators(
      soft,
      truths.map(({ sizes }) => ({ sizes, pairs: [] })),
    );
    const parts = [soft.pairs, soft.rowDummies, soft.columnDummies].map((predicted, part) =>
      tf.sum(tf.mul(loss(predicted, truth[part]), part === 0 ? 1 : realNodes[part - 1])),
    );
    return tf.div(tf.addN(parts), nodeCount(truths));
  };
}

export const crossEntropyLoss = overAllEntries(crossEntropy);

/** Scaled so that a true pair weighs 1, as in the other losses. */
export const focalLoss = overAllEntries((predicted, truth) => {
  const weight = tf.add(truth, tf.mul(tf.sub(1, truth), (1 - FOCAL.positiveWeight) / FOCAL.positiveWeight));
  return tf.mul(tf.mul(weight, tf.pow(tf.abs(tf.sub(truth, predicted)), FOCAL.gamma)), crossEntropy(predicted, truth));
});

/** The Hungarian method: no dummies, so every node of the smaller graph gets a partner. */
export function hungarian({ rows, columns, logs }: NodeScores): NodePair[] {
  const side = Math.max(rows, columns);
  const costs = Float64Array.from({ length: rows * side }, (_, k) =>
    k % side < columns ? -Math.exp(logs[Math.floor(k / side) * (columns + 1) + (k % side)]) : 0,
  );
  return Array.from(cheapestAssignment(costs, rows, side), (column, row): NodePair => [row, column]).filter(
    ([, column]) => column < columns,
  );
}

/** Takes the best pair of free nodes again and again, and rules out all others, which leaves the ILP no choice. */
export function onlyGreedyPairs({ rows, columns, logs }: NodeScores): NodeScores {
  const stride = columns + 1;
  const entries = [...logs.keys()].filter((at) => at < rows * stride && at % stride < columns);
  const [takenRows, takenColumns] = [new Set<number>(), new Set<number>()];
  for (const at of entries.sort((a, b) => logs[b] - logs[a])) {
    const [row, column] = [Math.floor(at / stride), at % stride];
    if (takenRows.has(row) || takenColumns.has(column)) {
      logs[at] = EXCLUDED;
      continue;
    }
    takenRows.add(row);
    takenColumns.add(column);
  }
  return { rows, columns, logs };
}
