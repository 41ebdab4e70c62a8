// The pipe that ffmpeg writes its frames to. It allocates nothing for a frame: at 5 MB a second, collecting that
// garbage would be most of an idle terminal's work.
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import net from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { Frame } from '../../shared/frames.js';

/** More than the kernel holds for a socket, so that one read empties it. */
const READ_BYTES = 2 ** 18;

/** What is known of a frame before its pixels come. */
export interface FrameNotice extends Pick<Frame, 'width' | 'height' | 'isKey'> {
  /** By the stream's own clock, if it has one. */
  readonly streamMs?: number;
  /** See `MjpegSplitter`. */
  readonly idleAt?: number;
}

export interface FrameSink {
  /** Memory to fill with the next frame. */
  allocate(pixels: number): Uint8Array;
  take(frame: Frame & FrameNotice): void;
}

/** Puts frames together from their notices and the pipe's chunks, whichever come first and however those are cut. */
export class FrameAssembler {
  private readonly notices: FrameNotice[] = [];
  private readonly early: Buffer[] = [];
  private filling?: { readonly data: Uint8Array; filled: number };

  constructor(private readonly sink: FrameSink) {}

  announce(notice: FrameNotice): void {
    this.notices.push(notice);
    for (const chunk of this.early.splice(0)) this.push(chunk);
  }

  push(chunk: Buffer): void {
    for (let offset = 0; offset < chunk.length;) {
      const [notice] = this.notices;
      if (!notice) return void this.early.push(Buffer.from(chunk.subarray(offset)));
      const filling = (this.filling ??= { data: this.sink.allocate(notice.width * notice.height), filled: 0 });
      const copied = chunk.copy(filling.data, filling.filled, offset);
      offset += copied;
      filling.filled += copied;
      if (filling.filled < filling.data.length) continue;
      this.filling = undefined;
      this.notices.shift();
      this.sink.take({ ...notice, data: filling.data, at: performance.now() });
    }
  }
}

/** A pair of sockets, because Node reads into a reused buffer only from a socket that it has connected itself. */
export async function framePipe(
  onChunk: (chunk: Buffer) => void,
): Promise<{ writer: net.Socket; drained: Promise<unknown> }> {
  const buffer = Buffer.alloc(READ_BYTES);
  const callback = (length: number): true => {
    onChunk(buffer.subarray(0, length));
    return true;
  };
  // Only this user can enter the folder, and it is gone before the first frame.
  const folder = await mkdtemp(path.join(tmpdir(), 'veingraph-frames-'));
  const address = path.join(folder, 'socket');
  const server = net.createServer({ pauseOnConnect: true });
  try {
    await once(server.listen(address), 'listening');
    const reader = net.connect({ path: address, onread: { buffer, callback } });
    const drained = new Promise((resolve) => reader.on('close', resolve));
    const [[writer]] = await Promise.all([once(server, 'connection'), once(reader, 'connect')]);
    return { writer, drained };
  } finally {
    server.close();
    await rm(folder, { recursive: true });
  }
}
