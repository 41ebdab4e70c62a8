import hnswlib from 'hnswlib-node';
import { HNSW } from '../store.js';

/** How far into the database's history a graph has been brought. */
export interface Position {
  /** Rises whenever all vectors are replaced. */
  readonly generation: number;
  readonly lastSample: number;
  readonly lastRemoval: number;
}

const FIRST_CAPACITY = 1024;
const GROWTH = 1.5;

/** An HNSW graph in memory, over unit vectors labelled with their sample's id. */
export class Graph {
  private constructor(
    private readonly index: hnswlib.HierarchicalNSW,
    public position: Position,
  ) {
    index.setEf(HNSW.efSearch);
  }

  static empty(dimensions: number, position: Position): Graph {
    const index = new hnswlib.HierarchicalNSW('ip', dimensions);
    index.initIndex(FIRST_CAPACITY, HNSW.links, HNSW.efConstruction);
    return new Graph(index, position);
  }

  /** hnswlib crashes the process on a damaged file, so only give it one whose checksum is right. */
  static async read(file: string, dimensions: number, position: Position): Promise<Graph> {
    const index = new hnswlib.HierarchicalNSW('ip', dimensions);
    await index.readIndex(file);
    return new Graph(index, position);
  }

  /** Removed vectors included. */
  get nodes(): number {
    return this.index.getCurrentCount();
  }

  add(sampleId: number, vector: Float32Array): void {
    if (this.nodes === this.index.getMaxElements()) this.index.resizeIndex(Math.ceil(this.nodes * GROWTH));
    this.index.addPoint(Array.from(vector), sampleId);
  }

  vector(sampleId: number): Float32Array | undefined {
    try {
      return Float32Array.from(this.index.getPoint(sampleId));
    } catch {
      // hnswlib has no other way to ask for a label.
      return undefined;
    }
  }

  /** Overwrites the vector first: hnswlib keeps a deleted one, in memory and in its file. */
  erase(sampleId: number): void {
    const vector = this.vector(sampleId);
    if (!vector) return;
    this.index.addPoint(Array.from(vector.fill(0)), sampleId);
    this.index.markDelete(sampleId);
  }

  nearest(vector: Float32Array, count: number): number[] {
    return this.nodes === 0 ? [] : this.index.searchKnn(Array.from(vector), Math.min(count, this.nodes)).neighbors;
  }

  /** Fails silently, on a full disk too: read the file back to know. Change nothing meanwhile. */
  async write(file: string): Promise<void> {
    await this.index.writeIndex(file);
  }

  /** Gives the memory back now. The garbage collector does not see it, and would let many graphs pile up. */
  free(): void {
    this.index.initIndex(1);
  }
}
