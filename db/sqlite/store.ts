import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { StoreUnavailableError } from '../errors.js';
import { type Notify, type Row, type Sql, type SqlValue, type Store, type Transaction, updateRows } from '../store.js';
import { removeAbandonedCopies, replacedFiles } from '../temporary-copies.js';
import { type Connection, withConnection } from './connection.js';
import type { FileWatch } from './file-watch.js';
import { VectorIndex } from './vector-index.js';
import { addVectors, readVectors, replaceVectors } from './vectors.js';

/** How long an erasure waits for readers of the log, such as a running backup. */
const SCRUB_LIMIT_MS = 30_000;
const SCRUB_PAUSE_MS = 20;

/** Reads have their own connection, so that they never see what this process has yet to commit. */
export interface Writable {
  readonly reader: Connection;
  readonly writer: Connection;
  readonly watch: FileWatch;
}

export interface ReadOnly {
  readonly reader: Connection;
  /** What a write fails with. */
  readonly refusal: Error;
  /** Otherwise nothing can change the database while it is open. */
  readonly othersMayWrite?: boolean;
  readonly afterClosing?: () => Promise<void>;
}

export class SqliteStore implements Store {
  readonly vectors = readVectors;
  private readonly turns = pLimit(1);
  private readonly index: VectorIndex;
  private closing?: Promise<void>;

  constructor(
    readonly label: string,
    private readonly file: string,
    private readonly access: Writable | ReadOnly,
    private readonly notify?: Notify,
  ) {
    this.index = new VectorIndex(`${file}.hnsw`, access.reader, (job) => this.write(job), notify);
  }

  query<Found = never>(text: string, ...values: SqlValue[]): Promise<Found[]> {
    return this.access.reader.query(text, ...values);
  }

  async write<T>(job: (tx: Transaction) => Promise<T>): Promise<T> {
    const { writer, watch } = this.writable();
    const nothing = (): Promise<void> => Promise.resolve();
    const tx: Transaction = {
      query: (text, ...values) => writer.query(text, ...values),
      // SQLite has one writer at a time anyway, and numbers a row after the highest.
      lock: nothing,
      enterAudit: nothing,
      continueIds: nothing,
      noteErasure: () => writer.run('UPDATE index_state SET deletions = deletions + 1'),
      addVectors: (vectors) => addVectors(writer, vectors),
      replaceVectors: (dimensions, batches) => replaceVectors(writer, dimensions, batches),
    };
    const asked = performance.now();
    return this.turns(async () => {
      await watch.assertUnreplaced();
      const result = await writer.transaction('IMMEDIATE', () => job(tx), asked);
      await watch.assertUnreplaced();
      return result;
    });
  }

  snapshot<T>(job: (sql: Sql) => Promise<T>): Promise<T> {
    if ('refusal' in this.access && !this.access.othersMayWrite) return job(this);
    return withConnection(this.file, { readonly: true }, (connection) =>
      connection.transaction('DEFERRED', () => job(connection)),
    );
  }

  nearest(vector: Float32Array, count: number): Promise<number[]> {
    return this.index.use((graph) => graph?.nearest(vector, count) ?? []);
  }

  async settledAuditId(): Promise<number> {
    return (await this.query<{ id: number }>('SELECT coalesce(max(id), 0) AS id FROM audit'))[0].id;
  }

  prepareIndex(): Promise<void> {
    return this.index.use(() => undefined);
  }

  async scrub(): Promise<void> {
    await removeAbandonedCopies(this.file, this.notify);
    for (const kept of replacedFiles(this.file)) {
      this.notify?.(`No erasure reaches ${kept}, which a restore kept. Delete it once you are sure.`);
    }
    if (await this.scrubWithin(SCRUB_LIMIT_MS)) return;
    throw new StoreUnavailableError(
      `The change is made, but a long reader of ${this.label}, such as a backup, keeps the old bytes from being ` +
        'overwritten. They are erased when the gallery is next opened after that reader ends.',
    );
  }

  /** Does nothing unless something was deleted since the last scrub that got to its end. */
  async scrubWithin(limitMs: number): Promise<boolean> {
    const [due] = await this.query<Row>(
      `SELECT generation AS scrubbed_generation, deletions AS scrubbed_deletions FROM index_state s
       WHERE (generation, deletions) > (s.scrubbed_generation, s.scrubbed_deletions)`,
    );
    if (!due) return true;
    await this.index.scrub();
    const deadline = performance.now() + limitMs;
    while (!(await this.turns(() => this.writable().writer.emptyLog()))) {
      if (performance.now() >= deadline) return false;
      await sleep(SCRUB_PAUSE_MS);
    }
    await this.write((tx) => updateRows(tx, 'index_state', due));
    return true;
  }

  async check(): Promise<string[]> {
    const pages = await this.query<{ integrity_check: string }>('PRAGMA integrity_check(20)');
    const orphans = await this.query<{ table: string }>('SELECT DISTINCT "table" FROM pragma_foreign_key_check');
    const problems = [
      ...pages.flatMap((row) => (row.integrity_check === 'ok' ? [] : `SQLite reports: ${row.integrity_check}`)),
      ...orphans.map(({ table }) => `The table ${table} has rows whose owner is gone.`),
    ];
    return problems.length > 0 ? problems : this.index.check();
  }

  close(): Promise<void> {
    const { access } = this;
    return (this.closing ??= this.index.close().finally(() =>
      this.turns(async () => {
        await access.reader.close();
        if ('writer' in access) await access.writer.close();
        else await access.afterClosing?.();
      }),
    ));
  }

  private writable(): Writable {
    if ('refusal' in this.access) throw this.access.refusal;
    return this.access;
  }
}
