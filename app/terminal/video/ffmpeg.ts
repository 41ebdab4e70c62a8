// Reads any video source through ffmpeg, which writes each frame's pixels to a pipe, and its size and time to its log.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { messageOf } from '../../../src/util/errors.js';
import { ffmpegMissing } from '../../../src/util/ffmpeg.js';
import { childEnvironment, withoutAddresses } from '../secrets.js';
import { FrameAssembler, framePipe, type FrameSink } from './frame-pipe.js';
import type { Feed } from './http-camera.js';
import { asPart, isMjpeg, MjpegSplitter } from './mjpeg.js';
import { QUICK_START, type Source } from './source.js';

/** One thread, because each further one holds a frame back. */
const GENERAL = ['-nostdin', '-hide_banner', '-nostats', '-loglevel', 'repeat+level+info', '-threads', '1'];

/** The engine reduces larger images to this itself. */
const LONGEST_SIDE = 1280;

const FILTERS = [
  `scale='min(iw,${LONGEST_SIDE})':'min(ih,${LONGEST_SIDE})':force_original_aspect_ratio=decrease`,
  ...['format=gray', 'settb=1/1000', 'showinfo=checksum=0'],
];

const OUTPUT = [
  ...['-map', '0:v:0', '-filter_threads', '1', '-vf', FILTERS.join()],
  // Otherwise ffmpeg repeats frames to fill a slow camera's gaps, and stretches every frame to the size of the first.
  ...['-fps_mode', 'passthrough', '-noautoscale'],
  ...['-c:v', 'rawvideo', '-threads', '1', '-f', 'rawvideo', 'pipe:1'],
];

const LOG = {
  frame: /\bn: *\d+ pts: *(\S+) .* s:(\d+)x(\d+) i:\w iskey:(\d)/,
  /** For these formats ffmpeg makes the times up. */
  untimed: /Input #0, (mp?jpeg|h264|hevc|\w+pipe),/,
  error: /\[(?:error|fatal)\] (.+)/,
};

/** A start code, and the header of a slice, a parameter set, an SEI message or a delimiter. */
// eslint-disable-next-line no-control-regex
const H264_START = /^\0\0\0?\x01[\x06\x09\x27\x47\x67\x25\x45\x65\x21\x41\x61]/;

/** Enough to tell the format by. */
const HEAD_BYTES = 16;

interface Input {
  readonly options: readonly string[];
  readonly bytes?: AsyncIterable<Buffer>;
  readonly splitter?: MjpegSplitter;
}

async function inputOf(feed: Feed, signal: AbortSignal): Promise<Input> {
  const chunks = feed(signal)[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  for (let next; head.length < HEAD_BYTES && !(next = await chunks.next()).done;)
    head = Buffer.concat([head, next.value]);
  if (head.length === 0) throw new Error('It ended with no frame.');
  const splitter = isMjpeg(head) ? new MjpegSplitter() : undefined;
  const passOn = (chunk: Buffer): Buffer[] => splitter?.split(chunk, performance.now()).map(asPart) ?? [chunk];
  async function* bytes(): AsyncGenerator<Buffer> {
    yield* passOn(head);
    for (let next; !(next = await chunks.next()).done;) yield* passOn(next.value);
  }
  const isH264 = H264_START.test(head.toString('latin1', 0, HEAD_BYTES));
  const format = splitter ? ['-f', 'mpjpeg', '-probesize', '32'] : isH264 ? ['-f', 'h264'] : [];
  return { options: [...QUICK_START, ...format, '-i', 'pipe:0'], bytes: bytes(), splitter };
}

async function decode(source: Source, input: Input, sink: FrameSink, signal: AbortSignal): Promise<string | undefined> {
  const assembler = new FrameAssembler(sink);
  const { writer, drained } = await framePipe((chunk) => assembler.push(chunk));
  const child = spawn('ffmpeg', [...GENERAL, ...input.options, ...OUTPUT], {
    stdio: [input.bytes ? 'pipe' : input.options.includes('pipe:0') ? 'inherit' : 'ignore', writer, 'pipe'],
    env: childEnvironment(),
    signal,
    // It does not heed a politer signal while it waits for a stalled source.
    killSignal: 'SIGKILL',
  });
  // The pipe ends only when every copy of its writing end is closed.
  writer.destroy();
  let complaint: string | undefined;
  let lastError = 'ffmpeg was stopped.';
  let isTimed = true;
  createInterface(child.stderr as Readable).on('line', (line) => {
    const [isFrame, time, width, height, key] = LOG.frame.exec(line) ?? [];
    if (isFrame) {
      const streamMs = isTimed && time !== 'NOPTS' ? Number(time) : undefined;
      const { idleAt } = input.splitter ?? {};
      return assembler.announce({ width: Number(width), height: Number(height), isKey: key === '1', streamMs, idleAt });
    }
    isTimed &&= !LOG.untimed.test(line);
    lastError = LOG.error.exec(line)?.[1] ?? lastError;
  });
  if (input.bytes) {
    const { bytes } = input;
    const untilFault = async function* (): AsyncGenerator<Buffer> {
      try {
        yield* bytes;
      } catch (error) {
        complaint = `${source.label}: ${messageOf(error)}`;
      }
    };
    // If ffmpeg stops reading, its own message says why.
    pipeline(untilFault, child.stdin as Writable).catch(() => undefined);
  }
  const code = await new Promise((resolve, reject) => {
    child.on('close', resolve).on('error', (error) => signal.aborted || reject(ffmpegMissing(error)));
  });
  await drained;
  const cause = withoutAddresses(lastError.replace(`${input.options.at(-1)}: `, ''));
  return complaint ?? (code === 0 ? undefined : `${source.label}: ${cause}`);
}

/** Runs until the source ends or `signal` is aborted. Resolves with the complaint, or with nothing if there was none. */
export async function readFrames(source: Source, sink: FrameSink, signal: AbortSignal): Promise<string | undefined> {
  let input: Input;
  try {
    input = typeof source.input === 'function' ? await inputOf(source.input, signal) : { options: source.input };
  } catch (error) {
    return signal.aborted ? undefined : `${source.label}: ${messageOf(error)}`;
  }
  const complaint = await decode(source, input, sink, signal);
  return signal.aborted ? undefined : complaint;
}
