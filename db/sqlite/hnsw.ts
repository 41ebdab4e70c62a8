import { createRequire } from 'node:module';
import type * as Hnswlib from 'hnswlib-node';
import { StoreUnavailableError } from '../errors.js';
import { HNSW } from '../store.js';
import { withAddOn } from './driver.js';

/** How far into the database's history a graph has been brought. */
export interface Position {
  /** Rises whenever all vectors are replaced. */
  readonly generation: number;
  readonly lastReference: number;
  readonly lastRemoval: number;
}

const FIRST_CAPACITY = 1024;
const GROWTH = 1.5;

/** The add-on is loaded only here, since a small gallery is searched without it. */
function newIndex(dimensions: number): Hnswlib.HierarchicalNSW {
  const hnswlib = withAddOn(() => createRequire(import.meta.url)('hnswlib-node') as typeof Hnswlib);
  return new hnswlib.HierarchicalNSW('ip', dimensions);
}

/** An HNSW graph in memory, over unit vectors labelled with their reference's id and added in the order of those ids. */
export class Hnsw {
  private constructor(
    private readonly index: Hnswlib.HierarchicalNSW,
    public position: Position,
  ) {}

  static empty(dimensions: number, position: Position): Hnsw {
    const index = newIndex(dimensions);
    index.initIndex(FIRST_CAPACITY, HNSW.links, HNSW.efConstruction);
    return new Hnsw(index, position);
  }

  /** hnswlib crashes the process on a damaged file, so only give it one whose checksum is right. */
  static async read(file: string, dimensions: number, position: Position): Promise<Hnsw> {
    const index = newIndex(dimensions);
    await index.readIndex(file);
    return new Hnsw(index, position);
  }

  /** Removed vectors included. */
  get nodes(): number {
    return this.index.getCurrentCount();
  }

  add(referenceId: number, vector: Float32Array): void {
    if (this.nodes === this.index.getMaxElements()) this.index.resizeIndex(Math.ceil(this.nodes * GROWTH));
    this.index.addPoint(Array.from(vector), referenceId);
  }

  vector(referenceId: number): Float32Array | undefined {
    try {
      return Float32Array.from(this.index.getPoint(referenceId));
    } catch {
      // hnswlib has no other way to ask for a label.
      return undefined;
    }
  }

  /** Overwrites the vector first: hnswlib keeps a deleted one, in memory and in its file. False if it had none. */
  erase(referenceId: number): boolean {
    const vector = this.vector(referenceId);
    if (!vector) return false;
    this.index.addPoint(Array.from(vector.fill(0)), referenceId);
    this.index.markDelete(referenceId);
    return true;
  }

  nearest(vector: Float32Array, count: number): number[] {
    if (vector.length !== this.index.getNumDimensions()) {
      throw new StoreUnavailableError('The gallery was reindexed during the search.');
    }
    if (this.nodes === 0) return [];
    this.index.setEf(HNSW.efSearch);
    return this.index.searchKnn(Array.from(vector), Math.min(count, this.nodes)).neighbors;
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
