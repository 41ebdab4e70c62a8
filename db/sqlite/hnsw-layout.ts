/**
 * Erases nodes in a file that hnswlib wrote, in place. Loading and rewriting a large one would take seconds.
 *
 * The file (hnswlib's `saveIndex`) has a header, then one record per node: its links on level 0, its vector and its
 * label. Then come, for each node, the length of its links on the higher levels and those links. A list of links has
 * its count in two bytes, a byte of flags, a spare one, and room for the most links in four bytes each.
 */
import { dot } from '../crypto/rotation.js';
import type { BlockFile } from './block-file.js';

const HEADER = { bytes: 96, nodes: 16, recordBytes: 24, labelAt: 32, vectorAt: 40, upperLinks: 56 };
const WORD = 4;
const FLAGS_AT = 2;
const DELETED = 1;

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
    const upper = file.read(start, file.size - start);
    const lengths = new Uint32Array(upper.buffer, upper.byteOffset, Math.floor(upper.length / WORD));
    this.upperAt = new Float64Array(this.nodes + 1);
    this.upperAt[0] = start + WORD;
    for (let node = 0, at = 0; node < this.nodes; node++) {
      at += WORD + lengths[at / WORD];
      this.upperAt[node + 1] = start + at + WORD;
    }
    if (this.upperAt[this.nodes] !== file.size + WORD) throw new RangeError('The index file is cut short.');
  }

  /** Leaves neither the vector nor its links, which would tell what it was near. Its neighbours link to one another. */
  erase(label: number): void {
    const node = this.find(label);
    if (node === undefined) return;
    for (let level = 0; level <= this.topLevel(node); level++) {
      const neighbours = this.links(node, level);
      this.bypass(node, level, neighbours);
      // A search may still begin at this node, and needs a way on.
      const ways = this.unrelatedLinks(node, level);
      this.setLinks(node, level, ways.length > 0 ? ways : neighbours.slice(0, 1));
    }
    this.file.write(this.recordAt(node) + this.vectorAt, Buffer.alloc(this.labelAt - this.vectorAt));
    this.file.write(this.recordAt(node) + FLAGS_AT, Buffer.of(DELETED));
  }

  /** Each link to the node goes to its nearest other neighbour; first to those that have yet to gain one. */
  private bypass(node: number, level: number, neighbours: readonly number[]): void {
    const vectors = new Map(neighbours.map((neighbour) => [neighbour, this.vector(neighbour)]));
    const gained = new Set<number>();
    for (const [neighbour, vector] of vectors) {
      const links = this.links(neighbour, level);
      if (!links.includes(node)) continue;
      const [next] = [...vectors]
        .filter(([other]) => other !== neighbour && !links.includes(other))
        .map(([other, its]) => ({ other, had: Number(gained.has(other)), similarity: dot(vector, its) }))
        .sort((a, b) => a.had - b.had || b.similarity - a.similarity);
      if (next) gained.add(next.other);
      const others = links.filter((link) => link !== node);
      this.setLinks(neighbour, level, next ? [...others, next.other] : others);
    }
  }

  /** The oldest nodes of a level that are not erased. They have nothing to do with this one's vector. */
  private unrelatedLinks(node: number, level: number): number[] {
    const most = this.listBytes(level) / WORD - 1;
    const links = [];
    for (let other = 0; other < this.nodes && links.length < most; other++) {
      if (other === node || this.topLevel(other) < level) continue;
      if (!(this.file.read(this.recordAt(other) + FLAGS_AT, 1)[0] & DELETED)) links.push(other);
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
