// The pipe that ffmpeg writes its PGM frames to. It allocates nothing for a frame: at 5 MB a second, collecting that
// garbage would be most of an idle terminal's work.
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import net from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { Frame } from '../shared/frames.js';

const PGM_HEADER = /^P5\n(\d+) (\d+)\n255\n/;
const LONGEST_HEADER = 32;

/** More than the kernel holds for a socket, so that one read empties it. */
const READ_BYTES = 2 ** 18;

export interface FrameSink {
  /** Memory to fill with the next frame. */
  allocate(pixels: number): Uint8Array;
  take(frame: Frame): void;
}

/** Returns a function that takes the pipe's chunks, however they are cut. */
export function frameSplitter(sink: FrameSink): (chunk: Buffer) => void {
  let header = '';
  let filling: { data: Uint8Array; width: number; height: number; filled: number } | undefined;
  return (chunk) => {
    for (let offset = 0; offset < chunk.length;) {
      if (!filling) {
        const text = header + chunk.toString('latin1', offset, offset + LONGEST_HEADER);
        const found = PGM_HEADER.exec(text);
        offset += (found?.[0] ?? text).length - header.length;
        header = found ? '' : text.slice(0, LONGEST_HEADER);
        if (!found) continue;
        const [width, height] = [Number(found[1]), Number(found[2])];
        filling = { data: sink.allocate(width * height), width, height, filled: 0 };
      }
      const copied = chunk.copy(filling.data, filling.filled, offset);
      offset += copied;
      filling.filled += copied;
      if (filling.filled < filling.data.length) continue;
      const { data, width, height } = filling;
      filling = undefined;
      sink.take({ data, width, height, at: performance.now() });
    }
  };
}

/** A pair of sockets, because Node reads into a reused buffer only from a socket that it has connected itself. */
export async function framePipe(sink: FrameSink): Promise<{ writer: net.Socket; drained: Promise<unknown> }> {
  const [buffer, split] = [Buffer.alloc(READ_BYTES), frameSplitter(sink)];
  const callback = (length: number): true => {
    split(buffer.subarray(0, length));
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
