/** The hand finder's network: a U-Net whose skips are added. Tensors are [images, height, width, channels]. */
import type { Tensor4D } from '@tensorflow/tfjs-core';
import { channelsOf, dense } from './ops.js';
import type { UNetSpec } from './spec.js';
import { type Tensor, tf } from './tf.js';
import type { Parameter } from './weights.js';

/** The logits of skin, and of the disc that covers the back of a hand. */
export const FINDER_MAPS = 2;

export interface Convolution {
  readonly x: Tensor4D;
  readonly filter: Tensor4D;
  readonly bias: Tensor;
  readonly strides: number;
  readonly activation: 'relu' | 'linear';
}

/** Training brings its own, for the gradient. */
export type Convolve = (convolution: Convolution) => Tensor;

export const fusedConvolution: Convolve = (convolution) => tf.fused.conv2d({ ...convolution, pad: 'same' });

/** Two maps of half the input's size. */
export function uNet(parameter: Parameter, { widths }: UNetSpec, images: Tensor, convolve = fusedConvolution): Tensor {
  function layer(
    name: string,
    x: Tensor,
    side: number,
    outputs: number,
    { strides = 1, gain = 1, relu = true },
  ): Tensor {
    const deviation = gain * Math.sqrt(2 / (side * side * channelsOf(x)));
    return convolve({
      x: x as Tensor4D,
      filter: parameter(name, [side, side, channelsOf(x), outputs], { deviation }) as Tensor4D,
      bias: parameter(`${name}.bias`, [outputs]),
      strides,
      activation: relu ? 'relu' : 'linear',
    });
  }
  const residual = (name: string, x: Tensor): Tensor => tf.add(x, layer(name, x, 3, channelsOf(x), { gain: 0.5 }));

  let h = images;
  const skips = widths.map((width, level) => {
    h = layer(`down${level}`, h, level === 0 ? 4 : 3, width, { strides: 2 });
    return (h = level === 0 ? layer('fine', h, 3, width, {}) : residual(`same${level}`, h));
  });
  // Whether lines are veins in a close-up, or a pattern on a table, shows only in the image as a whole.
  const whole = tf.mean(tf.reshape(h, [h.shape[0], -1, channelsOf(h)]), 1);
  const context = dense(
    parameter,
    'context',
    tf.relu(dense(parameter, 'whole', whole, channelsOf(h))),
    channelsOf(h),
    0.5,
  );
  h = residual('bottom1', residual('bottom0', tf.add(h, tf.reshape(context, [-1, 1, 1, channelsOf(h)]))));
  for (let level = widths.length - 2; level >= 0; level--) {
    const skip = skips[level] as Tensor4D;
    const narrowed = layer(`narrow${level}`, h, 1, widths[level], { gain: 0.5, relu: false }) as Tensor4D;
    const enlarged = tf.image.resizeNearestNeighbor(narrowed, [skip.shape[1], skip.shape[2]]);
    h = layer(`up${level}`, tf.add(enlarged, skip), 3, widths[level], { gain: 0.7 });
  }
  return layer('maps', h, 3, FINDER_MAPS, { gain: 0.1, relu: false });
}
