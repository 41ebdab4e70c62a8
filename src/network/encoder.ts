/** The network on one graph at a time. It has no cross-attention, so its embedding can be indexed. */
import { channelAttention, poolNodes, selfAttention } from './attention.js';
import type { GraphBatch } from './batch.js';
import { kernelLayer } from './kernel-convolution.js';
import { asColumn, makeMasks, type Masks } from './masks.js';
import { channelsOf, dense, normalise, product, project, rectify, times, unitLength } from './ops.js';
import { positionalEncoding } from './positional.js';
import type { NetworkSpec } from './spec.js';
import { type Tensor, tf } from './tf.js';
import { type Parameter, within } from './weights.js';

/** What the cross-attention matcher needs of a graph. */
export interface Encoded {
  /** [graphs, nodes, pair.width], with a root mean square of 1. */
  readonly nodes: Tensor;
  /** [graphs, 1, width]: F_avg + F_pool of equation 4. */
  readonly pooled: Tensor;
  readonly masks: Masks;
}

export interface Aggregated {
  /** A row for each graph, before the last matrix. */
  readonly pools: Tensor;
  /** The unit vectors that the margin loss trains. */
  readonly trained: readonly Tensor[];
  /** [graphs, embedding], of unit length. */
  readonly embeddings: Tensor;
}

export type EncoderResult = Encoded & Aggregated;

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

/** How sharply a node is assigned to its nearest centre, per unit of cosine. */
const ASSIGNMENT_SHARPNESS = 15;

/** A centre's summed residuals are cut to unit length from about this squared length, so that no one centre rules. */
const FULL_RESIDUAL = 0.3;

/** VLAD (Jégou et al., 2010), with soft assignment: for each centre, the sum of its nodes' offsets from it. */
function pooledResiduals(parameter: Parameter, count: number, nodes: Tensor, weights: Tensor): Tensor {
  const units = tf.mul(nodes, 1 / Math.sqrt(channelsOf(nodes)));
  const width = channelsOf(nodes);
  const centres = parameter('centres', [count, width], { deviation: 0.4 / Math.sqrt(width) });
  const nearness = tf.sub(times(units, tf.transpose(centres)), tf.mul(tf.sum(tf.square(centres), 1), 0.5));
  const shares = tf.transpose(tf.mul(tf.softmax(tf.mul(nearness, ASSIGNMENT_SHARPNESS)), weights), [0, 2, 1]);
  const residuals = tf.sub(product(shares, units), tf.mul(tf.sum(shares, 2, true), centres));
  const evened = tf.mul(residuals, tf.rsqrt(tf.add(tf.sum(tf.square(residuals), 2, true), FULL_RESIDUAL)));
  return unitLength(tf.reshape(evened, [-1, count * width]));
}

/** Power normalisation (Perronnin et al., 2010), so that a few large numbers, which look-alikes share too, do not rule. */
const signedRoots = (x: Tensor): Tensor => unitLength(tf.mul(tf.sign(x), tf.sqrt(tf.abs(x))));

/** An overview has few numbers, and they change most when a hand slides. At full length they would crowd the others out. */
const OVERVIEW_WEIGHT = 0.4;

/**
 * Equation 9: Σ σ((α_G ⊙ h_i)·W_G′) times W_G, of unit length. With centres, it is joined with the pooled residuals of
 * `nodes` and with the graphs' overviews, since these fail on different hands.
 */
export function aggregate(
  parameter: Parameter,
  spec: NetworkSpec,
  h: Tensor,
  masks: Masks,
  nodes = h,
  overviews: Float32Array = new Float32Array(),
): Aggregated {
  const { aggregator, embedding } = spec;
  const attended = tf.mul(h, channelAttention(parameter, poolNodes(h, masks), channelsOf(h)));
  const [hidden, width] =
    typeof aggregator === 'number' ? [aggregator, embedding] : [aggregator.hidden, aggregator.mean];
  const gated = tf.reshape(product(masks.shares, rectify(dense(parameter, 'gate', attended, hidden))), [-1, hidden]);
  const mean = unitLength(dense(parameter, 'output', gated, width));
  if (typeof aggregator === 'number') return { pools: gated, trained: [mean], embeddings: mean };
  const logits = tf.add(dense(parameter, 'weight', attended, 1, 0.1), asColumn(masks.padding));
  const residuals = pooledResiduals(parameter, aggregator.centres, nodes, tf.mul(tf.sigmoid(logits), 2));
  const [graphs] = mean.shape;
  const overview = tf.mul(tf.tensor(overviews, [graphs, overviews.length / graphs]), OVERVIEW_WEIGHT);
  const pools = tf.concat([aggregator.rooted ? signedRoots(residuals) : residuals, mean, overview], 1);
  return { pools, trained: [residuals, mean], embeddings: unitLength(dense(parameter, 'joint', pools, embedding)) };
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
  const nodes = normalise(forMatching);
  return {
    nodes,
    pooled: poolNodes(features, masks),
    masks,
    ...aggregate(within(parameter, 'aggregator'), spec, h, masks, nodes, batch.overviews),
  };
}
