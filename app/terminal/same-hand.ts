// Tells whether one hand has replaced another with no empty frame between them. It asks no gallery, so it is no attempt.
import type { Recogniser, Template } from '../../src/engine/types.js';
import { UnusableCaptureError } from '../../src/util/errors.js';
import type { Frame } from '../shared/frames.js';

/**
 * One other hand in a thousand reaches this score, and must then be lifted and presented again. Two bursts of one
 * resting hand score far more.
 */
const SAME_HAND_SCORE = 30;

/** Returns a function that resolves with nothing if the later burst is unusable. */
export function handComparer(
  recogniser: Recogniser,
): (earlier: readonly Frame[], later: readonly Frame[]) => Promise<boolean | undefined> {
  const templates = new WeakMap<readonly Frame[], Template | undefined>();
  async function templateOf(burst: readonly Frame[]): Promise<Template | undefined> {
    if (!templates.has(burst)) {
      const extraction = await recogniser.extract(burst).catch((error) => {
        if (!(error instanceof UnusableCaptureError)) throw error;
      });
      templates.set(burst, extraction?.template);
    }
    return templates.get(burst);
  }

  return async (earlier, later) => {
    // A burst in which the hands changed is unusable as a whole, but its last frame was found usable.
    const reference = (await templateOf(earlier)) ?? (await templateOf(earlier.slice(-1)));
    const probe = await templateOf(later);
    if (!probe || !reference) return undefined;
    return (await recogniser.compare(probe, [reference]))[0].score >= SAME_HAND_SCORE;
  };
}
