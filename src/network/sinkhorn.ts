import { product } from './ops.js';
import { type Tensor, tf } from './tf.js';

/** The assignment does not depend on these at all; its confidences settle in a few. */
const SINKHORN_ROUNDS = 3;

/** Keeps exponentials, and their sums, inside single precision. */
const MAX_LOGIT = 25;

/** Scores between 0 and 1. With the dummy's, those of each real node sum to 1. */
export interface SoftAssignment {
  /** [graphs, rows, columns]. */
  readonly pairs: Tensor;
  /** [graphs, rows, 1] and [graphs, 1, columns]: the dummy column and the dummy row. */
  readonly rowDummies: Tensor;
  readonly columnDummies: Tensor;
}

/** Normalises rows and columns in turn. The dummies have the logit 0 and may take any number of nodes. */
export function sinkhorn(logits: Tensor, rounds = SINKHORN_ROUNDS): SoftAssignment {
  const [graphs, rows, columns] = logits.shape;
  const affinity = tf.exp(tf.minimum(logits, MAX_LOGIT));
  const one = tf.scalar(1);
  const scaleFor = (sums: Tensor, shape: number[]): Tensor => tf.reshape(tf.div(one, tf.add(sums, one)), shape);
  let columnScale: Tensor = tf.ones([graphs, columns, 1]);
  let rowScale: Tensor = tf.ones([graphs, 1, rows]);
  for (let round = 0; round < rounds; round++) {
    rowScale = scaleFor(product(affinity, columnScale), [graphs, 1, rows]);
    columnScale = scaleFor(product(rowScale, affinity), [graphs, columns, 1]);
  }
  const rowDummies = tf.reshape(rowScale, [graphs, rows, 1]);
  const columnDummies = tf.reshape(columnScale, [graphs, 1, columns]);
  return { pairs: tf.mul(tf.mul(affinity, columnDummies), rowDummies), rowDummies, columnDummies };
}
