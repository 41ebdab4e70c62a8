/** The layers of a graph-context attention module (Jiang et al., CVPR 2022, section 3.3). */
import { asColumn, type Masks } from './masks.js';
import { channelsOf, product, project } from './ops.js';
import { type Tensor, tf } from './tf.js';
import type { Parameter } from './weights.js';

/** F_avg + F_pool: the mean plus the maximum over each graph's nodes, as [graphs, 1, channels]. */
export function poolNodes(h: Tensor, { shares, padding }: Masks): Tensor {
  return tf.add(product(shares, h), tf.max(tf.add(h, asColumn(padding)), 1, true));
}

/** Equation 4: α = tanh((F_avg + F_pool)·W_c + b). The bias lets every channel start open. */
export function channelAttention(parameter: Parameter, pooled: Tensor, channels: number): Tensor {
  const bias = parameter('channels.bias', [channels], { mean: 1 });
  return tf.tanh(tf.add(project(parameter, 'channels', pooled, channels, 0.05), bias));
}

/** The inner products of equation 3, ⟨α ⊙ h_i, α′ ⊙ h_i′⟩, over √channels to keep their size independent of it. */
export function crossSimilarity(h: Tensor, alpha: Tensor, other: Tensor, otherAlpha: Tensor): Tensor {
  return product(tf.mul(h, tf.mul(tf.mul(alpha, otherAlpha), 1 / Math.sqrt(channelsOf(h)))), other, true);
}

/** Equations 3 and 5: h_i ‖ Σ a_i′→i (h_i − h_i′). The coefficients sum to 1, so h_i leaves the sum. */
export function crossAttention(h: Tensor, other: Tensor, similarity: Tensor, otherPadding: Tensor): Tensor {
  return tf.concat([h, tf.sub(h, product(tf.softmax(tf.add(similarity, otherPadding)), other))], -1);
}

/** Equations 6 and 7: each head attends to a node's neighbours by the inner products of h·W_s. */
export function selfAttention(parameter: Parameter, h: Tensor, strangers: Tensor, heads: number): Tensor {
  const width = channelsOf(h) / heads;
  const outputs = Array.from({ length: heads }, (_, head) => {
    const projected = project(parameter, `head${head}`, h, width, 0.5);
    const logits = product(tf.mul(projected, 1 / Math.sqrt(width)), projected, true);
    return product(tf.softmax(tf.add(logits, strangers)), projected);
  });
  return heads === 1 ? outputs[0] : tf.concat(outputs, -1);
}
