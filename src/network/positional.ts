import type { GraphBatch } from './batch.js';
import { product } from './ops.js';
import { type Tensor, tf } from './tf.js';
import type { Parameter } from './weights.js';

/** Equations 1 and 2: d_i + Σ_j d_j ⊙ g(u(i, j)), summed knot by knot so that it is one matrix product. */
export function positionalEncoding(parameter: Parameter, d: Tensor, { splines }: GraphBatch): Tensor {
  const [graphs, nodes, channels] = d.shape;
  const knots = splines.length / (graphs * nodes * nodes);
  const byKnot = product(tf.tensor(splines, [graphs, nodes * knots, nodes]), d);
  const weighted = tf.mul(
    tf.reshape(byKnot, [-1, knots, channels]),
    parameter('splines', [knots, channels], { deviation: 0.2 }),
  );
  return tf.add(d, tf.reshape(tf.sum(weighted, 1), d.shape));
}
