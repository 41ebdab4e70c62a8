import { chmodSync, closeSync, existsSync, openSync, realpathSync, statSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError } from '../../src/util/errors.js';
import { StoreUnavailableError, unlessUnavailable } from '../errors.js';
import { errorCode, OWNER_ONLY } from '../files.js';
import {
  idRanges,
  type IndexedVector,
  type Sql,
  type SqlValue,
  type Store,
  type StoreOptions,
  type Transaction,
} from '../store.js';
import { Turns } from '../turns.js';
import { Connection } from './connection.js';
import { migrate } from './schema.js';
import { VectorIndex } from './vector-index.js';
import { addVectors, readVectors, replaceVectors } from './vectors.js';

/** How long an erasure waits for readers of the log, such as a running backup. */
const SCRUB_LIMIT_MS = 30_000;
const SCRUB_PAUSE_MS = 20;

class SqliteStore implements Store {
  readonly defaultKeyFile: string;
  private readonly turns = new Turns();
  private readonly index: VectorIndex;
  private closing?: Promise<void>;

  /** Reads have their own connection, so that they never see what this process has yet to commit. */
  constructor(
    readonly label: string,
    private readonly reader: Connection,
    private readonly writer: Connection,
    notify: StoreOptions['notify'],
  ) {
    this.defaultKeyFile = `${writer.file}.key`;
    this.index = new VectorIndex(`${writer.file}.hnsw`, reader, (job) => this.write(job), notify);
  }

  query<Row = never>(text: string, ...values: SqlValue[]): Promise<Row[]> {
    return this.reader.query(text, ...values);
  }

  write<T>(job: (tx: Transaction) => Promise<T>): Promise<T> {
    const { writer } = this;
    const tx: Transaction = {
      query: (text, ...values) => writer.query(text, ...values),
      // SQLite has one writer at a time anyway, and numbers a row after the highest.
      lock: () => Promise.resolve(),
      continueIds: () => Promise.resolve(),
      addVectors: (vectors) => addVectors(writer, vectors),
      replaceVectors: (dimensions, batches) => replaceVectors(writer, dimensions, batches),
    };
    const asked = performance.now();
    return this.turns.take(() => writer.transaction('IMMEDIATE', () => job(tx), asked));
  }

  async snapshot<T>(job: (sql: Sql) => Promise<T>): Promise<T> {
    const connection = new Connection(this.writer.file, true);
    try {
      return await connection.transaction('DEFERRED', () => job(connection));
    } finally {
      connection.close();
    }
  }

  nearest(vector: Float32Array, count: number): Promise<number[]> {
    return this.index.use((graph, dimensions) => (dimensions === vector.length && graph?.nearest(vector, count)) || []);
  }

  vectors(sql: Sql, after: number, upTo: number): Promise<IndexedVector[]> {
    return readVectors(sql, after, upTo);
  }

  prepareIndex(): Promise<void> {
    return this.index.use(() => undefined);
  }

  async scrub(): Promise<void> {
    if (await this.scrubWithin(SCRUB_LIMIT_MS)) return this.index.compact();
    throw new StoreUnavailableError(
      `The change is made, but a long reader of ${this.label}, such as a backup, keeps the old bytes from being ` +
        'overwritten. They are erased when the gallery is next opened after that reader ends.',
    );
  }

  /** Does nothing unless something was deleted since the last scrub that got to its end. */
  async scrubWithin(limitMs: number): Promise<boolean> {
    const [due] = await this.query<{ generation: number; removal: number }>(
      `SELECT generation, removal FROM index_state, (SELECT coalesce(max(id), 0) AS removal FROM removed_samples)
       WHERE (generation, removal) > (scrubbed_generation, scrubbed_removal)`,
    );
    if (!due) return true;
    await this.index.scrub();
    const deadline = performance.now() + limitMs;
    while (!(await this.turns.take(() => this.writer.emptyLog()))) {
      if (performance.now() >= deadline) return false;
      await sleep(SCRUB_PAUSE_MS);
    }
    await this.write((tx) =>
      tx.query('UPDATE index_state SET scrubbed_generation = $1, scrubbed_removal = $2', due.generation, due.removal),
    );
    return true;
  }

  async check(): Promise<string[]> {
    const pages = await this.query<{ integrity_check: string }>('PRAGMA integrity_check(20)');
    const orphans = await this.query<{ table: string }>('SELECT DISTINCT "table" FROM pragma_foreign_key_check');
    const problems = [
      ...pages.flatMap((row) => (row.integrity_check === 'ok' ? [] : `SQLite reports: ${row.integrity_check}`)),
      ...orphans.map(({ table }) => `The table ${table} has rows whose owner is gone.`),
    ];
    if (problems.length > 0) return problems;
    return this.index.use(async (graph) => {
      for (const range of idRanges(graph?.position.lastSample ?? 0)) {
        for (const { sampleId, vector } of await readVectors(this, ...range)) {
          const indexed = graph?.vector(sampleId);
          if (!indexed?.every((value, i) => value === vector[i]))
            problems.push(`The index lacks the vector of sample ${sampleId}.`);
        }
      }
      return problems;
    });
  }

  close(): Promise<void> {
    return (this.closing ??= this.index.close().finally(() =>
      this.turns.take(async () => {
        this.reader.close();
        this.writer.close();
      }),
    ));
  }
}

/** SQLite gives its log and shared-memory files the database's permissions. */
function createPrivately(file: string): void {
  try {
    closeSync(openSync(file, 'wx', OWNER_ONLY));
  } catch (error) {
    const code = errorCode(error);
    if (code === 'EEXIST') return;
    throw new InputError(`Cannot make the gallery ${file}: ${code === 'ENOENT' ? 'its folder does not exist' : code}.`);
  }
}

/** For a gallery that was copied or restored with looser permissions. One that is not ours stays as it is. */
function makePrivate(file: string): void {
  for (const name of ['', '-wal', '-shm', '.hnsw', '.key'].map((suffix) => file + suffix)) {
    try {
      if (statSync(name).mode & 0o077) chmodSync(name, OWNER_ONLY);
    } catch (error) {
      if (!['ENOENT', 'EPERM', 'EROFS'].includes(errorCode(error))) throw error;
    }
  }
}

export async function openSqlite(name: string, { create = false, notify }: StoreOptions): Promise<Store> {
  if (create) createPrivately(name);
  if (!existsSync(name))
    throw new InputError(`There is no gallery at ${path.resolve(name)}. Check --db, or enrol someone to make one.`);
  if (!statSync(name).isFile()) throw new InputError(`${name} is not a file, so it cannot be a gallery.`);
  // Through a link too, every process must find the same key and index.
  const file = realpathSync(name);
  const connections: Connection[] = [];
  try {
    connections.push(new Connection(file));
    await migrate(connections[0], create);
    makePrivate(file);
    connections.push(new Connection(file, true));
    const store = new SqliteStore(name, connections[1], connections[0], notify);
    // Finishes an erasure that was cut off.
    await store.scrubWithin(0).catch(unlessUnavailable);
    return store;
  } catch (error) {
    for (const connection of connections.reverse()) connection.close();
    throw error;
  }
}
