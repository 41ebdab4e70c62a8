// Cuts Motion JPEG into frames, with or without multipart headers between them. Left to itself, ffmpeg would take
// seconds to recognise the stream, and would hold each frame back until the next began.

const START = Buffer.of(0xff, 0xd8);
const END = Buffer.of(0xff, 0xd9);
const START_OF_SCAN = 0xda;

/** Far more than a frame takes. A stream with no end of a frame must not fill the memory. */
const LARGEST_FRAME = 2 ** 24;

/** The most that a writer with a buffer, such as C's, keeps back of a frame until the next. */
const WRITER_BUFFER = 4096;

/** By chance, a full link may seem to be idle after a frame, but hardly after this many in a row. */
const IDLE_IN_A_ROW = 3;

export const isMjpeg = (head: Buffer): boolean =>
  /^(\xff\xd8|\s*--|content-type:)/i.test(head.toString('latin1', 0, 16));

/** Where the JPEG at the start of `bytes` ends, or -1 if it does not yet. Its segments may hold a thumbnail's markers. */
function endOfFrame(bytes: Buffer): number {
  let at = START.length;
  while (at + 4 <= bytes.length && bytes[at] === 0xff && bytes[at + 1] !== START_OF_SCAN) {
    at += bytes[at + 1] === 0xff ? 1 : 2 + bytes.readUInt16BE(at + 2);
  }
  if (at + 4 > bytes.length) return -1;
  const end = bytes.indexOf(END, at);
  // A frame that was cut short ends where the next begins.
  const next = bytes.subarray(0, end < 0 ? undefined : end).indexOf(START, at);
  return next >= 0 || end < 0 ? next : end + END.length;
}

export class MjpegSplitter {
  /**
   * When the link was last seen with nothing waiting on it. A link that is too slow for its stream is never idle: the
   * end of each frame comes together with the start of the next. No frame can be later than the time since.
   */
  idleAt?: number;
  private pending: Buffer = Buffer.alloc(0);
  private idleInARow = 0;
  private readAt = -Infinity;
  private endedAt = -Infinity;

  /** The frames that this read completes. */
  split(chunk: Buffer, at: number): Buffer[] {
    const frames: Buffer[] = [];
    let rest = this.pending.length > 0 ? Buffer.concat([this.pending, chunk]) : chunk;
    let start: number;
    for (let end; (start = rest.indexOf(START)) >= 0 && (end = endOfFrame(rest.subarray(start))) >= 0;) {
      frames.push(rest.subarray(start, start + end));
      rest = rest.subarray(start + end);
    }
    const isBetweenFrames = start < 0 || rest.length > LARGEST_FRAME;
    // The last byte may be half of a marker.
    this.pending = isBetweenFrames ? rest.subarray(rest.at(-1) === 0xff ? -1 : rest.length) : rest.subarray(start);
    this.idleAt ??= at;
    if (frames.length > 0) {
      const wasKeptBack = chunk.length - rest.length <= WRITER_BUFFER && at - this.readAt >= (at - this.endedAt) / 2;
      this.idleInARow = isBetweenFrames || wasKeptBack ? this.idleInARow + 1 : 0;
      if (this.idleInARow >= IDLE_IN_A_ROW) this.idleAt = at;
      this.endedAt = at;
    }
    this.readAt = at;
    return frames;
  }
}

/** A frame as a part of a multipart stream, whose length tells ffmpeg where it ends. */
export function asPart(frame: Buffer): Buffer {
  const header = `\r\n--frame\r\nContent-Type: image/jpeg\r\nContent-Length: ${frame.length}\r\n\r\n`;
  return Buffer.concat([Buffer.from(header), frame]);
}
