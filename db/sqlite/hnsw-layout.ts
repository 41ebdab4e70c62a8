/**
 * Erases nodes in a file that hnswlib wrote, in place. Loading and rewriting a large one would take seconds.
 *
 * The file (hnswlib's `saveIndex`) has a header, then one record per node: its links on level 0, its vector and its
 * label. Then come, for each node, the length of its links on the higher levels and those links. A list of links has
 * its count in two bytes, a byte of flags, a spare one, and room for the most links in four bytes each.
 */
import { setImmediate as nextTurn } from 'node:timers/promises';
import { dot } from '../crypto/rotation.js';
import type { BlockFile } from './block-file.js';

const HEADER = { bytes: 96, nodes: 16, recordBytes: 24, labelAt: 32, vectorAt: 40, upperLinks: 56 };
const WORD = 4;
const FLAGS_AT = 2;
const DELETED = 1;
const COUNT_MASK = 0xffff;

/** Small enough to stay in the processor's cache, and to let other work in between. */
const READ_BYTES = 2 ** 20;

const wordsOf = (bytes: Buffer): Uint32Array =>
  new Uint32Array(bytes.buffer, bytes.byteOffset, Math.floor(bytes.length / WORD));

export class HnswLayout {
  private readonly nodes: number;
  private readonly recordBytes: number;
  private readonly labelAt: number;
  private readonly vectorAt: number;
  private readonly upperListBytes: number;
  /** Where each node's higher levels begin in the file, and last where one more node's would. */
  private readonly upperAt: Float64Array;

  /** Throws unless the file is as long as its contents say, which one that ran out of room is not. */
  constructor(private readonly file: BlockFile) {
    const header = file.read(0, HEADER.bytes);
    const field = (at: number): number => Number(header.readBigUInt64LE(at));
    this.nodes = field(HEADER.nodes);
    this.recordBytes = field(HEADER.recordBytes);
    this.labelAt = field(HEADER.labelAt);
    this.vectorAt = field(HEADER.vectorAt);
    this.upperListBytes = WORD * (1 + field(HEADER.upperLinks));

    const start = this.recordAt(this.nodes);
    const lengths = wordsOf(file.read(start, file.size - start));
    this.upperAt = new Float64Array(this.nodes + 1);
    this.upperAt[0] = start + WORD;
    for (let node = 0, at = 0; node < this.nodes; node++) {
      at += WORD + lengths[at / WORD];
      this.upperAt[node + 1] = start + at + WORD;
    }
    if (this.upperAt[this.nodes] !== file.size + WORD) throw new RangeError('The index file is cut short.');
  }

  /**
   * Leaves neither the vectors nor any link to or from them, which would tell what they were near. Their neighbours
   * link to one another instead.
   */
  async erase(labels: readonly number[]): Promise<void> {
    const nodes = labels.flatMap((label) => this.find(label) ?? []);
    for (const node of nodes) this.file.write(this.recordAt(node) + FLAGS_AT, Buffer.of(DELETED));
    await this.unlink(new Set(nodes), { bypass: true });
  }

  /**
   * For a file that hnswlib has just written. It has linked the neighbours of erased nodes to one another, but it
   * leaves other links to those nodes, and writes the unused slots of a list with whatever they held before.
   */
  async clearErased(): Promise<void> {
    const nodes = new Set<number>();
    await this.forEachList((words, at, node, level) => {
      if (level === 0 && (words[at] >>> (8 * FLAGS_AT)) & DELETED) nodes.add(node);
    });
    await this.unlink(nodes, { bypass: false });
  }

  private async unlink(erased: ReadonlySet<number>, { bypass }: { bypass: boolean }): Promise<void> {
    if (erased.size === 0) return;
    const isErased = new Uint8Array(this.nodes);
    for (const node of erased) isErased[node] = 1;
    const holes = new Set(erased);
    const gained = new Set<number>();
    // Links are one-way, so only reading them all finds those that lead to a node.
    await this.forEachList((words, at, node, level) => {
      const count = words[at] & COUNT_MASK;
      const end = at + this.listBytes(level) / WORD;
      let slot = at + 1;
      // An unused slot that holds 0 is empty, and no link to node 0.
      while (slot < end && !(isErased[words[slot]] && (words[slot] > 0 || slot <= at + count))) slot++;
      if (slot === end) return;
      if (this.isDeleted(node)) return void holes.add(node);
      const links = this.links(node, level);
      const kept = links.filter((link) => !isErased[link]);
      for (const gone of bypass ? links.filter((link) => isErased[link]) : []) {
        const others = this.links(gone, level).filter((other) => !isErased[other] && !kept.includes(other));
        kept.push(...this.successor(node, others, gained));
      }
      this.setLinks(node, level, kept);
    });
    const ways: number[][] = [];
    for (const node of holes) {
      // A search may still begin at this node, and needs a way on.
      for (let level = 0; level <= this.topLevel(node); level++) {
        this.setLinks(node, level, (ways[level] ??= this.unrelatedLinks(level)));
      }
      this.file.write(this.recordAt(node) + this.vectorAt, Buffer.alloc(this.labelAt - this.vectorAt));
    }
  }

  /** The nearest of the candidates, if there is one; first of those that have yet to gain a link. */
  private successor(node: number, candidates: readonly number[], gained: Set<number>): number[] {
    const vector = this.vector(node);
    const [next] = candidates
      .filter((other) => other !== node)
      .map((other) => ({ other, had: Number(gained.has(other)), similarity: dot(vector, this.vector(other)) }))
      .sort((a, b) => a.had - b.had || b.similarity - a.similarity);
    if (next) gained.add(next.other);
    return next ? [next.other] : [];
  }

  /** Calls `visit` with each list of links, which begins at `words[at]`. Changes are written as it goes. */
  private async forEachList(
    visit: (words: Uint32Array, at: number, node: number, level: number) => void,
  ): Promise<void> {
    const perRead = Math.ceil(READ_BYTES / this.recordBytes);
    const bytes = Buffer.alloc(perRead * this.recordBytes);
    for (let first = 0; first < this.nodes; first += perRead) {
      const count = Math.min(perRead, this.nodes - first);
      const words = wordsOf(this.file.readInto(bytes.subarray(0, count * this.recordBytes), this.recordAt(first)));
      for (let i = 0; i < count; i++) visit(words, (i * this.recordBytes) / WORD, first + i, 0);
      await this.file.flush();
      await nextTurn();
    }
    const start = this.recordAt(this.nodes);
    const words = wordsOf(this.file.read(start, this.file.size - start));
    for (let node = 0; node < this.nodes; node++) {
      for (let level = 1; level <= this.topLevel(node); level++) {
        visit(words, (this.listAt(node, level) - start) / WORD, node, level);
      }
    }
  }

  /** The oldest nodes of a level that are not erased. They have nothing to do with an erased vector. */
  private unrelatedLinks(level: number): number[] {
    const most = this.listBytes(level) / WORD - 1;
    const links = [];
    for (let other = 0; other < this.nodes && links.length < most; other++) {
      if (this.topLevel(other) >= level && !this.isDeleted(other)) links.push(other);
    }
    return links;
  }

  /** Nodes lie in the order of their labels. */
  private find(label: number): number | undefined {
    for (let [low, high] = [0, this.nodes - 1]; low <= high;) {
      const middle = Math.floor((low + high) / 2);
      const found = Number(this.file.read(this.recordAt(middle) + this.labelAt, 2 * WORD).readBigUInt64LE());
      if (found === label) return middle;
      if (found < label) low = middle + 1;
      else high = middle - 1;
    }
    return undefined;
  }

  private isDeleted(node: number): boolean {
    return (this.file.read(this.recordAt(node) + FLAGS_AT, 1)[0] & DELETED) !== 0;
  }

  private recordAt(node: number): number {
    return HEADER.bytes + node * this.recordBytes;
  }

  private topLevel(node: number): number {
    return (this.upperAt[node + 1] - this.upperAt[node] - WORD) / this.upperListBytes;
  }

  private listBytes(level: number): number {
    return level === 0 ? this.vectorAt : this.upperListBytes;
  }

  private listAt(node: number, level: number): number {
    return level === 0 ? this.recordAt(node) : this.upperAt[node] + (level - 1) * this.upperListBytes;
  }

  private links(node: number, level: number): number[] {
    const list = this.file.read(this.listAt(node, level), this.listBytes(level));
    return Array.from({ length: list.readUInt16LE() }, (_, i) => list.readUInt32LE(WORD * (1 + i)));
  }

  private setLinks(node: number, level: number, links: readonly number[]): void {
    const list = this.file.read(this.listAt(node, level), this.listBytes(level)).fill(0, WORD);
    list.writeUInt16LE(links.length);
    links.forEach((link, i) => list.writeUInt32LE(link, WORD * (1 + i)));
    this.file.write(this.listAt(node, level), list);
  }

  private vector(node: number): Float32Array {
    const bytes = this.file.read(this.recordAt(node) + this.vectorAt, this.labelAt - this.vectorAt);
    return new Float32Array(bytes.buffer, bytes.byteOffset, bytes.length / WORD);
  }
}
