// What `--source` and `--camera-command` may name, and how each is opened.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fstatSync, statSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { addAbortSignal } from 'node:stream';
import { InputError } from '../../../src/util/errors.js';
import { killGroup } from '../process-group.js';
import { childEnvironment, publicPart, withoutAddresses } from '../secrets.js';
import { type Feed, httpCamera } from './http-camera.js';

export interface Source {
  /** A camera is opened again after a fault. A pipe and a film end, and no frame of a film is late. */
  readonly kind: 'camera' | 'pipe' | 'film';
  /** Holds no password. */
  readonly label: string;
  /** The bytes, or for ffmpeg to open the source itself, its options up to and with `-i`. */
  readonly input: Feed | readonly string[];
}

export interface SourceOptions {
  /** What to ask of a device, such as `640x480` and `gray`. With no format, ffmpeg takes one that it offers. */
  readonly size: string;
  readonly inputFormat?: string;
  /** PEM certificates to trust. */
  readonly ca?: string;
}

/** By default ffmpeg studies a stream for five seconds before it gives a frame. */
export const QUICK_START = ['-analyzeduration', '200000', '-fpsprobesize', '0', '-flags', 'low_delay'];

function outputOf(command: string, ...values: string[]): Feed {
  return async function* (signal) {
    // In a group of its own, so that a whole pipeline can be stopped, and the camera is free for the next.
    const child = spawn('/bin/sh', ['-c', command, 'sh', ...values], {
      stdio: ['ignore', 'pipe', 'pipe'],
      env: childEnvironment(),
      detached: true,
    });
    const stop = (): void => killGroup(child.pid);
    signal.addEventListener('abort', stop);
    const closed = once(child, 'close', { signal });
    closed.catch(() => undefined);
    let said = '';
    createInterface(child.stderr).on('line', (line) => (said = line || said));
    yield* addAbortSignal(signal, child.stdout);
    const [code] = await closed;
    if (code !== 0) throw new Error(`It failed with ${code ?? 'a signal'}. ${withoutAddresses(said)}`.trim());
  };
}

export const commandSource = (command: string): Source => ({
  kind: 'camera',
  label: "The camera's command",
  input: outputOf(command),
});

function networkSource(scheme: string, given: string, { ca }: SourceOptions): Source {
  const address = scheme + given.slice(scheme.length);
  const label = publicPart(address);
  // Over UDP, lost packets would smear the picture.
  if (scheme === 'rtsp')
    return { kind: 'camera', label, input: [...QUICK_START, '-rtsp_transport', 'tcp', '-i', address] };
  if (scheme === 'http' || scheme === 'https') return { kind: 'camera', label, input: httpCamera(address, ca) };
  throw new InputError(`A camera's address starts with http://, https:// or rtsp://, and not with ${scheme}://.`);
}

export function sourceOf(given: string, options: SourceOptions): Source {
  if (given === '-') {
    const label = 'standard input';
    if (fstatSync(0).isFile()) return { kind: 'film', label, input: ['-re', '-i', 'pipe:0'] };
    return { kind: 'pipe', label, input: (signal) => addAbortSignal(signal, process.stdin) };
  }
  const scheme = /^([a-z][\w+.-]*):\/\//i.exec(given)?.[1].toLowerCase();
  if (scheme) return networkSource(scheme, given, options);
  const found = statSync(given, { throwIfNoEntry: false });
  // A camera that is not plugged in yet is waited for.
  if (found ? found.isCharacterDevice() : given.startsWith('/dev/')) {
    const format = options.inputFormat ? ['-input_format', options.inputFormat] : [];
    return { kind: 'camera', label: given, input: ['-f', 'v4l2', '-video_size', options.size, ...format, '-i', given] };
  }
  // Opening a named pipe cannot be cancelled in this process.
  if (found?.isFIFO()) return { kind: 'camera', label: given, input: outputOf('exec cat -- "$1"', given) };
  if (!found?.isFile()) throw new InputError(`${withoutAddresses(given)} is no video file, device or address.`);
  // The prefix keeps a colon in the name from being read as a protocol.
  return { kind: 'film', label: given, input: ['-re', '-i', `file:${given}`] };
}
