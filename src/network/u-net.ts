/** The network of the hand finder and of the vein mapper: a U-Net whose skips are added. Tensors are [images, height, width, channels]. */
import type { Tensor4D } from '@tensorflow/tfjs-core';
import { channelsOf, dense } from './ops.js';
import type { UNetSpec } from './spec.js';
import { type Tensor, tf } from './tf.js';
import type { Parameter } from './weights.js';

export interface Convolution {
  readonly x: Tensor4D;
  readonly filter: Tensor4D;
  readonly bias: Tensor;
  /** `x` is the network's input, which needs no gradient. */
  readonly first: boolean;
  readonly strides: number;
  readonly activation: 'relu' | 'linear';
}

/** Training brings its own, for the gradients. */
export interface UNetOperations {
  convolve(convolution: Convolution): Tensor;
  /** To twice the height and width. */
  enlarge(x: Tensor4D): Tensor;
}

export const PLAIN_OPERATIONS: UNetOperations = {
  convolve: (convolution) => tf.fused.conv2d({ ...convolution, pad: 'same' }),
  enlarge: (x) => tf.image.resizeNearestNeighbor(x, [2 * x.shape[1], 2 * x.shape[2]]),
};

/** `maps` maps of half the input's size. */
export function uNet(
  parameter: Parameter,
  { widths, maps }: UNetSpec & { readonly maps: number },
  images: Tensor,
  { convolve, enlarge } = PLAIN_OPERATIONS,
): Tensor {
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
      first: x === images,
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
    const narrowed = layer(`narrow${level}`, h, 1, widths[level], { gain: 0.5, relu: false }) as Tensor4D;
    h = layer(`up${level}`, tf.add(enlarge(narrowed), skips[level]), 3, widths[level], { gain: 0.7 });
  }
  return layer('maps', h, 3, maps, { gain: 0.1, relu: false });
}
