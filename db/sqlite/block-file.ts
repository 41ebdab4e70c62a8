/** A file whose checksum is a sum over its blocks, so that changing a few needs no reading of the others. */
import { readSync } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { crc32 } from 'node:zlib';

const BLOCK_BYTES = 2 ** 13;
const READ_BYTES = 2 ** 22;

/** The block's number is the seed, so blocks cannot change places unnoticed. */
const checksumOfBlock = (bytes: Buffer, block: number): number => crc32(bytes, block);

export class BlockFile {
  /** The blocks that were changed, each with its checksum as it is on the disk. */
  private readonly changed = new Map<number, { bytes: Buffer; checksum: number }>();
  /** What the changes that were written add to the checksum. */
  private added = 0;

  private constructor(
    private readonly handle: FileHandle,
    readonly size: number,
  ) {}

  static async use<T>(file: string, flags: 'r' | 'r+', job: (file: BlockFile) => Promise<T>): Promise<T> {
    const handle = await open(file, flags);
    try {
      return await job(new BlockFile(handle, (await handle.stat()).size));
    } finally {
      await handle.close();
    }
  }

  async checksum(): Promise<number> {
    const bytes = Buffer.allocUnsafe(READ_BYTES);
    let sum = 0;
    for (let start = 0; start < this.size; start += READ_BYTES) {
      const { bytesRead } = await this.handle.read(bytes, 0, READ_BYTES, start);
      for (let at = 0; at < bytesRead; at += BLOCK_BYTES) {
        sum += checksumOfBlock(bytes.subarray(at, Math.min(at + BLOCK_BYTES, bytesRead)), (start + at) / BLOCK_BYTES);
      }
    }
    return sum;
  }

  /** A copy, with the changes that are not yet saved. */
  read(start: number, length: number): Buffer {
    return this.readInto(Buffer.alloc(length), start);
  }

  readInto(bytes: Buffer, start: number): Buffer {
    const { length } = bytes;
    if (readSync(this.handle.fd, bytes, 0, length, start) < length) throw new RangeError('The file is cut short.');
    for (const [block, from, to] of this.blocksOf(start, length)) this.changed.get(block)?.bytes.copy(bytes, to, from);
    return bytes;
  }

  write(start: number, bytes: Buffer): void {
    for (const [block, to, from] of this.blocksOf(start, bytes.length)) {
      let held = this.changed.get(block);
      if (!held) {
        const stored = this.read(block * BLOCK_BYTES, Math.min(BLOCK_BYTES, this.size - block * BLOCK_BYTES));
        held = { bytes: stored, checksum: checksumOfBlock(stored, block) };
        this.changed.set(block, held);
      }
      bytes.copy(held.bytes, to, from);
    }
  }

  /** Writes the changes so far, which frees their memory. */
  async flush(): Promise<void> {
    const blocks = [...this.changed];
    await Promise.all(
      blocks.map(([block, { bytes }]) => this.handle.write(bytes, 0, bytes.length, block * BLOCK_BYTES)),
    );
    this.changed.clear();
    for (const [block, { bytes, checksum }] of blocks) this.added += checksumOfBlock(bytes, block) - checksum;
  }

  /** Writes the changes, syncs the file, and returns what all changes add to the checksum. */
  async save(): Promise<number> {
    await this.flush();
    await this.handle.datasync();
    return this.added;
  }

  /** The blocks that a stretch of the file touches, with where their overlap begins in the block and in the stretch. */
  private *blocksOf(start: number, length: number): Generator<[block: number, inBlock: number, inStretch: number]> {
    for (let block = Math.floor(start / BLOCK_BYTES); block * BLOCK_BYTES < start + length; block++) {
      const offset = start - block * BLOCK_BYTES;
      yield [block, Math.max(0, offset), Math.max(0, -offset)];
    }
  }
}
