/** The loss of one batch: equation 16 on the solo pass, and equation 15 on the pair pass. */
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

export interface LossSettings extends MarginSettings {
  readonly nodeLossWeight: number;
}

export function objective(
  parameter: Parameter,
  { network, training }: { network: NetworkSpec; training: LossSettings },
  batch: TrainingBatch,
  solo: EncoderResult,
  nodeLoss = ilpAttentionLoss,
): Tensor {
  const graphLoss = marginLoss(solo.embeddings, relationIn(batch), training);
  if (batch.pairs.length === 0) return graphLoss;
  const [a, b] = [0, 1].map((side) =>
    selectGraphs(
      solo,
      batch.graphs,
      batch.pairs.map(({ graphs }) => graphs[side]),
    ),
  );
  return tf.add(
    graphLoss,
    tf.mul(nodeLoss(crossMatch(parameter, network, a, b), batch.pairs), training.nodeLossWeight),
  );
}
