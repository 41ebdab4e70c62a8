/** The one place where the baseline reaches into the engine: it sees the same hand frame and the same skin. */
import { decodeSample } from '../../../src/engine/sample.js';
import { framePixels } from '../../../src/image/hand-frame.js';
import { resize } from '../../../src/image/opencv.js';
import type { Plane } from '../../../src/image/plane.js';
import { findRidges } from '../../../src/image/ridges.js';

/** The side of the square that the baseline works on: the hand frame at half scale, where a vein is 3 pixels wide. */
export const SIDE = 112;

export interface BaselineInput {
  readonly image: Plane;
  /** From 0 to 1: how far each pixel is skin, clear of the outline. */
  readonly skin: Plane;
}

export async function inputOf(sample: Uint8Array): Promise<BaselineInput> {
  const crop = await decodeSample(sample);
  return { image: resize(framePixels(crop), SIDE, SIDE), skin: resize(findRidges(crop).weight, SIDE, SIDE) };
}
