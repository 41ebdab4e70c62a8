/** The finder's loss on one batch of scenes, and its figures on scenes that it was not fitted on. */
import { mean } from 'simple-statistics';
import { LEAST_CONFIDENCE, mapsOf } from '../../src/engine/finder.js';
import { FINDER_CHANNELS, FINDER_MAPS } from '../../src/image/finder-input.js';
import { handsIn } from '../../src/image/locate.js';
import type { Circle } from '../../src/image/plane.js';
import type { UNetSpec } from '../../src/network/spec.js';
import { scoped, type Tensor, tf } from '../../src/network/tf.js';
import { uNet } from '../../src/network/u-net.js';
import { lookUp, type Parameter, toTensors, type Weights } from '../../src/network/weights.js';
import type { HeldOutFigures } from '../training/fit.js';
import { TRAINED_OPERATIONS } from '../training/u-net-gradients.js';
import type { SceneBatch } from './scenes.js';

/** Weighted cross-entropy of both maps: log(1 + exp z) − t·z. */
export function finderLoss(parameter: Parameter, spec: UNetSpec, batch: SceneBatch): { loss: Tensor; logits: Tensor } {
  const images = tf.tensor(batch.inputs, [...batch.shape, FINDER_CHANNELS]);
  const logits = uNet(parameter, { ...spec, maps: FINDER_MAPS }, images, TRAINED_OPERATIONS);
  const losses = tf.sub(tf.softplus(logits), tf.mul(logits, tf.tensor(batch.targets, logits.shape)));
  return { loss: tf.mean(tf.mul(losses, tf.tensor(batch.weights, logits.shape))), logits };
}

/** A disc counts as found if its centre and its radius are right to these shares of the radius. */
const TOLERANCE = { centre: 0.35, radius: 0.2 };

const offsetOf = (disc: Circle, hand: Circle): number => Math.hypot(disc.x - hand.x, disc.y - hand.y) / hand.radius;

const liesOn = (disc: Circle, hand: Circle): boolean =>
  offsetOf(disc, hand) < TOLERANCE.centre && Math.abs(disc.radius / hand.radius - 1) < TOLERANCE.radius;

/** At the first look alone. */
export function validateFinder(spec: UNetSpec, weights: Weights, batches: readonly SceneBatch[]): HeldOutFigures {
  const found: number[] = [];
  const imagined: number[] = [];
  const losses = batches.map((batch) =>
    scoped(() => {
      const { loss, logits } = finderLoss(lookUp(toTensors(weights)), spec, batch);
      const box = { left: 0, top: 0, height: batch.shape[1], width: batch.shape[2] };
      batch.hands.forEach((hands, k) => {
        const maps = mapsOf(tf.slice(logits, [k], [1]), box);
        const discs = handsIn(maps, box).filter(({ confidence }) => confidence >= LEAST_CONFIDENCE);
        found.push(...hands.map((hand) => Number(discs.some((disc) => liesOn(disc, hand)))));
        imagined.push(Number(discs.some((disc) => hands.every((hand) => offsetOf(disc, hand) > 1))));
      });
      return loss.dataSync()[0];
    }),
  );
  const [ofHands, ofScenes] = [found, imagined].map((marks) => (marks.length > 0 ? 100 * mean(marks) : 0).toFixed(1));
  return { loss: mean(losses), details: `${ofHands}% of hands found, a false hand in ${ofScenes}% of scenes` };
}
