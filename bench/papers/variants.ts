/** The networks that are compared on veins. All share one size, one stream of batches and one schedule. */
import { crossMatch } from '../../src/network/cross-matcher.js';
import { aggregate, type Encoded, type GraphLayer, encodeGraphs } from '../../src/network/encoder.js';
import { KERNEL_NAMES, type KernelName, type NetworkSpec } from '../../src/network/spec.js';
import { type Tensor, tf } from '../../src/network/tf.js';
import { type Parameter, within } from '../../src/network/weights.js';
import { type BatchPlan, related, type TrainingBatch } from '../../research/training/batches.js';
import type { ilpAttentionLoss } from '../../research/training/losses.js';
import { objective, selectGraphs } from '../../research/training/objective.js';
import { freezing } from '../../research/training/optimiser.js';
import { crossEntropyLoss, focalLoss, gatLayer, gcnLayer } from './rivals.js';

export const BASE: NetworkSpec = {
  stem: 128,
  width: 48,
  reach: 40,
  splines: [2, 3],
  layers: [{ type: 'attention', heads: 2 }],
  aggregator: 256,
  embedding: 128,
  pair: { width: 48, modules: 3, heads: 2, cross: true },
};

export interface Variant {
  readonly spec: NetworkSpec;
  readonly layers?: GraphLayer[];
  /** What is trained besides the solo embedding: node scores, or an embedding that depends on the other graph. */
  readonly pairLoss?: 'nodes' | 'graphs';
  readonly nodeLoss?: typeof ilpAttentionLoss;
  readonly fixedSupports?: boolean;
}

const PLAIN: NetworkSpec = { ...BASE, splines: null, layers: [] };
const CROSS_ONLY = { ...BASE.pair, heads: 0 };

const kgcn = (kernel: KernelName): NetworkSpec => ({
  ...PLAIN,
  layers: [{ type: 'kernel', kernel, signal: 24, supports: 2, hops: 1 }],
});

export const VARIANTS: Record<string, Variant> = {
  'no graph layer': { spec: PLAIN },
  GCN: { spec: PLAIN, layers: [gcnLayer] },
  GAT: { spec: PLAIN, layers: [gatLayer] },
  'GCAN, self-attention only': { spec: BASE },
  'full GCAN': { spec: BASE, pairLoss: 'graphs' },
  'node features alone': { spec: { ...PLAIN, pair: { ...CROSS_ONLY, modules: 1 } }, pairLoss: 'nodes' },
  '+ cross-attention': { spec: { ...PLAIN, pair: CROSS_ONLY }, pairLoss: 'nodes' },
  '+ positional encoding': { spec: { ...BASE, layers: [], pair: CROSS_ONLY }, pairLoss: 'nodes' },
  '+ self-attention': { spec: BASE, pairLoss: 'nodes' },
  'cross-entropy': { spec: BASE, pairLoss: 'nodes', nodeLoss: crossEntropyLoss },
  focal: { spec: BASE, pairLoss: 'nodes', nodeLoss: focalLoss },
  ...Object.fromEntries(
    KERNEL_NAMES.flatMap((kernel) => [
      [kernel, { spec: kgcn(kernel) }],
      [`${kernel}, fixed`, { spec: kgcn(kernel), fixedSupports: true }],
    ]),
  ),
};

export const withFixedSupports = (parameter: Parameter): Parameter =>
  freezing(parameter, (name) => name.endsWith('supports'));

/** The paper's graph-level representations: equation 9 on each graph after the GCA modules have seen both. */
export function pairEmbeddings(parameter: Parameter, spec: NetworkSpec, a: Encoded, b: Encoded): Tensor[] {
  return crossMatch(parameter, spec, a, b).graphs.map(
    ({ nodes, masks }) => aggregate(within(parameter, 'pair.aggregator'), spec, nodes, masks).embeddings,
  );
}

/** Equation 16 on each hand with its second capture, and with the impostor whose embedding is nearest. */
function pairMarginLoss(
  parameter: Parameter,
  spec: NetworkSpec,
  plan: BatchPlan,
  batch: TrainingBatch,
  solo: ReturnType<typeof encodeGraphs>,
): Tensor {
  const { sources, graphs } = batch;
  const cosines = tf.matMul(solo.embeddings, solo.embeddings, false, true).arraySync() as number[][];
  const hands = [...sources.keys()].slice(0, plan.training.genuinePairs);
  const hardest = hands.map((hand) => {
    const strangers = [...cosines.keys()].filter((graph) => !related(sources[graph % sources.length], sources[hand]));
    return strangers.reduce((best, graph) => (cosines[hand][graph] > cosines[hand][best] ? graph : best));
  });
  const seconds = [...hands.map((hand) => sources.length + hand), ...hardest];
  const firsts = selectGraphs(solo, graphs, [...hands, ...hands]);
  const [a, b] = pairEmbeddings(parameter, spec, firsts, selectGraphs(solo, graphs, seconds));
  const [positive, negative] = tf.split(tf.sqrt(tf.add(tf.sum(tf.square(tf.sub(a, b)), 1), 1e-6)), 2);
  return tf.mean(
    tf.add(positive, tf.mul(tf.relu(tf.sub(plan.training.margin, negative)), plan.training.negativeWeight)),
  );
}

export function lossOf(variant: Variant, plan: BatchPlan, batch: TrainingBatch, weights: Parameter): Tensor {
  const { spec, layers, pairLoss, nodeLoss, fixedSupports } = variant;
  const parameter = fixedSupports ? withFixedSupports(weights) : weights;
  const solo = encodeGraphs(parameter, spec, batch.graphs, layers);
  const pairs = pairLoss === 'nodes' ? batch.pairs : [];
  const loss = objective(parameter, { ...plan, network: spec }, { ...batch, pairs }, solo, nodeLoss);
  return pairLoss === 'graphs' ? tf.add(loss, pairMarginLoss(parameter, spec, plan, batch, solo)) : loss;
}
