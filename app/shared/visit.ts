// One visit, one decision. This file says when to look at a frame and when to send a burst. It has no I/O and no
// clock, so the terminal and the console share it: each finds hands and sends bursts in its own way.
import { type Frame, FRAMES_KEPT, type HandPlace, hasChanged, type Scene, sceneOf } from './frames.js';

/** What the hand finder says of a frame. */
export interface Sighting {
  readonly hand: HandPlace | null;
  readonly usable: boolean;
}

export type Step =
  /** No hand is in view. With `leaving` the visit may yet go on, and with `left` it has just ended. */
  | { readonly kind: 'absent' | 'leaving' | 'left' }
  /** `adjust`: the hand cannot be used as it is. `hold`: it is not steady yet. `served`: it has had its decision. */
  | { readonly kind: 'adjust' | 'hold' | 'served' }
  /** Send the burst, and call `decided`. */
  | { readonly kind: 'decide'; readonly burst: readonly Frame[] }
  /** The scene has changed since the last burst. Call `compared` with whether this one shows the same hand. */
  | { readonly kind: 'compare'; readonly burst: readonly Frame[]; readonly earlier: readonly Frame[] };

/** How long the hand must be steady for each try, and how many frames its burst has. */
const TRIES = [
  { steadyMs: 120, leastFrames: 3, mostFrames: 5 },
  { steadyMs: 600, leastFrames: 6, mostFrames: FRAMES_KEPT },
];

/** A steady hand stays within this share of its radius. */
const STEADY_WITHIN = 0.15;

/** A shorter absence may be the finder's slip or a flash of light, and must not earn the same hand another decision. */
export const LEFT_AFTER_MS = 500;

/** Finding a hand costs far more than comparing scenes, so looks are spaced by how much is going on. */
const LOOK_AFTER_MS = { steadying: 0, changed: 100, unusable: 1000, never: Infinity };

/** An empty scene is watched for this long after a change, in case the finder missed a hand at first. */
const WATCH_MS = 1000;

/** How far a hand has moved, in its radii. */
export function distanceMoved(from: HandPlace, to: HandPlace, { width, height }: Frame): number {
  return Math.hypot(to.x - from.x, ((to.y - from.y) * height) / width, to.radius - from.radius) / from.radius;
}

const newestOf = (frames: readonly Frame[]): Frame => frames[frames.length - 1];

/** Follows the hands that come to one camera, one after another. */
export class VisitTracker {
  /** The visit in progress, once a burst of it has been sent. `scene` is the last that is known to show its hand. */
  private visit?: { burst: readonly Frame[]; scene: Scene; triesMade: number; finished: boolean };
  private steady?: { readonly hand: HandPlace; readonly since: number };
  private absentSince?: number;
  private lastLook?: { readonly at: number; readonly scene: Scene };
  private changedAt = -Infinity;
  private lookAfterMs = 0;

  /** Whether the next failure ends the visit. */
  get isLastTry(): boolean {
    return (this.visit?.triesMade ?? 0) === TRIES.length - 1;
  }

  /** Whether this frame is worth finding a hand in. If so, give the result to `see`. */
  wantsLook(frame: Frame): boolean {
    if (!this.lastLook) return true;
    const waited = frame.at - this.lastLook.at;
    if (waited >= this.lookAfterMs) return true;
    return waited >= LOOK_AFTER_MS.changed && hasChanged(this.lastLook.scene, sceneOf(frame));
  }

  /** `frames` are the recent ones, up to the one that the sighting is of. */
  see(frames: readonly Frame[], { hand, usable }: Sighting): Step {
    const frame = newestOf(frames);
    const scene = sceneOf(frame);
    if (!this.lastLook || hasChanged(this.lastLook.scene, scene)) this.changedAt = frame.at;
    this.lastLook = { at: frame.at, scene };

    const { visit } = this;
    // No hand can leave or be replaced without changing the scene, whatever the finder says.
    const undisturbed = visit !== undefined && !hasChanged(visit.scene, scene);
    if (!hand && !undisturbed) return this.seeNoHand(frame);
    this.absentSince = undefined;
    if (undisturbed && visit.finished) return this.wait('served', LOOK_AFTER_MS.never);
    if (!hand || !usable) {
      const pause = frame.at - this.changedAt < WATCH_MS ? LOOK_AFTER_MS.changed : LOOK_AFTER_MS.unusable;
      return this.wait(visit?.finished ? 'served' : 'adjust', pause);
    }

    if (!this.steady || distanceMoved(this.steady.hand, hand, frame) > STEADY_WITHIN) {
      this.steady = { hand, since: frame.at };
    }
    const mustCompare = visit !== undefined && !undisturbed;
    const burst = this.steadyBurst(frames, TRIES[visit && !mustCompare ? visit.triesMade : 0]);
    this.lookAfterMs = LOOK_AFTER_MS.steadying;
    if (!burst) return { kind: visit?.finished ? 'served' : 'hold' };
    return mustCompare ? { kind: 'compare', burst, earlier: visit.burst } : { kind: 'decide', burst };
  }

  /** With `tryAgain`, a hand that stays gets one more try, with more frames. */
  decided(burst: readonly Frame[], { tryAgain = false } = {}): void {
    const triesMade = (this.visit?.triesMade ?? 0) + 1;
    const finished = !tryAgain || triesMade === TRIES.length;
    this.visit = { burst, scene: sceneOf(newestOf(burst)), triesMade, finished };
    this.interrupt();
  }

  /** Another hand starts a visit of its own. */
  compared(burst: readonly Frame[], isSameHand: boolean): void {
    if (this.visit && isSameHand) this.visit.scene = sceneOf(newestOf(burst));
    else this.visit = undefined;
  }

  /** After a gap in the frames. The visit goes on, so a hand that rested through a fault is not decided twice. */
  interrupt(): void {
    this.steady = this.absentSince = undefined;
    this.lookAfterMs = LOOK_AFTER_MS.steadying;
  }

  /** Treats the hand in view as newly come, as when a card has been presented for it. */
  restart(): void {
    this.visit = undefined;
    this.interrupt();
  }

  private seeNoHand({ at }: Frame): Step {
    this.steady = undefined;
    this.absentSince ??= at;
    if (this.visit && at - this.absentSince < LEFT_AFTER_MS) return this.wait('leaving', LOOK_AFTER_MS.changed);
    const kind = this.visit ? 'left' : 'absent';
    this.visit = undefined;
    return this.wait(kind, at - this.changedAt < WATCH_MS ? LOOK_AFTER_MS.changed : LOOK_AFTER_MS.never);
  }

  private steadyBurst(frames: readonly Frame[], needs: (typeof TRIES)[number]): readonly Frame[] | undefined {
    const since = this.steady?.since ?? Infinity;
    const burst = frames.filter(({ at }) => at >= since).slice(-needs.mostFrames);
    return newestOf(frames).at - since >= needs.steadyMs && burst.length >= needs.leastFrames ? burst : undefined;
  }

  private wait(kind: Exclude<Step, { burst: unknown }>['kind'], lookAfterMs: number): Step {
    this.lookAfterMs = lookAfterMs;
    return { kind };
  }
}
