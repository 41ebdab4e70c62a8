/** The network on two graphs at once: GCA modules, whose similarities are summed and normalised into node scores. */
import type { NodeScores } from '../match/assignment.js';
import { channelAttention, crossAttention, crossSimilarity, selfAttention } from './attention.js';
import { asColumn } from './masks.js';
import { normalise, project } from './ops.js';
import { sinkhorn, type SoftAssignment } from './sinkhorn.js';
import type { Encoded } from './encoder.js';
import type { NetworkSpec } from './spec.js';
import { type Tensor, tf } from './tf.js';
import { type Parameter, within } from './weights.js';

/** Attention starts out this much sharper than the plain inner products would make it. */
const SHARPNESS = 2;

/** One GCA module's update of one graph's nodes (equations 5 to 8). `similarity` has that graph's nodes as rows. */
export function updateNodes(
  parameter: Parameter,
  { pair }: NetworkSpec,
  own: Encoded,
  other: Encoded,
  similarity: Tensor,
): Encoded {
  const informed = pair.cross ? crossAttention(own.nodes, other.nodes, similarity, other.masks.padding) : own.nodes;
  // Equation 5 doubles the width, so it is projected back.
  const crossed = tf.add(own.nodes, project(parameter, 'merge', informed, pair.width, 0.2));
  const attended =
    pair.heads > 0 ? tf.add(crossed, selfAttention(parameter, crossed, own.masks.strangers, pair.heads)) : crossed;
  return { ...own, nodes: normalise(attended) };
}

export interface PairResult extends SoftAssignment {
  /** The two graphs as the last module saw them. */
  readonly graphs: readonly [Encoded, Encoded];
}

export function crossMatch(parameter: Parameter, spec: NetworkSpec, a: Encoded, b: Encoded): PairResult {
  const { width, modules } = spec.pair;
  const [alphaA, alphaB] = [a, b].map(({ pooled }) => channelAttention(within(parameter, 'pair'), pooled, width));
  // The bias is a node pair's logit beside the dummy's.
  let logits = tf.add(tf.add(asColumn(a.masks.padding), parameter('pair.bias', [1], { mean: -6 })), b.masks.padding);
  for (let module = 0; module < modules; module++) {
    const own = within(parameter, `module${module}`);
    const sharpened = tf.mul(alphaA, own('sharpness', [1], { mean: SHARPNESS }));
    const similarity = crossSimilarity(a.nodes, sharpened, b.nodes, alphaB);
    logits = tf.add(logits, tf.mul(similarity, own('share', [1], { mean: 1 / modules })));
    // Only the last module's similarity is used (algorithm 1), so its update is not computed.
    if (module === modules - 1) break;
    [a, b] = [
      updateNodes(own, spec, a, b, similarity),
      updateNodes(own, spec, b, a, tf.transpose(similarity, [0, 2, 1])),
    ];
  }
  return { ...sinkhorn(logits), graphs: [a, b] };
}

/** Stands in for a score that has rounded to 0. */
const LEAST_SCORE = 1e-30;

/** Each pair of graphs' scores as the ILP takes them, without padding. `sizes` has the rows and columns of each. */
export function readScores(soft: SoftAssignment, sizes: readonly (readonly [number, number])[]): NodeScores[] {
  const [, height, width] = soft.pairs.shape;
  const [pairs, rowDummies, columnDummies] = [soft.pairs, soft.rowDummies, soft.columnDummies].map((part) =>
    part.dataSync(),
  );
  return sizes.map(([rows, columns], graph) => {
    const logs = new Float32Array((rows + 1) * (columns + 1)).fill(1);
    for (let row = 0; row < rows; row++) {
      const start = (graph * height + row) * width;
      logs.set(pairs.subarray(start, start + columns), row * (columns + 1));
      logs[row * (columns + 1) + columns] = rowDummies[graph * height + row];
    }
    logs.set(columnDummies.subarray(graph * width, graph * width + columns), rows * (columns + 1));
    for (let i = 0; i < logs.length; i++) logs[i] = Math.log(logs[i] + LEAST_SCORE);
    return { rows, columns, logs };
  });
}
