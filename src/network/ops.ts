/** Building blocks. Node features are tensors of [graphs, nodes, channels]. */
import { type Tensor, tf } from './tf.js';
import type { Parameter } from './weights.js';

/** Added to a logit to leave it out of a softmax or a maximum. */
export const EXCLUDED = -1e4;

const EPSILON = 1e-6;

export const channelsOf = (x: Tensor): number => x.shape[x.rank - 1];

const onWasm = (): boolean => tf.getBackend() === 'wasm';

/** On wasm only plain 2-D products are fast, by a factor of ten or more, so the gradient's are made plain too. */
function plainProduct(a: Tensor, b: Tensor): Tensor {
  if (!onWasm() || !tf.engine().isTapeOn()) return tf.matMul(a, b);
  return tf.customGrad((...inputs) => {
    (inputs[2] as (kept: Tensor[]) => void)([a, b]);
    return {
      value: tf.matMul(a, b),
      gradFunc: (slope: Tensor, [left, right]: Tensor[]) => [
        tf.matMul(slope, tf.transpose(right)),
        tf.matMul(tf.transpose(left), slope),
      ],
    };
  })(a, b);
}

/** a·b, or a·bᵀ, for each graph. */
export function product(a: Tensor, b: Tensor, transposed = false): Tensor {
  if (!onWasm()) return tf.matMul(a, b, false, transposed);
  const right = transposed ? tf.transpose(b, [0, 2, 1]) : b;
  if (a.shape[0] === 1 && !tf.engine().isTapeOn()) return tf.matMul(a, right);
  const rights = tf.unstack(right);
  return tf.stack(tf.unstack(a).map((left, graph) => plainProduct(left, rights[graph])));
}

/** x·W over the last axis, for a matrix W. */
export function times(x: Tensor, matrix: Tensor): Tensor {
  if (x.shape[0] === 1 && !tf.engine().isTapeOn()) return tf.matMul(x, matrix);
  const flat = plainProduct(tf.reshape(x, [-1, channelsOf(x)]), matrix);
  return tf.reshape(flat, [...x.shape.slice(0, -1), channelsOf(matrix)]);
}

/** x·W with a learned W, which starts out multiplying the size of x by `gain`. */
export function project(parameter: Parameter, name: string, x: Tensor, outputs: number, gain = 1): Tensor {
  return times(x, parameter(name, [channelsOf(x), outputs], { deviation: gain / Math.sqrt(channelsOf(x)) }));
}

/** x·W + b. */
export function dense(parameter: Parameter, name: string, x: Tensor, outputs: number, gain = 1): Tensor {
  return tf.add(project(parameter, name, x, outputs, gain), parameter(`${name}.bias`, [outputs]));
}

/** `tf.relu`, whose own gradient takes several passes over the tensor on the native back ends. */
export function rectify(x: Tensor): Tensor {
  if (onWasm()) return tf.relu(x);
  return tf.customGrad((...inputs) => {
    const value = tf.relu(x);
    (inputs[1] as (kept: Tensor[]) => void)([value]);
    return { value, gradFunc: (slope: Tensor, [output]: Tensor[]) => tf.mul(slope, tf.sign(output)) };
  })(x);
}

/** Scales the last axis to a root mean square of `size`. */
export function normalise(x: Tensor, size = 1): Tensor {
  const squares = tf.sum(tf.square(x), -1, true);
  return tf.mul(x, tf.rsqrt(tf.add(tf.mul(squares, 1 / (channelsOf(x) * size * size)), EPSILON)));
}

export const unitLength = (x: Tensor): Tensor => normalise(x, 1 / Math.sqrt(channelsOf(x)));
