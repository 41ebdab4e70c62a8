// A video source as the terminal needs it: the newest frames, its faults, and reconnection.
import { InputError } from '../../src/util/errors.js';
import { type Frame, RecentFrames } from '../shared/frames.js';
import { readFrames, type Source } from './ffmpeg.js';
import { pauseUnless } from './time.js';

/** A source may be silent for this long, and for longer while it is being opened. */
const SILENCE_MS = { running: 3000, opening: 10_000 };

/** The frames after a longer gap may have been held up on the way, so the hand must be seen to be steady again. */
const GAP_MS = 1500;

/** Opening a frozen camera again often revives it. */
const REOPEN_FROZEN_MS = 10_000;

const RECONNECT_MS = 1000;

export type CameraState = { readonly is: 'working' | 'frozen' } | { readonly is: 'lost'; readonly detail: string };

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
  private readonly reconnects: boolean;
  /** The memory of the last frame that was dropped. */
  private spare?: Uint8Array;
  private state?: CameraState['is'];

  constructor(
    private readonly source: Source,
    private readonly listener: CameraListener,
  ) {
    this.reconnects = source.kind === 'device' || source.kind === 'stream';
  }

  /** Resolves when `signal` is aborted, or at the end of a file or a pipe. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const complaint = await this.connect(signal);
      if (signal.aborted) return;
      if (!this.reconnects) {
        if (complaint === undefined && this.recent.frames.length > 0) return;
        throw new InputError(`${this.source.label} cannot be read as video: ${complaint ?? 'it has no frames'}`);
      }
      // A camera that is opened again because it froze has not been lost.
      if (complaint || !this.recent.isFrozen) this.enter({ is: 'lost', detail: complaint ?? 'The stream ended.' });
      await pauseUnless(signal, RECONNECT_MS);
    }
  }

  private async connect(signal: AbortSignal): Promise<string | undefined> {
    const connection = new AbortController();
    const disconnect = (): void => connection.abort();
    const openedAt = performance.now();
    let heardAt: number | undefined;
    const take = (frame: Frame): void => {
      heardAt = frame.at;
      const lastAt = this.recent.frames.at(-1)?.at ?? -Infinity;
      if (this.add(frame)) {
        if (frame.at - lastAt > GAP_MS) this.listener.onGap();
        this.enter({ is: 'working' });
        this.listener.onFrames(this.recent.frames);
      } else if (this.recent.isFrozen) {
        this.enter({ is: 'frozen' });
        if (this.reconnects && frame.at - Math.max(openedAt, lastAt) > REOPEN_FROZEN_MS) disconnect();
      }
    };
    const watchdog = setInterval(() => {
      const allowed = heardAt === undefined ? SILENCE_MS.opening : SILENCE_MS.running;
      if (performance.now() - (heardAt ?? openedAt) < allowed) return;
      this.enter({ is: 'lost', detail: `${this.source.label} has sent no frame for ${allowed / 1000} s.` });
      // Frames that were held up on the way go with the connection.
      if (this.reconnects) disconnect();
    }, RECONNECT_MS);
    signal.addEventListener('abort', disconnect);
    try {
      return await readFrames(this.source, { take, allocate: (pixels) => this.allocate(pixels) }, connection.signal);
    } finally {
      clearInterval(watchdog);
      signal.removeEventListener('abort', disconnect);
    }
  }

  private allocate(pixels: number): Uint8Array {
    const { spare } = this;
    this.spare = undefined;
    return spare?.length === pixels ? spare : new Uint8Array(pixels);
  }

  private add(frame: Frame): boolean {
    const before = this.recent.frames;
    const isNew = this.recent.add(frame);
    this.spare = [...before, frame].find((candidate) => !this.recent.frames.includes(candidate))?.data;
    return isNew;
  }

  private enter(state: CameraState): void {
    if (state.is === this.state) return;
    this.state = state.is;
    this.listener.onState(state);
  }
}
