/** Kernel-based graph convolution (Sahbi, ICPR 2020). */
import type { GraphBatch } from './batch.js';
import { KERNELS } from './kernels.js';
import { channelsOf, normalise, product, project } from './ops.js';
import type { KernelLayerSpec } from './spec.js';
import { type Tensor, tf } from './tf.js';
import type { Parameter } from './weights.js';

/** Lifts the flattest kernels' responses clear of the guard against division by zero in `normalise`. */
const RESPONSE_GAIN = 10;

/** [graphs, nodes, nodes]: a product with it is the mean over the nodes within `hops` edges, the node itself too. */
function hopMeans({ sizes, nodes, edges }: GraphBatch, hops: number): Tensor {
  const means = new Float32Array(edges.length);
  for (let row = 0; row < sizes.length * nodes; row++) {
    const first = row - (row % nodes);
    const reached = new Set([row % nodes]);
    for (let hop = 0; hop < hops; hop++) {
      for (const from of [...reached]) {
        for (let to = 0; to < nodes; to++) if (edges[(first + from) * nodes + to] > 0) reached.add(to);
      }
    }
    for (const node of reached) means[row * nodes + node] = 1 / reached.size;
  }
  return tf.tensor(means, [sizes.length, nodes, nodes]);
}

/** For each of the signals, [count, dimensions], the mean over each filter's support vectors v_i of α_i κ(u, v_i). */
function filterValues(parameter: Parameter, signals: Tensor, layer: KernelLayerSpec, filters: number): Tensor {
  const supports = parameter('supports', [layer.supports * filters, layer.signal], { deviation: 1 });
  const alpha = parameter('alpha', [layer.supports * filters], { deviation: 1 });
  return tf.mean(tf.reshape(tf.mul(KERNELS[layer.kernel](signals, supports), alpha), [-1, layer.supports, filters]), 1);
}

/** K_θ(u): the mean of each filter's values over the r-hop neighbourhood of u. */
export function kernelResponses(
  parameter: Parameter,
  signal: Tensor,
  batch: GraphBatch,
  layer: KernelLayerSpec,
  filters: number,
): Tensor {
  const values = filterValues(parameter, tf.reshape(signal, [-1, layer.signal]), layer, filters);
  return product(hopMeans(batch, layer.hops), tf.reshape(values, [...signal.shape.slice(0, 2), filters]));
}

export function kernelLayer(parameter: Parameter, h: Tensor, batch: GraphBatch, layer: KernelLayerSpec): Tensor {
  const filters = channelsOf(h);
  const responses = kernelResponses(
    parameter,
    normalise(project(parameter, 'signal', h, layer.signal)),
    batch,
    layer,
    filters,
  );
  // Kernels differ widely in offset and size. The offset is taken as the mean response to signals along each axis.
  const axes = tf.mul(tf.eye(layer.signal), Math.sqrt(layer.signal));
  const offset = tf.mean(filterValues(parameter, tf.concat([axes, tf.neg(axes)]), layer, filters), 0);
  return tf.relu(tf.add(normalise(tf.mul(tf.sub(responses, offset), RESPONSE_GAIN)), parameter('bias', [filters])));
}
