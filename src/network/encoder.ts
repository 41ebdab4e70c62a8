/** The network on one graph at a time. It has no cross-attention, so its embedding can be indexed. */
import { channelAttention, poolNodes, selfAttention } from './attention.js';
import type { GraphBatch } from './batch.js';
import { kernelLayer } from './kernel-convolution.js';
import { makeMasks, type Masks } from './masks.js';
import { dense, normalise, product, project, rectify, unitLength } from './ops.js';
import { positionalEncoding } from './positional.js';
import type { NetworkSpec } from './spec.js';
import { type Tensor, tf } from './tf.js';
import { type Parameter, within } from './weights.js';

/** What the pair pass needs of a graph. */
export interface Encoded {
  /** [graphs, nodes, pair.width], with a root mean square of 1. */
  readonly nodes: Tensor;
  /** [graphs, 1, width]: F_avg + F_pool of equation 4. */
  readonly pooled: Tensor;
  readonly masks: Masks;
}

export interface EncoderResult extends Encoded {
  /** [graphs, embedding], of unit length. */
  readonly embeddings: Tensor;
}

/** A layer that passes messages between the nodes of one graph. */
export type GraphLayer = (parameter: Parameter, h: Tensor, batch: GraphBatch, masks: Masks) => Tensor;

/** The d_i of equation 1: two layers on each view of a node, summed over its views. */
function nodeFeatures(parameter: Parameter, spec: NetworkSpec, { features, views, sizes, nodes }: GraphBatch): Tensor {
  const inputs = tf.tensor(features, [views * sizes.length * nodes, features.length / (views * sizes.length * nodes)]);
  const hidden = rectify(dense(parameter, 'hidden', inputs, spec.stem));
  const byView = rectify(dense(parameter, 'output', hidden, spec.width));
  return normalise(tf.sum(tf.reshape(byView, [views, sizes.length, nodes, spec.width]), 0));
}

function layersOf(spec: NetworkSpec): GraphLayer[] {
  return spec.layers.map((layer) =>
    layer.type === 'kernel'
      ? (parameter, h, batch) => kernelLayer(parameter, h, batch, layer)
      : // Equation 8, with no cross-attention before it.
        (parameter, h, _batch, masks) => tf.add(h, selfAttention(parameter, h, masks.strangers, layer.heads)),
  );
}

/** Equation 9: h_G = Σ σ((α_G ⊙ h_i)·W_G′)·W_G, as a mean, with a rectifier for σ, and of unit length. */
export function aggregate(parameter: Parameter, spec: NetworkSpec, h: Tensor, masks: Masks): Tensor {
  const alpha = channelAttention(parameter, poolNodes(h, masks), h.shape[2] as number);
  const gated = rectify(dense(parameter, 'gate', tf.mul(h, alpha), spec.aggregator));
  const pooled = tf.reshape(product(masks.shares, gated), [-1, spec.aggregator]);
  return unitLength(dense(parameter, 'output', pooled, spec.embedding));
}

export function encodeGraphs(
  parameter: Parameter,
  spec: NetworkSpec,
  batch: GraphBatch,
  layers = layersOf(spec),
): EncoderResult {
  const masks = makeMasks(batch.sizes, batch.nodes, batch.neighbours);
  const features = nodeFeatures(within(parameter, 'stem'), spec, batch);
  let h = spec.splines === null ? features : positionalEncoding(parameter, features, batch);
  for (const [depth, layer] of layers.entries()) h = layer(within(parameter, `layer${depth}`), h, batch, masks);
  // Context blurs where a node is, so the matcher gets the node's own features too.
  const forMatching = tf.add(
    project(parameter, 'nodes.own', features, spec.pair.width),
    dense(parameter, 'nodes.context', h, spec.pair.width, 0.5),
  );
  return {
    nodes: normalise(forMatching),
    pooled: poolNodes(features, masks),
    masks,
    embeddings: aggregate(within(parameter, 'aggregator'), spec, h, masks),
  };
}
