// Reads any video source through ffmpeg, which writes each frame to a pipe as a binary PGM file.
import { spawn } from 'node:child_process';
import { fstatSync, statSync } from 'node:fs';
import { InputError } from '../../src/util/errors.js';
import { ffmpegMissing } from '../../src/util/ffmpeg.js';
import { framePipe, type FrameSink } from './frame-pipe.js';
import { childEnvironment, withoutLogins } from './secrets.js';

export interface Source {
  /** A device and a stream are opened again after a fault. A file and a pipe end. */
  readonly kind: 'device' | 'stream' | 'file' | 'pipe';
  /** Holds no password. */
  readonly label: string;
  /** ffmpeg's options up to and with `-i`. */
  readonly input: readonly string[];
}

export interface SourceOptions {
  /** What to ask of a device, such as `640x480` and `gray`. With no format, ffmpeg takes one that it offers. */
  readonly size: string;
  readonly inputFormat?: string;
  /** A PEM file of certificates to trust. */
  readonly ca?: string;
}

/** By default ffmpeg studies a stream for five seconds before it gives a frame. */
const QUICK_START = ['-analyzeduration', '200000', '-fpsprobesize', '0', '-flags', 'low_delay'];

/** The engine reduces larger images to this itself. */
const LONGEST_SIDE = 1280;

const OUTPUT = [
  ...['-map', '0:v:0', '-filter_threads', '1', '-vf'],
  `scale='min(iw,${LONGEST_SIDE})':'min(ih,${LONGEST_SIDE})':force_original_aspect_ratio=decrease,format=gray`,
  // Otherwise ffmpeg repeats frames to fill the gaps of a camera that is slower than it claims.
  ...['-fps_mode', 'passthrough'],
  ...['-c:v', 'pgm', '-threads', '1', '-f', 'image2pipe', 'pipe:1'],
];

function streamOptions(scheme: string, { ca }: SourceOptions): string[] {
  if (scheme === 'http') return [];
  // Over UDP, lost packets would smear the picture.
  if (scheme === 'rtsp') return ['-rtsp_transport', 'tcp'];
  // ffmpeg accepts any certificate unless it is told otherwise.
  if (scheme === 'https') return ['-tls_verify', '1', ...(ca ? ['-ca_file', ca] : [])];
  throw new InputError(`A camera's address starts with http://, https:// or rtsp://, and not with ${scheme}://.`);
}

export function sourceOf(given: string, options: SourceOptions): Source {
  if (given === '-') {
    const pace = fstatSync(0).isFile() ? ['-re'] : QUICK_START;
    return { kind: 'pipe', label: 'standard input', input: [...pace, '-i', 'pipe:0'] };
  }
  const scheme = /^([a-z][\w+.-]*):\/\//i.exec(given)?.[1].toLowerCase();
  if (scheme) {
    const input = [...QUICK_START, ...streamOptions(scheme, options), '-i', scheme + given.slice(scheme.length)];
    return { kind: 'stream', label: withoutLogins(given), input };
  }
  const found = statSync(given, { throwIfNoEntry: false });
  // A camera that is not plugged in yet is waited for.
  if (found ? found.isCharacterDevice() : given.startsWith('/dev/')) {
    const format = options.inputFormat ? ['-input_format', options.inputFormat] : [];
    return { kind: 'device', label: given, input: ['-f', 'v4l2', '-video_size', options.size, ...format, '-i', given] };
  }
  if (found?.isFIFO()) return { kind: 'stream', label: given, input: [...QUICK_START, '-i', `file:${given}`] };
  if (!found?.isFile()) throw new InputError(`${given} is no video file, device or address.`);
  // The prefix keeps a colon in the name from being read as a protocol.
  return { kind: 'file', label: given, input: ['-re', '-i', `file:${given}`] };
}

/** Enough of ffmpeg's messages to hold its last line. */
const COMPLAINT_LENGTH = 2000;

/** Runs ffmpeg until the source ends or `signal` is aborted. Resolves with its complaint, or with nothing if it had none. */
export async function readFrames(source: Source, sink: FrameSink, signal: AbortSignal): Promise<string | undefined> {
  const { writer, drained } = await framePipe(sink);
  // One thread, because each further one holds a frame back.
  const options = ['-nostdin', '-loglevel', 'repeat+error', '-threads', '1', ...source.input, ...OUTPUT];
  const child = spawn('ffmpeg', options, {
    stdio: [source.kind === 'pipe' ? 'inherit' : 'ignore', writer, 'pipe'],
    env: childEnvironment(),
    signal,
    // It does not heed a politer signal while it waits for a stalled source.
    killSignal: 'SIGKILL',
  });
  // The pipe ends only when every copy of its writing end is closed.
  writer.destroy();
  let said = '';
  child.stderr?.setEncoding('utf8').on('data', (text) => (said = (said + text).slice(-COMPLAINT_LENGTH)));
  const code = await new Promise((resolve, reject) => {
    child.on('close', resolve).on('error', (error) => signal.aborted || reject(ffmpegMissing(error)));
  });
  await drained;
  if (code === 0 || signal.aborted) return undefined;
  return withoutLogins(said.trim().split('\n').at(-1) ?? '') || 'ffmpeg was stopped.';
}
