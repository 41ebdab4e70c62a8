// How far a stream has fallen behind its own pace. A frame's arrival says nothing of when it was taken.

/** A longer pause between frames is a gap, after which the hand must be seen to be steady again. */
export const GAP_MS = 1500;

/** A camera's clock may run this much slower than ours. */
const CLOCK_DRIFT = 0.002;

/** The pace is measured over windows of this length, and is the median of the last few. */
const WINDOW = { ms: 1000, least: 2, most: 30 };

/** Frames that were held up come slower than the pace, or faster. Within this share of it, none is waiting. */
const PACE_TOLERANCE = 0.15;

/** A window that ends further behind than this may show the link's pace, and not the camera's. */
const LEARN_WITHIN_MS = 200;

/** A pause of this many frames begins a new window. */
const PAUSE_FRAMES = 3;

/** A stream that stays below its pace is taken to have a new one: the sooner, the fewer windows the old one rests on. */
const NEW_PACE_AFTER_MS = { perWindow: 5000, most: 60_000 };

export class Lag {
  private lagMs = 0;
  private last?: { readonly at: number; readonly streamMs?: number };
  private window = { since: 0, frames: 0 };
  /** The milliseconds a frame of recent windows. They outlast a connection, since a new one may be as slow. */
  private periods: number[] = [];
  private slowerSince = 0;

  /** A new connection has nothing waiting on it. */
  reconnect(): void {
    this.last = undefined;
    this.lagMs = 0;
  }

  /** In milliseconds. Motion JPEG and bare H.264 have no `streamMs`, and only Motion JPEG has `idleAt`. */
  of({ at, streamMs, idleAt = at }: { at: number; streamMs?: number; idleAt?: number }): number {
    const { last } = this;
    this.last = { at, streamMs };
    if (!last) this.window = { since: at, frames: 0 };
    else if (streamMs === undefined || last.streamMs === undefined) this.followPace(at, at - last.at, at - idleAt);
    else this.add((1 - CLOCK_DRIFT) * (at - last.at) - Math.max(0, streamMs - last.streamMs));
    return Math.max(this.lagMs, at - idleAt);
  }

  private add(ms: number): void {
    this.lagMs = Math.max(0, this.lagMs + ms);
  }

  /** Of two windows it takes the slower, since a stream may begin with a rush of frames that have waited. */
  private get pace(): number | undefined {
    const { periods } = this;
    return periods.length < WINDOW.least ? undefined : periods.toSorted((a, b) => a - b)[periods.length >> 1];
  }

  private followPace(at: number, interval: number, busyMs: number): void {
    const { pace, window } = this;
    const isPause = interval > (pace ? PAUSE_FRAMES * pace : GAP_MS);
    this.add(interval - (pace ?? (isPause ? 0 : interval)));
    window.frames++;
    if (!isPause && at - window.since < WINDOW.ms) return;
    this.window = { since: at, frames: 0 };
    const period = (at - window.since) / window.frames;
    if (!isPause && pace && Math.abs(period - pace) <= PACE_TOLERANCE * pace) this.lagMs = 0;
    const patience = Math.min(NEW_PACE_AFTER_MS.most, this.periods.length * NEW_PACE_AFTER_MS.perWindow);
    if (!isPause && busyMs < WINDOW.ms / 2 && (!pace || this.lagMs < LEARN_WITHIN_MS)) {
      this.periods = [...this.periods, period].slice(-WINDOW.most);
      this.slowerSince = at;
    } else if (interval > GAP_MS || period <= (pace ?? 0)) this.slowerSince = at;
    else if (at - this.slowerSince > patience) this.periods = [];
  }
}
