/** The U-Net's operations with their gradients, which TensorFlow.js lacks on one back end or computes slowly on another. */
import type { Tensor4D } from '@tensorflow/tfjs-core';
import { type Tensor, tf } from '../../src/network/tf.js';
import { PLAIN_OPERATIONS, type UNetOperations } from '../../src/network/u-net.js';

/** wasm has no kernel for it. It is a convolution too, of the input with the slope, with images as the channels. */
function filterGradient(x: Tensor4D, slope: Tensor4D, [side]: number[], strides: number): Tensor {
  const padding = [1, 2].map((axis): [number, number] => {
    const total = (slope.shape[axis] - 1) * strides + side - x.shape[axis];
    return [total >> 1, total - (total >> 1)];
  });
  const swapped = tf.transpose(tf.pad(x, [[0, 0], ...padding, [0, 0]]), [3, 1, 2, 0]);
  return tf.transpose(tf.conv2d(swapped, tf.transpose(slope, [1, 2, 0, 3]), 1, 'valid', 'NHWC', strides), [1, 2, 0, 3]);
}

/** A rectified output times this, capped at 1, is the rectifier's slope. `tf.sign` takes three times as long. */
const STEEP = 1e30;

export const TRAINED_OPERATIONS: UNetOperations = {
  convolve(convolution) {
    const { x, filter, bias, first, strides, activation } = convolution;
    return tf.customGrad((...inputs) => {
      const value = PLAIN_OPERATIONS.convolve(convolution);
      (inputs[inputs.length - 1] as (kept: Tensor[]) => void)([x, filter, value]);
      const gradFunc = (outer: Tensor, [input, weights, output]: Tensor[]): Tensor[] => {
        const slope = (activation === 'relu' ? tf.mul(outer, tf.minimum(tf.mul(output, STEEP), 1)) : outer) as Tensor4D;
        const settings = { strides, pad: 'same', dataFormat: 'NHWC', filterShape: weights.shape };
        return [
          tf.getBackend() === 'wasm'
            ? filterGradient(input as Tensor4D, slope, weights.shape, strides)
            : tf.engine().runKernel<Tensor>('Conv2DBackpropFilter', { x: input, dy: slope }, settings),
          tf.sum(tf.reshape(slope, [-1, bias.size]), 0),
          ...(first ? [] : [tf.conv2dTranspose(slope, weights as Tensor4D, x.shape, strides, 'same')]),
        ];
      };
      return { value, gradFunc };
    })(filter, bias, ...(first ? [] : [x]));
  },
  enlarge: (x) =>
    tf.customGrad(() => ({
      value: PLAIN_OPERATIONS.enlarge(x),
      gradFunc: (outer: Tensor) => tf.mul(tf.avgPool(outer as Tensor4D, 2, 2, 'valid'), 4),
    }))(x),
};
