import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { InputError, messageOf } from '../../src/util/errors.js';
import { DamagedGalleryError, StoreUnavailableError } from '../errors.js';
import { errorCode } from '../files.js';
import type { Sql, SqlValue } from '../store.js';

/** How long to wait for another process's transaction. */
const BUSY_LIMIT_MS = 30_000;
/** Short and uneven, so that a waiting writer finds the gaps between a busy one's transactions. */
const MAX_RETRY_PAUSE_MS = 8;
/** Lists of ids make statements of many lengths, so the cache needs a bound. */
const MAX_CACHED_STATEMENTS = 200;
/** What the write-ahead log shrinks back to after a large transaction. */
const WAL_LIMIT_BYTES = 2 ** 24;

function translate(error: unknown, file: string): unknown {
  const code = errorCode(error);
  const options = { cause: error };
  if (code === 'SQLITE_NOTADB') {
    return new InputError(`${file} is not a gallery, or its header is damaged. It was left as it is.`, options);
  }
  if (code.startsWith('SQLITE_CORRUPT')) {
    return new DamagedGalleryError(`${file} is damaged (${messageOf(error)}). Restore it from a backup.`, options);
  }
  if (code.startsWith('SQLITE_BUSY'))
    return new StoreUnavailableError(`${file} is kept busy by another process.`, options);
  if (/^SQLITE_(FULL|IOERR|CANTOPEN|READONLY|PERM|NOMEM|PROTOCOL)/.test(code)) {
    return new StoreUnavailableError(
      `Cannot use ${file}: ${messageOf(error)}. Check its disk's space and its permissions.`,
      options,
    );
  }
  return error;
}

/** One SQLite connection. It waits for locks on the event loop, where SQLite's own waiting would block it. */
export class Connection implements Sql {
  private readonly database: Database.Database;
  private readonly statements = new Map<string, Database.Statement>();

  constructor(
    readonly file: string,
    readonly = false,
  ) {
    try {
      this.database = new Database(file, { fileMustExist: true, timeout: 0, readonly });
    } catch (error) {
      throw translate(error, file);
    }
  }

  query<Row = never>(text: string, ...values: SqlValue[]): Promise<Row[]> {
    return this.patiently(() => {
      const statement = this.prepared(text);
      const named = Object.fromEntries(values.map((value, index) => [index + 1, value]));
      if (statement.reader) return statement.all(named) as Row[];
      statement.run(named);
      return [];
    });
  }

  async run(script: string): Promise<void> {
    await this.patiently(() => this.database.exec(script));
  }

  /** `synchronous = FULL` syncs the log at each commit, so that not even a power cut undoes one. */
  prepareToWrite(): Promise<void> {
    return this.run(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;
      PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = ${WAL_LIMIT_BYTES}`);
  }

  /**
   * The caller must see to it that nothing else uses this connection meanwhile. The wait for the lock counts from
   * `asked`, so that the waits of a queue of callers do not add up.
   */
  async transaction<T>(kind: 'IMMEDIATE' | 'DEFERRED', job: () => Promise<T>, asked?: number): Promise<T> {
    await this.patiently(() => this.database.exec(`BEGIN ${kind}`), asked);
    try {
      const result = await job();
      if (!this.database.readonly) await this.run('COMMIT');
      return result;
    } finally {
      if (this.database.inTransaction) this.database.exec('ROLLBACK');
    }
  }

  /** Moves the log into the database and cuts it to nothing. False while another connection is still reading it. */
  async emptyLog(): Promise<boolean> {
    const [{ busy }] = await this.query<{ busy: number }>('PRAGMA wal_checkpoint(TRUNCATE)');
    return busy === 0;
  }

  close(): void {
    this.database.close();
  }

  private prepared(text: string): Database.Statement {
    let statement = this.statements.get(text);
    if (!statement) {
      if (this.statements.size >= MAX_CACHED_STATEMENTS) this.statements.clear();
      statement = this.database.prepare(text);
      this.statements.set(text, statement);
    }
    return statement;
  }

  private async patiently<T>(call: () => T, asked = performance.now()): Promise<T> {
    const deadline = asked + BUSY_LIMIT_MS;
    for (;;) {
      if (!this.database.open) throw new StoreUnavailableError(`${this.file} is closed.`);
      try {
        return call();
      } catch (error) {
        const busy = errorCode(error).startsWith('SQLITE_BUSY');
        if (!busy || performance.now() > deadline) throw translate(error, this.file);
      }
      await sleep(1 + Math.random() * MAX_RETRY_PAUSE_MS);
    }
  }
}
