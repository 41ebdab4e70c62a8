import { setTimeout as sleep } from 'node:timers/promises';
import { InputError, messageOf } from '../../src/util/errors.js';
import { DamagedGalleryError, GalleryInUseError, StoreUnavailableError } from '../errors.js';
import { errorCode } from '../files.js';
import type { Sql, SqlValue } from '../store.js';
import { directDriver, type Driver, threadDriver } from './driver.js';

/** How long to wait for another process's transaction. */
const BUSY_LIMIT_MS = 30_000;
/** Short and uneven, so that a waiting writer finds the gaps between a busy one's transactions. */
const MAX_RETRY_PAUSE_MS = 8;
/** What the write-ahead log shrinks back to after a large transaction. */
const WAL_LIMIT_BYTES = 2 ** 24;

/** A connection then keeps each lock that it takes until it closes, and holds the log's index in its own memory. */
export const KEEP_LOCKS = 'PRAGMA locking_mode = EXCLUSIVE';

function translate(error: unknown, file: string): unknown {
  const code = errorCode(error);
  const options = { cause: error };
  if (code === 'SQLITE_NOTADB') {
    return new InputError(`${file} is not a gallery, or its header is damaged. It was left as it is.`, options);
  }
  if (code.startsWith('SQLITE_CORRUPT')) {
    return new DamagedGalleryError(`${file} is damaged (${messageOf(error)}). Restore it from a backup.`, options);
  }
  if (code.startsWith('SQLITE_BUSY')) return new GalleryInUseError(`${file} is kept busy by another process.`, options);
  if (/^SQLITE_(FULL|IOERR|CANTOPEN|READONLY|PERM|NOMEM|PROTOCOL)/.test(code)) {
    return new StoreUnavailableError(
      `Cannot use ${file}: ${messageOf(error)}. Check its disk's space and its permissions.`,
      options,
    );
  }
  return error;
}

export interface ConnectionOptions {
  readonly readonly?: boolean;
  /** Run the statements in a thread of their own. */
  readonly threaded?: boolean;
  readonly busyLimitMs?: number;
}

/** One SQLite connection. It waits for locks on the event loop, where SQLite's own waiting would block it. */
export class Connection implements Sql {
  private readonly driver: Driver;
  private closing?: Promise<void>;

  constructor(
    readonly file: string,
    private readonly options: ConnectionOptions = {},
  ) {
    try {
      this.driver = options.threaded ? threadDriver(file) : directDriver(file, options.readonly);
    } catch (error) {
      throw translate(error, file);
    }
  }

  query<Row = never>(text: string, ...values: SqlValue[]): Promise<Row[]> {
    return this.retryingWhileBusy(() => this.driver.query(text, values)) as Promise<Row[]>;
  }

  run(script: string): Promise<void> {
    return this.retryingWhileBusy(() => this.driver.run(script));
  }

  /**
   * `synchronous = FULL` syncs the log at each commit, so that not even a power cut undoes one. On macOS a sync
   * reaches the disk only with `fullfsync`.
   */
  prepareToWrite(): Promise<void> {
    return this.run(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
      PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY;
      PRAGMA journal_size_limit = ${WAL_LIMIT_BYTES}`);
  }

  /** Fails if any other connection has the database open. None can open it until this one closes. */
  keepOthersOut(): Promise<void> {
    return this.run(`${KEEP_LOCKS}; BEGIN EXCLUSIVE; ROLLBACK`);
  }

  /**
   * The caller must see to it that nothing else uses this connection meanwhile. The wait for the lock counts from
   * `asked`, so that the waits of a queue of callers do not add up.
   */
  async transaction<T>(kind: 'IMMEDIATE' | 'DEFERRED', job: () => Promise<T>, asked?: number): Promise<T> {
    await this.retryingWhileBusy(() => this.driver.run(`BEGIN ${kind}`), asked);
    try {
      const result = await job();
      await this.run(this.options.readonly ? 'ROLLBACK' : 'COMMIT');
      return result;
    } catch (error) {
      // SQLite has rolled back by itself after some errors, and the first error is the one to report.
      await this.run('ROLLBACK').catch(() => undefined);
      throw error;
    }
  }

  /** Moves the log into the database and cuts it to nothing. False while another connection is still reading it. */
  async emptyLog(): Promise<boolean> {
    const [{ busy }] = await this.query<{ busy: number }>('PRAGMA wal_checkpoint(TRUNCATE)');
    return busy === 0;
  }

  async close(): Promise<void> {
    await (this.closing ??= Promise.resolve(this.driver.close()));
  }

  private async retryingWhileBusy<T>(call: () => T | Promise<T>, asked = performance.now()): Promise<T> {
    const deadline = asked + (this.options.busyLimitMs ?? BUSY_LIMIT_MS);
    for (;;) {
      if (this.closing) throw new StoreUnavailableError(`${this.file} is closed.`);
      try {
        return await call();
      } catch (error) {
        const busy = errorCode(error).startsWith('SQLITE_BUSY');
        if (!busy || performance.now() >= deadline) throw translate(error, this.file);
      }
      await sleep(1 + Math.random() * MAX_RETRY_PAUSE_MS);
    }
  }
}

/** Opens a connection for one job. */
export async function withConnection<T>(
  file: string,
  options: ConnectionOptions,
  job: (connection: Connection) => Promise<T>,
): Promise<T> {
  const connection = new Connection(file, options);
  return job(connection).finally(() => connection.close());
}
