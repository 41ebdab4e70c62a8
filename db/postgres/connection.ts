import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { messageOf } from '../../src/util/errors.js';
import { DamagedGalleryError, GalleryInUseError, StoreUnavailableError } from '../errors.js';
import { errorCode } from '../files.js';
import type { SqlValue } from '../store.js';
import { connectionFault, readAddress } from './address.js';

/** A server that has fallen silent must become an error, not a request that hangs. */
const QUERY_LIMIT_MS = 30_000;

const CLAIM = { tries: 10, pauseMs: 50 };

/** SQLSTATE classes and codes that pass: connection, rollback, resources, shutdown, I/O, lock wait, standby, rights. */
const UNAVAILABLE = /^(08|40|53|57|58|55P03|25006|25P03|42501)/;
const DAMAGED = /^XX00[12]/;

/** One connection of the pool, for the length of one job. */
export interface Session {
  query<Row = never>(text: string, ...values: SqlValue[]): Promise<Row[]>;
  /** Several statements at once, with no values. */
  run(script: string): Promise<void>;
  /** `run` without a limit on time, for building an index or migrating. Only within a transaction. */
  runLong(script: string): Promise<void>;
}

/** "Vein" in ASCII, and the numbers after it. */
export const ADVISORY_LOCKS = {
  /** Migrations and changes of the gallery take turns on it. */
  change: 0x5665696e,
  /** Every connection shares it, so that a restore can tell that the gallery is in use. */
  inUse: 0x5665696f,
  /** Shared while events are added to the audit trail. */
  audit: 0x56656970,
};

/** Puts pgvector's schema on the path, after the one that the gallery's tables are in. */
const FIND_PGVECTOR = `SELECT set_config('search_path', concat_ws(', ', nullif(current_setting('search_path'), ''),
    quote_ident(nspname)), false)
  FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace
  WHERE extname = 'vector' AND nspname <> ALL (current_schemas(true))`;

/** The server gives up before the client does, or its backend would go on waiting for a lock with nobody listening. */
const SERVER_LIMITS = "SET statement_timeout = '28s'; SET lock_timeout = '25s'";

const limited = (text: string, values?: SqlValue[]): pg.QueryConfig =>
  ({ text, values, query_timeout: QUERY_LIMIT_MS }) as pg.QueryConfig;

async function tryLock(client: pg.ClientBase, call: string): Promise<boolean> {
  return (await client.query(limited(`SELECT ${call}(${ADVISORY_LOCKS.inUse}) AS locked`))).rows[0].locked;
}

export class Pool {
  readonly label: string;
  private readonly pool: pg.Pool;
  private claim?: pg.PoolClient;
  private closing?: Promise<void>;

  /** An `exclusive` pool must `keepOthersOut`. Each connection shows by a lock which `schema` its program knows. */
  constructor(address: string, { exclusive = false, schema = 0 } = {}) {
    const { label, config } = readAddress(address);
    this.label = label;
    const types = new pg.TypeOverrides();
    // Ids, counts and times all stay far below 2^53.
    types.setTypeParser(pg.types.builtins.INT8, Number);
    this.pool = new pg.Pool({
      ...config,
      types,
      keepAlive: true,
      // One connection stays, so that an idle server still shows as a user of the gallery.
      min: 1,
      allowExitOnIdle: true,
      async onConnect(client) {
        const showSchema = `SELECT pg_advisory_lock_shared(${ADVISORY_LOCKS.inUse}, ${schema})`;
        await client.query(limited(`${SERVER_LIMITS}; ${FIND_PGVECTOR}; ${showSchema}`));
        if (exclusive || (await tryLock(client, 'pg_try_advisory_lock_shared'))) return;
        throw new GalleryInUseError(`${label} is being restored.`);
      },
    });
    // A lost connection fails the query that uses it and is replaced. Unheard, its event would end the process.
    const ignore = (): void => undefined;
    this.pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
  }

  /** Runs a job on one connection, between `begin` and a commit if `begin` is given. */
  async use<T>(job: (session: Session) => Promise<T>, begin?: string): Promise<T> {
    const client = await this.connect();
    let broken = false;
    const send = async (config: pg.QueryConfig): Promise<pg.QueryResult> => {
      try {
        return await client.query(config);
      } catch (error) {
        broken = true;
        throw this.translate(error);
      }
    };
    const session: Session = {
      query: async (text, ...values) => (await send(limited(text, values))).rows,
      run: async (text) => void (await send(limited(text))),
      async runLong(text) {
        await session.run('SET LOCAL statement_timeout = 0');
        await send({ text });
      },
    };
    try {
      if (begin) await session.run(begin);
      const result = await job(session);
      if (begin) await session.run('COMMIT');
      return result;
    } catch (error) {
      // Closing a broken connection rolls back too.
      if (begin && !broken) await session.run('ROLLBACK').catch(() => undefined);
      throw error;
    } finally {
      client.release(broken);
    }
  }

  /** Fails if another process has the gallery open. Until `close`, none can open it. */
  async keepOthersOut(): Promise<void> {
    this.claim = await this.connect();
    // The server takes a moment to notice that a connection has ended.
    for (let tries = 1; !(await tryLock(this.claim, 'pg_try_advisory_lock')); tries++) {
      if (tries === CLAIM.tries) throw new GalleryInUseError(`${this.label} is kept busy by another process.`);
      await sleep(CLAIM.pauseMs);
    }
  }

  close(): Promise<void> {
    return (this.closing ??= (async () => {
      await this.claim?.query(limited('SELECT pg_advisory_unlock_all()')).catch(() => undefined);
      this.claim?.release(true);
      await this.pool.end();
    })());
  }

  private connect(): Promise<pg.PoolClient> {
    return this.pool.connect().catch((error: unknown) => {
      throw error instanceof GalleryInUseError ? error : this.unavailable(error);
    });
  }

  private translate(error: unknown): Error {
    if (!(error instanceof pg.DatabaseError) || UNAVAILABLE.test(errorCode(error))) return this.unavailable(error);
    // A new error, because the server's own may quote a whole row in its details.
    const Kind = DAMAGED.test(errorCode(error)) ? DamagedGalleryError : Error;
    return Object.assign(new Kind(`${this.label}: ${error.message}`), { code: error.code });
  }

  private unavailable(error: unknown): Error {
    return new StoreUnavailableError(
      `Cannot use ${this.label}: ${connectionFault(errorCode(error), messageOf(error))}`,
    );
  }
}
