/** The finder's loss on one batch of scenes. */
import { FINDER_CHANNELS, FINDER_MAPS } from '../../src/image/finder-input.js';
import { type Tensor, tf } from '../../src/network/tf.js';
import { uNet } from '../../src/network/u-net.js';
import type { UNetSpec } from '../../src/network/spec.js';
import type { Parameter } from '../../src/network/weights.js';
import { TRAINED_OPERATIONS } from '../training/u-net-gradients.js';
import type { SceneBatch } from './scenes.js';

/** Weighted cross-entropy of both maps: log(1 + exp z) − t·z. */
export function finderLoss(
  parameter: Parameter,
  spec: UNetSpec,
  { shape, inputs, targets, weights }: SceneBatch,
): Tensor {
  const logits = uNet(
    parameter,
    { ...spec, maps: FINDER_MAPS },
    tf.tensor(inputs, [...shape, FINDER_CHANNELS]),
    TRAINED_OPERATIONS,
  );
  const losses = tf.sub(tf.softplus(logits), tf.mul(logits, tf.tensor(targets, logits.shape)));
  return tf.mean(tf.mul(losses, tf.tensor(weights, logits.shape)));
}
