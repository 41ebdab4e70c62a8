// A video source as the terminal needs it: the newest frames, its faults, and reconnection.
import { InputError } from '../../../src/util/errors.js';
import { type Frame, type HandPlace, isBlank, RecentFrames } from '../../shared/frames.js';
import { pauseUnless } from '../time.js';
import { readFrames } from './ffmpeg.js';
import type { FrameNotice } from './frame-pipe.js';
import { GAP_MS, Lag } from './lag.js';
import type { Source } from './source.js';

/** A source may be silent for this long, and for longer while it is being opened. */
const SILENCE_MS = { running: 3000, opening: 10_000 };

/** A later frame is not judged. If that lasts, it is a fault, which ends once frames have been timely for a while. */
const LATE = { afterMs: 1000, faultAfterMs: 1500, recoveredAfterMs: 5000 };

/** A light may be off for a moment, and a camera's first frames are often black. */
const BLANK = { afterMs: 3000, checkEveryMs: 500 };

/** Opening a frozen camera again often revives it. */
const REOPEN_FROZEN_MS = 10_000;

const RECONNECT_MS = 1000;

const TROUBLE = {
  late: 'Frames come more than a second late. Lower the frame rate or the quality, or use a faster link.',
  few: `Frames come more than ${GAP_MS / 1000} s apart. Raise the frame rate.`,
  blank: 'The picture is blank. Check the lens, the cable and the light.',
};

export interface CameraState {
  readonly is: 'working' | 'frozen' | 'lost' | 'slow' | 'dark';
  readonly detail?: string;
}

export interface CameraListener {
  /** The recent frames, whenever one is added that is no repeat. Their memory is reused once they are recent no more. */
  onFrames(frames: readonly Frame[]): void;
  /** The next frame does not follow on from the last. */
  onGap(): void;
  /** Called only when the state changes. */
  onState(state: CameraState): void;
}

export class Camera {
  private readonly recent = new RecentFrames();
  private readonly lag = new Lag();
  /** The memory of the last frame that was dropped. */
  private spare?: Uint8Array;
  private state?: CameraState['is'];
  private heardAt = -Infinity;
  private gapsInARow = 0;
  private timelyAt = 0;
  private slowUntil = 0;
  private litAt?: number;

  constructor(
    private readonly source: Source,
    private readonly listener: CameraListener,
  ) {}

  /** Says where a hand is in view, if one is, so that it is seen to freeze though the rest of the picture moves. */
  watch(hand: HandPlace | null): void {
    this.recent.hand = hand;
  }

  /** Resolves when `signal` is aborted, or at the end of a film or a pipe. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const { complaint, wasDropped } = await this.connect(signal);
      if (signal.aborted) return;
      if (this.source.kind !== 'camera') {
        if (complaint === undefined && this.recent.frames.length > 0) return;
        const cause = complaint?.slice(this.source.label.length) ?? ': it has no frames';
        throw new InputError(`${this.source.label} cannot be read as video${cause}`);
      }
      if (wasDropped) continue;
      this.enter({ is: 'lost', detail: complaint ?? `${this.source.label}: The stream ended.` });
      await pauseUnless(signal, RECONNECT_MS);
    }
  }

  private async connect(signal: AbortSignal): Promise<{ complaint?: string; wasDropped: boolean }> {
    const connection = new AbortController();
    const disconnect = (): void => connection.abort();
    // Frames that were held up on the way go with the connection.
    const reopen = (): unknown => this.source.kind === 'camera' && disconnect();
    const openedAt = performance.now();
    this.lag.reconnect();
    const take = (frame: Frame & FrameNotice): void => {
      if (connection.signal.aborted) return;
      const isStuck = this.take(frame);
      const frozenFor = frame.at - Math.max(openedAt, this.recent.frames.at(-1)?.at ?? 0);
      if (isStuck || (this.recent.isFrozen && frozenFor > REOPEN_FROZEN_MS)) reopen();
    };
    const watchdog = setInterval(() => {
      const allowed = this.heardAt < openedAt ? SILENCE_MS.opening : SILENCE_MS.running;
      if (performance.now() - Math.max(this.heardAt, openedAt) < allowed) return;
      this.enter({ is: 'lost', detail: `${this.source.label} has sent no frame for ${allowed / 1000} s.` });
      reopen();
    }, RECONNECT_MS);
    signal.addEventListener('abort', disconnect);
    try {
      const sink = { take, allocate: (pixels: number) => this.allocate(pixels) };
      return {
        complaint: await readFrames(this.source, sink, connection.signal),
        wasDropped: connection.signal.aborted,
      };
    } finally {
      disconnect();
      clearInterval(watchdog);
      signal.removeEventListener('abort', disconnect);
    }
  }

  /** True if frames have been late for so long that the stream will not catch up by itself. */
  private take(frame: Frame & FrameNotice): boolean {
    const { at } = frame;
    const followsGap = at - this.heardAt > GAP_MS;
    this.heardAt = at;
    this.gapsInARow = followsGap ? this.gapsInARow + 1 : 0;
    // The first frame of all follows a gap too.
    if (this.gapsInARow > 2 && this.state !== 'lost') this.fallBehind(at, TROUBLE.few);
    const isLate = this.source.kind !== 'film' && this.lag.of(frame) > LATE.afterMs;
    if (!isLate || followsGap) this.timelyAt = at;
    if (isLate || followsGap) this.listener.onGap();
    if (isLate) {
      this.spare = frame.data;
      const isStuck = at - this.timelyAt > LATE.faultAfterMs;
      if (isStuck || at < this.slowUntil) this.fallBehind(at, TROUBLE.late);
      return isStuck;
    }
    const lastNewAt = this.recent.frames.at(-1)?.at ?? at;
    const isNew = this.add(frame);
    if (isNew && at - lastNewAt > GAP_MS) this.listener.onGap();
    // One frame is not yet a recovery.
    if (at >= this.slowUntil && (!followsGap || !this.state)) this.enter(this.stateOf(frame));
    if (isNew) this.listener.onFrames(this.recent.frames);
    return false;
  }

  private fallBehind(at: number, detail: string): void {
    this.slowUntil = at + LATE.recoveredAfterMs;
    this.enter({ is: 'slow', detail });
  }

  private stateOf(frame: Frame): CameraState {
    this.litAt ??= frame.at;
    if (frame.at - this.litAt > BLANK.checkEveryMs && !isBlank(frame)) this.litAt = frame.at;
    if (frame.at - this.litAt > BLANK.afterMs) return { is: 'dark', detail: TROUBLE.blank };
    return { is: this.recent.isFrozen ? 'frozen' : 'working' };
  }

  private allocate(pixels: number): Uint8Array {
    const { spare } = this;
    this.spare = undefined;
    return spare?.length === pixels ? spare : new Uint8Array(pixels);
  }

  private add(frame: Frame): boolean {
    const { frames, latest } = this.recent;
    const isNew = this.recent.add(frame);
    this.spare = [...frames, latest].find((old) => old && !this.recent.frames.includes(old))?.data;
    return isNew;
  }

  private enter(state: CameraState): void {
    if (state.is === this.state) return;
    this.state = state.is;
    this.listener.onState(state);
  }
}
