// All hands here are synthetic.
import { expect, it } from 'vitest';
import { Random } from '../../../research/random.js';
import { renderCapture } from '../../../research/synthetic/capture.js';
import { smoothNoise } from '../../../research/synthetic/texture.js';
import { blur } from '../../../src/image/opencv.js';
import { mapPlane } from '../../../src/image/plane.js';
import { sharpnessOf } from '../../../src/image/sharpness.js';
import { examined } from '../../support/engine.js';
import { upTo } from '../../support/network.js';

const hands = upTo(8).map((hand) => renderCapture(700 + hand, 0, hand % 2 ? 'open' : 'fist').image);
const sharpnessIn = (image) => sharpnessOf(examined(image).ridges);

it('is higher for every sharp hand, however unevenly lit, than for any soft one', () => {
  const random = new Random('shading');
  const shaded = hands.map((image) => {
    const { data } = smoothNoise(random, image.width, image.height, 16);
    return mapPlane(image, (level, i) => level * Math.exp(0.2 * data[i]));
  });
  const soft = hands.map((image) => blur(image, 2));
  expect(Math.min(...shaded.map(sharpnessIn))).toBeGreaterThan(Math.max(...soft.map(sharpnessIn)));
});
