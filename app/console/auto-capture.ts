// Watches a camera through the server's guidance, until a hand is ready to be captured.
import type { Guidance } from '../server/schemas/results.js';
import { ApiError, post } from './api.js';
import { type Camera, pause } from './camera.js';

export type Spot = NonNullable<Guidance['hand']>;

/** Half of the rate that the server allows one key. */
const LOOK_EVERY_MS = 200;
/** A hand is steady once it has stayed, for this many looks, within this share of its radius. */
const STEADY_LOOKS = 3;
const STEADY_WITHIN = 0.1;
/** A hand that has moved by this share of its radius counts as presented anew. */
const MOVED_AWAY = 0.5;

export interface Watch {
  readonly signal: AbortSignal;
  /** The least quality worth capturing. */
  readonly minQuality: number;
  /** The last hand must leave first: the same pose again would add nothing to an enrolment. */
  readonly anew: boolean;
  show(words: string, hand: Spot | null, ready: boolean): void;
}

/** In radii. `aspect` is the picture's height over its width. */
function moved(from: Spot, to: Spot, aspect: number): number {
  return Math.hypot(to.x - from.x, (to.y - from.y) * aspect, to.radius - from.radius) / from.radius;
}

/** Null when the server has no time for guidance just now. */
async function look(camera: Camera, signal: AbortSignal): Promise<Guidance | null> {
  const frame = await camera.preview();
  if (!frame) return null;
  try {
    return await post<Guidance>('guide', {}, [frame]);
  } catch (error) {
    const seconds =
      error instanceof ApiError &&
      /:(busy|too-many-images)$/.test(error.problem.type ?? '') &&
      error.problem.retryAfter;
    if (!seconds) throw error;
    await pause(seconds * 1000, signal);
    return null;
  }
}

/** Resolves when a usable hand has been held still, and rejects once `signal` is aborted. */
export async function steadyHand(camera: Camera, { signal, minQuality, anew, show }: Watch): Promise<void> {
  let mustLeave = anew;
  let anchor: Spot | undefined;
  let looks = 0;
  while (looks < STEADY_LOOKS) {
    const [guidance] = await Promise.all([look(camera, signal), pause(LOOK_EVERY_MS, signal)]);
    signal.throwIfAborted();
    const { reason, advice, quality, hand = null } = guidance ?? {};
    if (!guidance) {
      looks = 0;
    } else if (mustLeave && hand && moved((anchor ??= hand), hand, camera.aspect) < MOVED_AWAY) {
      show('Take the hand away, then present it again.', hand, false);
    } else {
      mustLeave = false;
      const ready = hand !== null && !reason && (quality ?? 0) >= minQuality;
      const stayed = ready && anchor && moved(anchor, hand, camera.aspect) <= STEADY_WITHIN;
      if (!stayed) [anchor, looks] = [hand ?? undefined, 0];
      if (ready) looks++;
      show(ready ? 'Hold still…' : (advice ?? 'The veins are faint. Make a fist, and move closer.'), hand, ready);
    }
  }
}
