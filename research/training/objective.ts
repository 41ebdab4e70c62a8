/** The loss of one batch: equation 16 on the encoder, and equation 15 on the cross-attention matcher. */
import type { GraphBatch } from '../../src/network/batch.js';
import { makeMasks } from '../../src/network/masks.js';
import { times } from '../../src/network/ops.js';
import { crossMatch } from '../../src/network/cross-matcher.js';
import type { Encoded, EncoderResult } from '../../src/network/encoder.js';
import type { NetworkSpec } from '../../src/network/spec.js';
import { type Tensor, tf } from '../../src/network/tf.js';
import type { Parameter } from '../../src/network/weights.js';
import { related, type TrainingBatch } from './batches.js';
import { ilpAttentionLoss, marginLoss, type MarginSettings, type Relation } from './losses.js';

/** Some graphs of a batch. Chosen by a matrix product, because `gather` has no gradient on wasm. */
export function selectGraphs(
  encoded: Encoded,
  { sizes, nodes, neighbours }: GraphBatch,
  chosen: readonly number[],
): Encoded {
  const picker = tf.tensor(chosen.map((graph) => sizes.map((_, candidate) => Number(candidate === graph))));
  const pick = (x: Tensor): Tensor =>
    tf.reshape(times(picker, tf.reshape(x, [sizes.length, -1])), [chosen.length, ...x.shape.slice(1)]);
  const square = nodes * nodes;
  const near = new Float32Array(chosen.length * square);
  chosen.forEach((graph, k) => near.set(neighbours.subarray(graph * square, (graph + 1) * square), k * square));
  return {
    nodes: pick(encoded.nodes),
    pooled: pick(encoded.pooled),
    masks: makeMasks(
      chosen.map((graph) => sizes[graph]),
      nodes,
      near,
    ),
  };
}

function relationIn({ sources }: TrainingBatch): Relation {
  return (a, b) => {
    const [first, second] = [a % sources.length, b % sources.length];
    return first === second ? 'same' : related(sources[first], sources[second]) ? 'unknown' : 'different';
  };
}

/** The most alike pairs of different hands, in which no node has a partner. They teach the matcher to doubt. */
function hardestImpostors(batch: TrainingBatch, vectors: Tensor, count: number): TrainingBatch['pairs'] {
  if (count === 0) return [];
  const { sizes } = batch.graphs;
  const relation = relationIn(batch);
  const cosines = times(vectors, tf.transpose(vectors)).dataSync();
  return [...sizes.keys()]
    .flatMap((a) =>
      [...sizes.keys()].flatMap((b) => (a < b && relation(a, b) === 'different' ? [[a, b] as const] : [])),
    )
    .sort(([a, b], [c, d]) => cosines[c * sizes.length + d] - cosines[a * sizes.length + b])
    .slice(0, count)
    .map(([a, b]) => ({ graphs: [a, b], sizes: [sizes[a], sizes[b]], pairs: [] }));
}

export interface LossSettings extends MarginSettings {
  readonly impostorPairs?: number;
  readonly nodeLossWeight: number;
}

export function objective(
  parameter: Parameter,
  { network, training }: { network: NetworkSpec; training: LossSettings },
  batch: TrainingBatch,
  encoded: EncoderResult,
  nodeLoss = ilpAttentionLoss,
): Tensor {
  const losses = encoded.trained.map((vectors) => marginLoss(vectors, relationIn(batch), training));
  const graphLoss = tf.div(tf.addN(losses), losses.length);
  if (batch.pairs.length === 0) return graphLoss;
  const pairs = [...batch.pairs, ...hardestImpostors(batch, encoded.trained[0], training.impostorPairs ?? 0)];
  const [a, b] = [0, 1].map((side) =>
    selectGraphs(
      encoded,
      batch.graphs,
      pairs.map(({ graphs }) => graphs[side]),
    ),
  );
  return tf.add(graphLoss, tf.mul(nodeLoss(crossMatch(parameter, network, a, b), pairs), training.nodeLossWeight));
}
