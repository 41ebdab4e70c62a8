import { matchNodes, type NodePair } from '../../src/match/assignment.js';
import { readScores } from '../../src/network/cross-matcher.js';
import type { SoftAssignment } from '../../src/network/sinkhorn.js';
import { times } from '../../src/network/ops.js';
import { type Tensor, tf } from '../../src/network/tf.js';

/** Under roots and logarithms, where the slope at zero would be infinite. */
const SOFTENING = 1e-6;

export interface MarginSettings {
  /** The λ of equation 16. Unrelated unit vectors lie √2 apart. */
  readonly margin: number;
  /** How many of each graph's nearest strangers count as its negatives. */
  readonly negatives: number;
  /** The weight of a graph's negatives together, beside 1 for its positives. */
  readonly negativeWeight: number;
}

/** How two graphs of a batch are related. `unknown` pairs are neither pulled together nor pushed apart. */
export type Relation = (a: number, b: number) => 'same' | 'different' | 'unknown';

/** Equation 16, Y‖h₁ − h₂‖ + (1 − Y) max(0, λ − ‖h₁ − h₂‖), over every positive and the hardest negatives. */
export function marginLoss(embeddings: Tensor, relation: Relation, settings: MarginSettings): Tensor {
  const [count] = embeddings.shape;
  const cosines = times(embeddings, tf.transpose(embeddings));
  const distances = tf.sqrt(tf.add(tf.relu(tf.sub(2, tf.mul(cosines, 2))), SOFTENING));
  const known = distances.dataSync();
  const [pull, push] = [new Float32Array(count * count), new Float32Array(count * count)];
  for (let a = 0; a < count; a++) {
    const others = (wanted: string): number[] =>
      [...Array(count).keys()].filter((b) => b !== a && relation(a, b) === wanted);
    const positives = others('same');
    const hardest = others('different')
      .sort((b, c) => known[a * count + b] - known[a * count + c])
      .slice(0, settings.negatives);
    // Pulling with nothing to push against would draw all embeddings to one point.
    if (hardest.length === 0) continue;
    for (const b of positives) pull[a * count + b] = 1 / positives.length / count;
    for (const b of hardest) push[a * count + b] = settings.negativeWeight / hardest.length / count;
  }
  const pulled = tf.mul(distances, tf.tensor(pull, distances.shape));
  const pushed = tf.mul(tf.relu(tf.sub(settings.margin, distances)), tf.tensor(push, distances.shape));
  return tf.sum(tf.add(pulled, pushed));
}

/** The true assignment between two graphs. Nodes in no pair belong to the dummy. */
export interface Correspondence {
  readonly sizes: readonly [rows: number, columns: number];
  readonly pairs: readonly NodePair[];
}

/** Assignments as zeros and ones, in the shapes of `soft`'s three parts. */
export function indicators(soft: SoftAssignment, assignments: readonly Correspondence[]): Tensor[] {
  const [, height, width] = soft.pairs.shape;
  const parts = [soft.pairs, soft.rowDummies, soft.columnDummies];
  const [pairs, rowDummies, columnDummies] = parts.map((part) => new Float32Array(part.size));
  assignments.forEach((assignment, graph) => {
    rowDummies.fill(1, graph * height, graph * height + assignment.sizes[0]);
    columnDummies.fill(1, graph * width, graph * width + assignment.sizes[1]);
    for (const [row, column] of assignment.pairs) {
      pairs[(graph * height + row) * width + column] = 1;
      rowDummies[graph * height + row] = columnDummies[graph * width + column] = 0;
    }
  });
  return [pairs, rowDummies, columnDummies].map((values, part) => tf.tensor(values, parts[part].shape));
}

/** −Y log Ȳ − (1 − Y) log(1 − Ȳ), for Y of zeros and ones. */
export function crossEntropy(predicted: Tensor, truth: Tensor): Tensor {
  const likelihood = tf.add(tf.mul(predicted, tf.sub(tf.mul(truth, 2), 1)), tf.sub(1, truth));
  return tf.neg(tf.log(tf.add(likelihood, SOFTENING)));
}

export function nodeCount(truths: readonly Correspondence[]): number {
  return truths.reduce((sum, { sizes }) => sum + sizes[0] + sizes[1], 0);
}

/** Equation 15: cross-entropy at the true pairs and at those that the ILP chose, dummies too; as a mean a node. */
export function ilpAttentionLoss(soft: SoftAssignment, truths: readonly Correspondence[]): Tensor {
  const scores = readScores(
    soft,
    truths.map(({ sizes }) => sizes),
  );
  const chosen = indicators(
    soft,
    truths.map(({ sizes }, graph) => ({ sizes, pairs: matchNodes(scores[graph]) })),
  );
  const truth = indicators(soft, truths);
  const losses = [soft.pairs, soft.rowDummies, soft.columnDummies].map((predicted, part) =>
    tf.sum(tf.mul(tf.maximum(chosen[part], truth[part]), crossEntropy(predicted, truth[part]))),
  );
  return tf.div(tf.addN(losses), nodeCount(truths));
}
