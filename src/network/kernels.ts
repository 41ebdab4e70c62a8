/**
 * The kernels of KGCN (Sahbi, ICPR 2020). Inner products and squared distances are means over the dimensions, so
 * that one setting of each kernel suits any signal whose entries are about 1.
 */
import { channelsOf, times } from './ops.js';
import type { KernelName } from './spec.js';
import { type Tensor, tf } from './tf.js';

/** κ between each of the signals, [count, dimensions], and each of the support vectors, [supports, dimensions]. */
export type Kernel = (signals: Tensor, supports: Tensor) => Tensor;

/** Under the root of a distance, where the slope at zero would be infinite. */
export const SOFTENING = 1e-4;

/** The slope of the sigmoid and tanh kernels, at which a typical inner product reaches their bend. */
export const SLOPE = 4;

function innerProduct(signals: Tensor, supports: Tensor): Tensor {
  return times(signals, tf.div(tf.transpose(supports), channelsOf(signals)));
}

/** Rounding can take the expansion below zero. */
function squaredDistance(signals: Tensor, supports: Tensor): Tensor {
  const lengths = tf.add(tf.mean(tf.square(signals), 1, true), tf.mean(tf.square(supports), 1));
  return tf.relu(tf.sub(lengths, tf.mul(innerProduct(signals, supports), 2)));
}

function distance(signals: Tensor, supports: Tensor): Tensor {
  return tf.sqrt(tf.add(squaredDistance(signals, supports), SOFTENING));
}

/** A histogram has no negative bins, so both sides pass through a sigmoid first. */
function histogramIntersection(signals: Tensor, supports: Tensor): Tensor {
  const [u, v] = [tf.sigmoid(signals), tf.sigmoid(supports)];
  // min(u, v) = u − max(0, u − v), whose gradient is cheaper.
  return tf.sub(tf.mean(u, 1, true), tf.mean(tf.relu(tf.sub(tf.expandDims(u, 1), v)), 2));
}

/**
 * With p the mean product and d² the mean squared difference of the two vectors' entries, in this order: p, p²,
 * 1 / (1 + exp(−4p)), tanh 4p, exp(−d²), exp(−d), −d, 1 / √(1 + d²), −ln(1 + d²), 1 / (1 + d²), and the mean of the minima.
 */
export const KERNELS: Record<KernelName, Kernel> = {
  linear: innerProduct,
  polynomial: (u, v) => tf.square(innerProduct(u, v)),
  sigmoid: (u, v) => tf.sigmoid(tf.mul(innerProduct(u, v), SLOPE)),
  tanh: (u, v) => tf.tanh(tf.mul(innerProduct(u, v), SLOPE)),
  gaussian: (u, v) => tf.exp(tf.neg(squaredDistance(u, v))),
  laplacian: (u, v) => tf.exp(tf.neg(distance(u, v))),
  power: (u, v) => tf.neg(distance(u, v)),
  'inverse-multiquadric': (u, v) => tf.rsqrt(tf.add(squaredDistance(u, v), 1)),
  log: (u, v) => tf.neg(tf.log(tf.add(squaredDistance(u, v), 1))),
  cauchy: (u, v) => tf.reciprocal(tf.add(squaredDistance(u, v), 1)),
  'histogram-intersection': histogramIntersection,
};
