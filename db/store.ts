/**
 * What differs between SQLite and PostgreSQL. Both have the same tables, so everything else is written once, in the
 * SQL that they share. A store never sees the key: it holds sealed bytes and vectors that are already transformed.
 */

export type SqlValue = string | number | Uint8Array | null;

export interface Sql {
  /** Runs one statement, with `$1`, `$2`… standing for the values. */
  query<Row = never>(text: string, ...values: SqlValue[]): Promise<Row[]>;
}

export interface IndexedVector {
  readonly sampleId: number;
  readonly vector: Float32Array;
}

export interface Transaction extends Sql {
  /** Waits for every other transaction that has called this, in any process, and holds them off until the end. */
  lock(): Promise<void>;
  /** Indexes stored samples. A vector goes when its sample is deleted. */
  addVectors(vectors: readonly IndexedVector[]): Promise<void>;
  /** Puts these in the place of all vectors. */
  replaceVectors(
    dimensions: number,
    batches: AsyncIterable<IndexedVector[]> | Iterable<IndexedVector[]>,
  ): Promise<void>;
  /** Makes a table number its next row after the highest, once rows were inserted with their own ids. */
  continueIds(table: string): Promise<void>;
}

export interface StoreOptions {
  /** Make the gallery, and its key file, if there is no gallery yet. */
  readonly create?: boolean;
  /** Told what a person should know: that a key was made, or that a long wait begins. */
  readonly notify?: (message: string) => void;
}

export interface Store extends Sql {
  /** Names the store in messages. Holds no password. */
  readonly label: string;
  /** Where the key is kept unless the user says otherwise. */
  readonly defaultKeyFile: string | undefined;
  /** All of the job or none of it, durable once this resolves. */
  write<T>(job: (tx: Transaction) => Promise<T>): Promise<T>;
  /** Reads the store as it was at one moment, without holding up writers. */
  snapshot<T>(job: (sql: Sql) => Promise<T>): Promise<T>;
  /** The samples with the nearest vectors, nearest first, among all that any process has committed. */
  nearest(vector: Float32Array, count: number): Promise<number[]>;
  /** The stored vectors of the samples after `after`, up to and with `upTo`. */
  vectors(sql: Sql, after: number, upTo: number): Promise<IndexedVector[]>;
  /** Brings the index up to date now, so that the next search need not. */
  prepareIndex(): Promise<void>;
  /** Clears what deleted rows have left in the store's files, as far as a client can. */
  scrub(): Promise<void>;
  /** Describes what is wrong with the store's own structures. */
  check(): Promise<string[]>;
  close(): Promise<void>;
}

/** The most that `nearest` returns: pgvector's limit on `hnsw.ef_search`. */
export const MAX_NEAREST = 1000;

/**
 * The shape of the HNSW graph in both stores: links a node, and candidates kept while building and searching.
 * A search that keeps 256 finds just under 99% of the exact shortlist among 100,000 hands.
 */
export const HNSW = { links: 16, efConstruction: 128, efSearch: 400 } as const;

/** `$1, $2, …` for an `IN` list or a row of values. */
export function placeholders(count: number, first = 1): string {
  return Array.from({ length: count }, (_, index) => `$${first + index}`).join(', ');
}

/** Keeps a statement's values well under both stores' limits. */
const ROWS_A_STATEMENT = 200;

export async function insertRows(sql: Sql, table: string, rows: readonly Record<string, SqlValue>[]): Promise<void> {
  for (let start = 0; start < rows.length; start += ROWS_A_STATEMENT) {
    const batch = rows.slice(start, start + ROWS_A_STATEMENT);
    const columns = Object.keys(batch[0]);
    const tuples = batch.map((_, row) => `(${placeholders(columns.length, row * columns.length + 1)})`);
    const values = batch.flatMap((row) => columns.map((column) => row[column]));
    await sql.query(`INSERT INTO ${table} (${columns.join(', ')}) VALUES ${tuples.join(', ')}`, ...values);
  }
}

/** Cuts the ids after `start`, up to and with `last`, into ranges whose samples fit in a few megabytes. */
export function* idRanges(last: number, size = ROWS_A_STATEMENT, start = 0): Generator<[after: number, upTo: number]> {
  for (let after = start; after < last; after += size) yield [after, Math.min(last, after + size)];
}
