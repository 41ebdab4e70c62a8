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

interface TerminalOptions extends Pick<DoorOptions, 'recogniser' | 'decider' | 'timeoutMs' | 'onPrompt'> {
  readonly name: string;
  readonly source: Source;
  /** A device, or `-` for standard input. */
  readonly cardReader?: string;
  readonly outputs: readonly Omit<Output, 'close'>[];
  readonly warn: Warn;
}

/** Runs until `stop` is aborted, or to the end of a film or a pipe. The caller closes the outputs. */
export async function runTerminal(options: TerminalOptions, stop: AbortSignal): Promise<void> {
  const { name, source, decider, cardReader, outputs, warn } = options;
  const ending = new AbortController();
  const { signal } = ending;
  const needsCard = cardReader !== undefined;
  const faults = new Faults(emit);
  const camera = new Camera(source, { onFrames, onGap: interrupt, onState });
  const health = new HealthCheck(decider, { name, verifies: needsCard }, faults, signal);
  const listeners: Partial<DoorOptions> = {
    onPrompt: prompt,
    onLook: (hand) => camera.watch(hand),
    onAbandoned: (reason) => health.noteAbandoned(reason),
  };
  const door = new Door({ ...options, ...listeners, needsCard }, faults, emit);
  /** The newest frames, if they have not been attended to. Newer ones replace them while a look is under way. */
  let waiting: readonly Frame[] | undefined;
  let wasInterrupted = false;
  let isReady = false;
  let doorWords = '';
  let wake = (): void => undefined;

  /** A fault takes the place of the door's words for as long as it lasts. */
  function prompt(words: string): void {
    doorWords = words;
    options.onPrompt?.(faults.has('camera-lent') ? LENT : faults.isOutOfService ? 'Out of service.' : words);
  }

  function emit({ event, ...details }: Happening): void {
    const at = Date.now();
    const expires = event === 'match' ? new Date(at + MATCH_VALID_MS).toISOString() : undefined;
    const stamped = { event, at: new Date(at).toISOString(), door: name, ...details, expires };
    for (const output of outputs) output.send(stamped);
    if (event === 'match') checkOutputs();
    prompt(doorWords);
  }

  function checkOutputs(): void {
    faults.set('command-stuck', outputs.find((output) => output.stuck)?.stuck);
  }

  function onFrames(frames: readonly Frame[]): void {
    if (!isReady) emit({ event: 'ready' });
    isReady = true;
    health.offer(frames[frames.length - 1]);
    waiting = frames;
    wake();
  }

  function interrupt(): void {
    wasInterrupted = true;
    waiting = undefined;
  }

  function onState({ is, detail }: CameraState): void {
    interrupt();
    door.reportFailure();
    if (is === 'working') faults.end('camera-recovered');
    else faults.begin(`camera-${is}`, detail);
  }

  async function attend(): Promise<void> {
    while (!signal.aborted) {
      const frames = waiting;
      if (wasInterrupted) door.interrupt();
      waiting = undefined;
      wasInterrupted = false;
      await (frames ? door.attend(frames) : new Promise<void>((resolve) => (wake = resolve)));
    }
    door.reportFailure();
  }

  const end = (): void => ending.abort();
  stop.addEventListener('abort', end);
  signal.addEventListener('abort', () => wake());
  if (stop.aborted) return;

  // A key that is refused is a mistake to fix now. A server that is down is waited for.
  await health.check().catch((error: unknown) => {
    if (error instanceof KeyRefusedError) throw error;
    faults.beginOutage(error);
  });
  const jobs = [camera.run(signal), attend(), health.run(checkOutputs)];
  const cards = cardReader && watchCardReader(cardReader, (card) => door.presentCard(card), warn, signal);
  await Promise.all([...jobs.map((job) => job.finally(end)), cards]).finally(end);
}
