import type { Sql } from '../store.js';
import { Turns } from '../turns.js';
import { catchUp, type Head, readHead } from './catch-up.js';
import { Graph } from './hnsw.js';
import { deleteIndexFile, loadIndexFile, saveIndexFile } from './index-file.js';

type Writer = <T>(job: (tx: Sql) => Promise<T>) => Promise<T>;

/** The file is rewritten on closing once it lacks this many samples; fewer are quicker to add at each start. */
const SAVE_BACKLOG = 100;
/** A process that stays open saves when the file lacks this many and a tenth of all, in case it is killed. */
const RUNNING_SAVE_BACKLOG = 1000;
/** Erased nodes stay in the graph, as holes. With more nodes than this for each sample, it is built anew. */
const MAX_NODES_A_SAMPLE = 1.25;
/** Building a graph of this many vectors takes seconds, which a person should be told of. */
const SLOW_BUILD = 5000;

/** This process's HNSW graph: loaded at the first search, and brought up to the database before every search. */
export class VectorIndex {
  private graph: Graph | null = null;
  /** The graph was built from nothing, and no file holds it yet. */
  private unsaved = false;
  /** The last sample at the last try to save, so that a full disk is not tried again at every search. */
  private triedAt = 0;
  private compacting = false;
  private readonly turns = new Turns();

  constructor(
    private readonly file: string,
    private readonly reader: Sql,
    private readonly write: Writer,
    private readonly notify?: (message: string) => void,
  ) {}

  /** Runs a job on the graph, up to date, or on null if nothing was ever indexed. */
  use<T>(job: (graph: Graph | null, dimensions: number) => T | Promise<T>): Promise<T> {
    return this.turns.take(async () => {
      const head = await this.update();
      await this.saveIfBehind(head, Math.max(RUNNING_SAVE_BACKLOG, head.lastSample / 10));
      return job(this.graph, head.dimensions);
    });
  }

  /** Leaves no erased vector in the file. Never builds a graph for that: a file that cannot be used is deleted. */
  scrub(): Promise<void> {
    return this.turns.take(async () => {
      await this.load(await readHead(this.reader));
      if (this.graph) await catchUp(this.graph, this.reader).catch(() => this.hold(null));
      await this.write(async (tx) => {
        if (!(await this.save(tx))) await deleteIndexFile(tx, this.file);
      });
    });
  }

  /** Replaces a graph that has too many holes. Searches go on in the old one meanwhile. */
  async compact(): Promise<void> {
    const head = await readHead(this.reader);
    if (this.compacting || !this.graph || this.graph.nodes <= head.samples * MAX_NODES_A_SAMPLE) return;
    this.compacting = true;
    try {
      const graph = this.startGraph(head);
      if (!(await catchUp(graph, this.reader))) return graph.free();
      await this.turns.take(async () => {
        this.hold(graph);
        await this.write((tx) => this.save(tx));
      });
    } finally {
      this.compacting = false;
    }
  }

  close(): Promise<void> {
    return this.turns.take(async () => {
      if (this.graph) await this.saveIfBehind(await readHead(this.reader), SAVE_BACKLOG);
      this.hold(null);
    });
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

  private hold(graph: Graph | null): void {
    this.graph?.free();
    this.graph = graph;
  }

  private startGraph(head: Head): Graph {
    if (head.samples >= SLOW_BUILD) this.notify?.(`Building the search index of ${head.samples} samples.`);
    return Graph.empty(head.dimensions, { ...head, lastSample: 0 });
  }

  private async load(head: Head): Promise<void> {
    if (this.graph?.position.generation === head.generation) return;
    this.hold(null);
    this.unsaved = false;
    if (head.saved === null) return;
    // The first try fails if another process is just replacing the file; the second waits for it.
    this.graph =
      (await loadIndexFile(this.reader, this.file)) ?? (await this.write((tx) => loadIndexFile(tx, this.file)));
  }

  private async saveIfBehind(head: Head, backlog: number): Promise<void> {
    if (!this.graph || head.lastSample === 0) return;
    if (!this.unsaved && head.lastSample - Math.max(head.saved ?? 0, this.triedAt) < backlog) return;
    this.unsaved = false;
    this.triedAt = head.lastSample;
    // The file is only a cache: failing to save it is no reason to fail what the caller came for.
    await this.write((tx) => this.save(tx)).catch(() => false);
  }

  private async save(tx: Sql): Promise<boolean> {
    const head = await readHead(tx);
    if (!this.graph || !(await catchUp(this.graph, tx, head))) return false;
    return saveIndexFile(tx, this.file, this.graph, head.dimensions);
  }
}
