/** The finder's loss on one batch of scenes. */
import type { Tensor4D } from '@tensorflow/tfjs-core';
import { FINDER_CHANNELS } from '../../src/image/finder-input.js';
import { type Tensor, tf } from '../../src/network/tf.js';
import { type Convolve, fusedConvolution, uNet } from '../../src/network/u-net.js';
import type { UNetSpec } from '../../src/network/spec.js';
import type { Parameter } from '../../src/network/weights.js';
import type { SceneBatch } from './scenes.js';

/** wasm has no kernel for it. It is a convolution too, of the input with the slope, with images as the channels. */
function filterGradient(x: Tensor4D, slope: Tensor4D, [side]: number[], strides: number): Tensor {
  const padding = [1, 2].map((axis): [number, number] => {
    const total = (slope.shape[axis] - 1) * strides + side - x.shape[axis];
    return [total >> 1, total - (total >> 1)];
  });
  const swapped = tf.transpose(tf.pad(x, [[0, 0], ...padding, [0, 0]]), [3, 1, 2, 0]);
  return tf.transpose(tf.conv2d(swapped, tf.transpose(slope, [1, 2, 0, 3]), 1, 'valid', 'NHWC', strides), [1, 2, 0, 3]);
}

const trainedConvolution: Convolve = (convolution) => {
  const { x, filter, bias, strides, activation } = convolution;
  return tf.customGrad((...inputs) => {
    const value = fusedConvolution(convolution);
    (inputs[3] as (kept: Tensor[]) => void)([x, filter, value]);
    const gradFunc = (outer: Tensor, [input, weights, output]: Tensor[]): Tensor[] => {
      const slope = (activation === 'relu' ? tf.mul(outer, tf.sign(output)) : outer) as Tensor4D;
      const settings = { strides, pad: 'same', dataFormat: 'NHWC', filterShape: weights.shape };
      return [
        tf.conv2dTranspose(slope, weights as Tensor4D, x.shape, strides, 'same'),
        tf.getBackend() === 'wasm'
          ? filterGradient(input as Tensor4D, slope, weights.shape, strides)
          : tf.engine().runKernel<Tensor>('Conv2DBackpropFilter', { x: input, dy: slope }, settings),
        tf.sum(tf.reshape(slope, [-1, bias.size]), 0),
      ];
    };
    return { value, gradFunc };
  })(x, filter, bias);
};

/** Weighted cross-entropy of both maps: log(1 + exp z) − t·z. */
export function finderLoss(
  parameter: Parameter,
  spec: UNetSpec,
  { shape, inputs, targets, weights }: SceneBatch,
): Tensor {
  const logits = uNet(parameter, spec, tf.tensor(inputs, [...shape, FINDER_CHANNELS]), trainedConvolution);
  const losses = tf.sub(tf.softplus(logits), tf.mul(logits, tf.tensor(targets, logits.shape)));
  return tf.mean(tf.mul(losses, tf.tensor(weights, logits.shape)));
}
