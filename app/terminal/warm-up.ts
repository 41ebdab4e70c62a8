import { syntheticPng } from '../../research/synthetic/capture.js';
import type { Recogniser } from '../../src/engine/types.js';
import { UnusableCaptureError } from '../../src/util/errors.js';

/** The generator's number of a hand with clear veins. */
const CLEAR_HAND = 1;

/** The engine's first run takes many times as long as later ones, so a synthetic hand has it, and not the first visitor. */
export async function warmUp(recogniser: Recogniser): Promise<void> {
  try {
    const { template } = await recogniser.extract(await Promise.all([0, 1].map((k) => syntheticPng(CLEAR_HAND, k))));
    await recogniser.compare(template, [template]);
  } catch (error) {
    // A model for another sensor may refuse the hand.
    if (!(error instanceof UnusableCaptureError)) throw error;
  }
}
