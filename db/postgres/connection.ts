import pg from 'pg';
import { InputError, messageOf } from '../../src/util/errors.js';
import { DamagedGalleryError, StoreUnavailableError } from '../errors.js';
import { errorCode } from '../files.js';
import type { SqlValue } from '../store.js';

/** A server that has fallen silent must become an error, not a request that hangs. */
const CONNECT_LIMIT_MS = 5_000;
const QUERY_LIMIT_MS = 30_000;

/** SQLSTATE classes and codes that pass: connection, rollback, resources, shutdown, I/O, lock wait, standby, rights. */
const UNAVAILABLE = /^(08|40|53|57|58|55P03|25006|25P03|42501)/;
const DAMAGED = /^XX00[12]/;

/** One connection of the pool, for the length of one job. */
export interface Session {
  query<Row = never>(text: string, ...values: SqlValue[]): Promise<Row[]>;
  /** Several statements at once, with no values. */
  run(script: string): Promise<void>;
  /** `run` without a limit on time, for building an index or migrating. */
  runLong(script: string): Promise<void>;
}

/** Names the database without its user, password or options. */
function labelOf(address: string): string {
  try {
    // An "@" after the host means that a password's "/", "?" or "#" was read as the end of the host.
    if (!/^\w+:\/\//.test(address) || /^\w+:\/\/[^/?#]*[/?#].*@/s.test(address)) throw new Error('malformed');
    const { host, port, database } = new pg.Client({ connectionString: address });
    return `postgres://${host}:${port}/${database}`;
  } catch (error) {
    const { path } = error as { path?: string };
    // Without its cause, which holds the address.
    throw new InputError(
      path
        ? `Cannot read ${path}, which the PostgreSQL address names.`
        : 'The PostgreSQL address must have the form postgres://user:password@host:port/database, ' +
            'with any of / ? # @ % in the password percent-encoded.',
    );
  }
}

export class Pool {
  readonly label: string;
  private readonly pool: pg.Pool;
  private closing?: Promise<void>;

  constructor(address: string) {
    this.label = labelOf(address);
    const types = new pg.TypeOverrides();
    // Ids, counts and times all stay far below 2^53.
    types.setTypeParser(pg.types.builtins.INT8, Number);
    this.pool = new pg.Pool({
      connectionString: address,
      types,
      connectionTimeoutMillis: CONNECT_LIMIT_MS,
      keepAlive: true,
      fallback_application_name: 'veingraph',
    });
    // A lost connection fails the query that uses it and is replaced. Unheard, its event would end the process.
    const ignore = (): void => undefined;
    this.pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
  }

  /** Runs a job on one connection, between `begin` and a commit if `begin` is given. */
  async use<T>(job: (session: Session) => Promise<T>, begin?: string): Promise<T> {
    const client = await this.pool.connect().catch((error: unknown) => Promise.reject(this.unavailable(error)));
    let broken = false;
    const send = async (config: pg.QueryConfig & { query_timeout?: number }): Promise<pg.QueryResult> => {
      try {
        return await client.query(config);
      } catch (error) {
        broken = true;
        throw this.translate(error);
      }
    };
    const session: Session = {
      query: async (text, ...values) => (await send({ text, values, query_timeout: QUERY_LIMIT_MS })).rows,
      run: async (text) => void (await send({ text, query_timeout: QUERY_LIMIT_MS })),
      runLong: async (text) => void (await send({ text })),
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

  close(): Promise<void> {
    return (this.closing ??= this.pool.end());
  }

  private translate(error: unknown): Error {
    if (!(error instanceof pg.DatabaseError) || UNAVAILABLE.test(errorCode(error))) return this.unavailable(error);
    // A new error, because the server's own may quote a whole row in its details.
    const Kind = DAMAGED.test(errorCode(error)) ? DamagedGalleryError : Error;
    return Object.assign(new Kind(`${this.label}: ${error.message}`), { code: error.code });
  }

  private unavailable(error: unknown): Error {
    const cause = messageOf(error).includes('password must be a')
      ? 'it needs a password. Give one in PGPASSWORD or in the address.'
      : messageOf(error) || errorCode(error);
    return new StoreUnavailableError(`Cannot use ${this.label}: ${cause}`);
  }
}
