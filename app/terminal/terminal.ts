// The terminal as a whole: a camera, a door's visits, a watch on the server, and the outputs.
import { InputError, messageOf } from '../../src/util/errors.js';
import type { Frame } from '../shared/frames.js';
import { Camera, type CameraState } from './camera.js';
import { watchCardReader } from './card-reader.js';
import { Door, type DoorOptions } from './door.js';
import type { Happening, Output, Warn } from './events.js';
import { Faults } from './faults.js';
import type { Source } from './ffmpeg.js';
import { pauseUnless, within } from './time.js';

/** The pause between checks of the server, and how long one may take. */
const HEALTH_MS = { whileUp: 5000, whileDown: 1000, timeout: 5000 };

const OUT_OF_SERVICE = 'Out of service.';

export interface TerminalOptions extends Omit<DoorOptions, 'needsCard'> {
  readonly source: Source;
  /** A device, or `-` for standard input. */
  readonly cardReader?: string;
  readonly outputs: readonly Pick<Output, 'send'>[];
  readonly warn: Warn;
}

class Terminal {
  private readonly faults = new Faults((happening) => this.emit(happening));
  private readonly door: Door;
  private readonly ending = new AbortController();
  /** The newest frames, if they have not been attended to. Newer ones replace them while a look is under way. */
  private waiting?: readonly Frame[];
  private wasInterrupted = false;
  private isReady = false;
  private wake = (): void => undefined;

  constructor(private readonly options: TerminalOptions) {
    const onPrompt = (words: string): void => options.onPrompt?.(this.faults.isOutOfService ? OUT_OF_SERVICE : words);
    const doorOptions = { ...options, needsCard: options.cardReader !== undefined, onPrompt };
    this.door = new Door(doorOptions, this.faults, (happening) => this.emit(happening));
  }

  async run(stop: AbortSignal): Promise<void> {
    const { source, cardReader, warn } = this.options;
    const { signal } = this.ending;
    const end = (): void => this.ending.abort();
    stop.addEventListener('abort', end);
    signal.addEventListener('abort', () => this.wake());
    if (stop.aborted) return;

    // A key that is refused is a mistake to fix now. A server that is down is waited for.
    const refusal = await this.checkServer();
    if (refusal instanceof InputError) throw refusal;
    if (refusal) this.faults.begin('server-unreachable', messageOf(refusal));

    const camera = new Camera(source, {
      onFrames: (frames) => this.offer(frames),
      onGap: () => (this.wasInterrupted = true),
      onState: (state) => this.onCameraState(state),
    });
    const jobs = [camera.run(signal).finally(end), this.attend().finally(end), this.watchServer()];
    if (cardReader) jobs.push(watchCardReader(cardReader, (name) => this.door.presentCard(name), warn, signal));
    await Promise.all(jobs).finally(end);
  }

  private emit({ event, ...details }: Happening): void {
    const stamped = { event, at: new Date().toISOString(), ...details };
    for (const output of this.options.outputs) output.send(stamped);
    if (this.faults.isOutOfService) this.options.onPrompt?.(OUT_OF_SERVICE);
  }

  private offer(frames: readonly Frame[] | undefined): void {
    this.waiting = frames;
    this.wake();
  }

  private onCameraState(state: CameraState): void {
    this.wasInterrupted = true;
    this.offer(undefined);
    this.door.reportFailure();
    if (state.is === 'lost') return this.faults.begin('camera-lost', state.detail);
    if (state.is === 'frozen') return this.faults.begin('camera-frozen');
    this.faults.end('camera-recovered');
    if (!this.isReady) this.emit({ event: 'ready' });
    this.isReady = true;
  }

  private async attend(): Promise<void> {
    while (!this.ending.signal.aborted) {
      const frames = this.waiting;
      if (this.wasInterrupted) this.door.interrupt();
      [this.waiting, this.wasInterrupted] = [undefined, false];
      await (frames ? this.door.attend(frames) : new Promise<void>((resolve) => (this.wake = resolve)));
    }
    this.door.reportFailure();
  }

  /** Resolves with the error, if there is one. */
  private checkServer(): Promise<unknown> {
    const check = (signal: AbortSignal): Promise<void> => this.options.decider.checkHealth(signal);
    return within(HEALTH_MS.timeout, check, this.ending.signal).catch((error: unknown) => error);
  }

  /** So that a fault is known before somebody stands at the door, and a recovery without anybody there. */
  private async watchServer(): Promise<void> {
    const { signal } = this.ending;
    let checkedAt = performance.now();
    while (await pauseUnless(signal, HEALTH_MS.whileDown)) {
      if (!this.faults.has('server-unreachable') && performance.now() - checkedAt < HEALTH_MS.whileUp) continue;
      const error = await this.checkServer();
      checkedAt = performance.now();
      if (signal.aborted) return;
      if (error) this.faults.begin('server-unreachable', messageOf(error));
      else this.faults.end('server-recovered');
    }
  }
}

/** Runs until `stop` is aborted, or to the end of a file or a pipe. The caller closes the outputs. */
export function runTerminal(options: TerminalOptions, stop: AbortSignal): Promise<void> {
  return new Terminal(options).run(stop);
}
