/** Tensors that tell real nodes from padding, and neighbours from other nodes. */
import { EXCLUDED } from './ops.js';
import { type Tensor, tf } from './tf.js';

export interface Masks {
  /** [graphs, 1, nodes]: 1 / size at real nodes and 0 at padding, so that a product with it is a mean. */
  readonly shares: Tensor;
  /** [graphs, 1, nodes]: 0 at real nodes and `EXCLUDED` at padding. */
  readonly padding: Tensor;
  /** [graphs, nodes, nodes]: 0 for neighbours and `EXCLUDED` for others. */
  readonly strangers: Tensor;
}

export function makeMasks(sizes: readonly number[], nodes: number, neighbours: Float32Array): Masks {
  const byNode = (real: (size: number) => number, padded: number): Tensor => {
    const values = new Float32Array(sizes.length * nodes).fill(padded);
    sizes.forEach((size, graph) => values.fill(real(size), graph * nodes, graph * nodes + size));
    return tf.tensor(values, [sizes.length, 1, nodes]);
  };
  const strangers = new Float32Array(sizes.length * nodes * nodes);
  for (let i = 0; i < strangers.length; i++) strangers[i] = EXCLUDED * (1 - neighbours[i]);
  return {
    shares: byNode((size) => 1 / size, 0),
    padding: byNode(() => 0, EXCLUDED),
    strangers: tf.tensor(strangers, [sizes.length, nodes, nodes]),
  };
}

/** [graphs, 1, nodes] as [graphs, nodes, 1]. */
export function asColumn(row: Tensor): Tensor {
  return tf.reshape(row, [row.shape[0], -1, 1]);
}
