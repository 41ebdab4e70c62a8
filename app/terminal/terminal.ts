// The terminal as a whole: a camera, a door's visits, a health check, and the outputs.
import type { Frame } from '../shared/frames.js';
import { watchCardReader } from './card-reader.js';
import { KeyRefusedError } from './decider.js';
import { Door, type DoorOptions, LENT } from './door.js';
import { type Happening, MATCH_VALID_MS, type Output, type Warn } from './events.js';
import { Faults } from './faults.js';
import { HealthCheck } from './health-check.js';
import { Camera, type CameraState } from './video/camera.js';
import type { Source } from './video/source.js';

export interface TerminalOptions extends Pick<DoorOptions, 'recogniser' | 'decider' | 'timeoutMs' | 'onPrompt'> {
  readonly name: string;
  readonly source: Source;
  /** A device, or `-` for standard input. */
  readonly cardReader?: string;
  readonly outputs: readonly Omit<Output, 'close'>[];
  readonly warn: Warn;
}

export class Terminal {
  private readonly faults = new Faults((happening) => this.emit(happening));
  private readonly ending = new AbortController();
  private readonly camera: Camera;
  private readonly health: HealthCheck;
  private readonly door: Door;
  /** The newest frames, if they have not been attended to. Newer ones replace them while a look is under way. */
  private waiting?: readonly Frame[];
  private wasInterrupted = false;
  private isReady = false;
  private doorWords = '';
  private wake = (): void => undefined;

  constructor(private readonly options: TerminalOptions) {
    const { name, source, decider, cardReader } = options;
    const needsCard = cardReader !== undefined;
    this.camera = new Camera(source, {
      onFrames: (frames) => this.onFrames(frames),
      onGap: () => this.interrupt(),
      onState: (state) => this.onCameraState(state),
    });
    this.health = new HealthCheck(decider, { name, verifies: needsCard }, this.faults, this.ending.signal);
    const listeners: Partial<DoorOptions> = {
      onPrompt: (words) => this.prompt(words),
      onLook: (hand) => this.camera.watch(hand),
      onAbandoned: (reason) => this.health.noteAbandoned(reason),
    };
    this.door = new Door({ ...options, ...listeners, needsCard }, this.faults, (happening) => this.emit(happening));
  }

  /** Runs until `stop` is aborted, or to the end of a film or a pipe. The caller closes the outputs. */
  async run(stop: AbortSignal): Promise<void> {
    const { cardReader, warn } = this.options;
    const { signal } = this.ending;
    const end = (): void => this.ending.abort();
    stop.addEventListener('abort', end);
    signal.addEventListener('abort', () => this.wake());
    if (stop.aborted) return;

    // A key that is refused is a mistake to fix now. A server that is down is waited for.
    await this.health.check().catch((error: unknown) => {
      if (error instanceof KeyRefusedError) throw error;
      this.faults.beginOutage(error);
    });
    const jobs = [this.camera.run(signal), this.attend(), this.health.run(() => this.checkOutputs())];
    const cards = cardReader && watchCardReader(cardReader, (name) => this.door.presentCard(name), warn, signal);
    await Promise.all([...jobs.map((job) => job.finally(end)), cards]).finally(end);
  }

  /** A fault takes the place of the door's words for as long as it lasts. */
  private prompt(doorWords: string): void {
    const { faults, options } = this;
    this.doorWords = doorWords;
    options.onPrompt?.(faults.has('camera-lent') ? LENT : faults.isOutOfService ? 'Out of service.' : doorWords);
  }

  private emit({ event, ...details }: Happening): void {
    const { name: door, outputs } = this.options;
    const at = Date.now();
    const expires = event === 'match' ? new Date(at + MATCH_VALID_MS).toISOString() : undefined;
    const stamped = { event, at: new Date(at).toISOString(), door, ...details, expires };
    for (const output of outputs) output.send(stamped);
    if (event === 'match') this.checkOutputs();
    this.prompt(this.doorWords);
  }

  private checkOutputs(): void {
    this.faults.set('command-stuck', this.options.outputs.find((output) => output.stuck)?.stuck);
  }

  private onFrames(frames: readonly Frame[]): void {
    if (!this.isReady) this.emit({ event: 'ready' });
    this.isReady = true;
    this.health.offer(frames[frames.length - 1]);
    this.waiting = frames;
    this.wake();
  }

  private interrupt(): void {
    this.wasInterrupted = true;
    this.waiting = undefined;
  }

  private onCameraState({ is, detail }: CameraState): void {
    this.interrupt();
    this.door.reportFailure();
    if (is === 'working') this.faults.end('camera-recovered');
    else this.faults.begin(`camera-${is}`, detail);
  }

  private async attend(): Promise<void> {
    while (!this.ending.signal.aborted) {
      const frames = this.waiting;
      if (this.wasInterrupted) this.door.interrupt();
      this.waiting = undefined;
      this.wasInterrupted = false;
      await (frames ? this.door.attend(frames) : new Promise<void>((resolve) => (this.wake = resolve)));
    }
    this.door.reportFailure();
  }
}
