// Tells whether one hand has replaced another with no empty frame between them. It asks no gallery, so it is no attempt.
import type { Recogniser, Template } from '../../src/engine/types.js';
import { UnusableCaptureError } from '../../src/util/errors.js';
import type { Frame } from '../shared/frames.js';

/**
 * One other hand in a thousand reaches this score, and must then be lifted and presented again. Two bursts of one
 * resting hand score far more.
 */
const SAME_HAND_SCORE = 30;

type Burst = readonly Frame[];

export class HandComparer {
  /** Nothing for a burst that is unusable. */
  private readonly templates = new WeakMap<Burst, Promise<Template | undefined>>();

  constructor(private readonly recogniser: Recogniser) {}

  /** Extracts a decided burst ahead of time, so that the next person does not wait for that. */
  prepare(burst: Burst): void {
    this.templateOf(burst).catch(() => undefined);
  }

  /** Resolves with nothing if the later burst is unusable. */
  async isSameHand(earlier: Burst, later: Burst): Promise<boolean | undefined> {
    // A burst in which the hands changed is unusable as a whole, but its last frame was found usable.
    const reference = (await this.templateOf(earlier)) ?? (await this.templateOf(earlier.slice(-1)));
    const probe = await this.templateOf(later);
    if (!probe || !reference) return undefined;
    return (await this.recogniser.compare(probe, [reference]))[0].score >= SAME_HAND_SCORE;
  }

  private templateOf(burst: Burst): Promise<Template | undefined> {
    const template =
      this.templates.get(burst) ??
      this.recogniser.extract(burst).then(
        (extraction) => extraction.template,
        (error) => (error instanceof UnusableCaptureError ? undefined : Promise.reject(error)),
      );
    this.templates.set(burst, template);
    return template;
  }
}
