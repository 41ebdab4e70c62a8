import pLimit from 'p-limit';
import { unlessUnavailable } from '../errors.js';
import { idRanges, type Notify, type Sql, type Store } from '../store.js';
import { catchUp, type Head, readHead, readVectors } from './vectors.js';
import { Hnsw } from './hnsw.js';
import { loadIndexFile, saveIndexFile, scrubIndexFile } from './index-file.js';

/** The file is rewritten on closing once it lacks this many references; fewer are quicker to add at each start. */
const SAVE_BACKLOG = 100;
/** A process that stays open saves when the file lacks this many and a tenth of all, in case it is killed. */
const RUNNING_SAVE_BACKLOG = 1000;
/** Each further sample replaces a reference. With this many still in the file, they go, or an erasure would be slow. */
const SCRUB_BACKLOG = 10;
/** Removed nodes stay in the graph, as holes. With more nodes than this per vector, it is built anew. */
const MAX_NODES_PER_VECTOR = 1.25;
/** Building a graph of this many vectors takes seconds, which a person should be told of. */
const SLOW_BUILD = 5000;

/** This process's HNSW graph: loaded at the first search, and brought up to the database before every search. */
export class VectorIndex {
  private graph: Hnsw | null = null;
  /** The graph was built from nothing, and no file holds it yet. */
  private unsaved = false;
  /** The last reference at the last try to save, so that a full disk is not tried again at every search. */
  private triedAt = 0;
  private compaction?: Promise<void>;
  private readonly turns = pLimit(1);

  constructor(
    private readonly file: string,
    private readonly reader: Sql,
    private readonly write: Store['write'],
    private readonly notify?: Notify,
  ) {}

  /** Runs a job on the graph, up to date, or on null if nothing was ever indexed. */
  use<T>(job: (graph: Hnsw | null) => T | Promise<T>): Promise<T> {
    return this.turns(async () => {
      const before = this.graph?.position.lastRemoval;
      const head = await this.update();
      await this.saveIfBehind(head, Math.max(RUNNING_SAVE_BACKLOG, head.vectors / 10));
      if (head.savedReference !== null && head.lastRemoval - head.savedRemoval >= SCRUB_BACKLOG) {
        await this.scrubFile().catch(unlessUnavailable);
      }
      // Only a process that sees holes being made takes this on, and never a single search from the shell.
      if (before !== undefined && head.lastRemoval > before) this.compactIfSparse(head);
      return job(this.graph);
    });
  }

  /** Leaves no removed vector in the file, or in this process's graph. Never loads or builds a graph for that. */
  async scrub(): Promise<void> {
    await this.scrubFile();
    if (this.graph?.position.generation === (await readHead(this.reader)).generation) await this.use(() => undefined);
  }

  /** Compares the saved graph with the database. One that is missing will be built from the database anyway. */
  check(): Promise<string[]> {
    return this.turns(async () => {
      await this.load(await readHead(this.reader));
      const { graph } = this;
      const problems = [];
      for (const range of idRanges(graph?.position.lastReference ?? 0)) {
        for (const { referenceId, vector } of await readVectors(this.reader, ...range)) {
          if (graph?.vector(referenceId)?.every((value, i) => value === vector[i])) continue;
          problems.push(`The index lacks the vector of reference ${referenceId}. Run "veingraph reindex".`);
        }
      }
      return problems;
    });
  }

  async close(): Promise<void> {
    await this.turns(() => undefined);
    await this.compaction;
    await this.turns(async () => {
      if (this.graph) await this.saveIfBehind(await readHead(this.reader), SAVE_BACKLOG);
      this.hold(null);
    });
  }

  private scrubFile(): Promise<void> {
    return this.write((tx) => scrubIndexFile(tx, this.file));
  }

  /** Replaces a graph that has too many holes, in the background. Searches go on in the old one meanwhile. */
  private compactIfSparse(head: Head): void {
    if (this.compaction || !this.graph || this.graph.nodes <= head.vectors * MAX_NODES_PER_VECTOR) return;
    const graph = this.startGraph(head);
    const compact = async (): Promise<void> => {
      if (!(await catchUp(graph, this.reader).catch(() => false))) return graph.free();
      await this.turns(async () => {
        this.hold(graph);
        await this.save();
      });
    };
    this.compaction = compact().finally(() => (this.compaction = undefined));
  }

  private async update(): Promise<Head> {
    for (;;) {
      const head = await readHead(this.reader);
      if (head.dimensions === 0) return head;
      await this.load(head);
      if (!this.graph) {
        this.graph = this.startGraph(head);
        this.unsaved = true;
      }
      if (await catchUp(this.graph, this.reader, head)) return head;
    }
  }

  private hold(graph: Hnsw | null): void {
    this.graph?.free();
    this.graph = graph;
  }

  private startGraph(head: Head): Hnsw {
    if (head.vectors >= SLOW_BUILD) this.notify?.(`Building the search index of ${head.vectors} references.`);
    return Hnsw.empty(head.dimensions, { ...head, lastReference: 0 });
  }

  private async load(head: Head): Promise<void> {
    if (this.graph?.position.generation === head.generation) return;
    this.hold(null);
    this.unsaved = false;
    if (head.savedReference === null) return;
    // The first try fails if another process is just changing the file; the second waits for it.
    this.graph =
      (await loadIndexFile(this.reader, this.file)) ??
      (await this.write((tx) => loadIndexFile(tx, this.file)).catch(unlessUnavailable)) ??
      null;
  }

  private async saveIfBehind(head: Head, backlog: number): Promise<void> {
    if (!this.graph || head.lastReference === 0) return;
    if (!this.unsaved && head.lastReference - Math.max(head.savedReference ?? 0, this.triedAt) < backlog) return;
    this.unsaved = false;
    this.triedAt = head.lastReference;
    await this.save();
  }

  /** The file is only a cache: failing to save it is no reason to fail what the caller came for. */
  private save(): Promise<void> {
    return this.write(async (tx) => {
      if (this.graph && (await catchUp(this.graph, tx))) await saveIndexFile(tx, this.file, this.graph);
    }).catch(() => undefined);
  }
}
