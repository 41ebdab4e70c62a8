/**
 * What differs between SQLite and PostgreSQL. Both have the same tables, so everything else is written once, in the
 * SQL that they share. A store never sees the key: it holds encrypted bytes and vectors that are already transformed.
 */
import { groupBy } from '../src/util/group-by.js';

export type SqlValue = string | number | Uint8Array | null;

export type Row = Record<string, SqlValue>;

export interface Sql {
  /** Runs one statement, with `$1`, `$2`… standing for the values. */
  query<Found = never>(text: string, ...values: SqlValue[]): Promise<Found[]>;
}

export interface IndexedVector {
  readonly referenceId: number;
  readonly vector: Float32Array;
}

export interface Transaction extends Sql {
  /** Waits for every other transaction that has called this, in any process, and holds them off until the end. */
  lock(): Promise<void>;
  /** Indexes stored references. A vector goes when its reference is deleted. */
  addVectors(vectors: readonly IndexedVector[]): Promise<void>;
  /** Puts these in the place of all vectors. */
  replaceVectors(
    dimensions: number,
    batches: AsyncIterable<IndexedVector[]> | Iterable<IndexedVector[]>,
  ): Promise<void>;
  /** Call before adding to the audit trail: see `Store.settledAuditId`. */
  enterAudit(): Promise<void>;
  /** Makes a scrub due, even if no sample goes with what is erased. */
  noteErasure(): Promise<void>;
  /** Makes a table number its next row after the highest, once rows were inserted with their own ids. */
  continueIds(table: string): Promise<void>;
}

/** Told what a person should know: that a key was made, or that a long wait begins. */
export type Notify = (message: string) => void;

/** What every schema has had in the table `gallery`. */
export interface GalleryIdentity {
  readonly id: string;
  readonly key_id: string;
  /** The highest id given out. None is given twice, and they rise in the order of commits. */
  readonly last_subject: number;
  /** 1 while `copy` is still filling this gallery. */
  readonly copying: number;
}

export interface StoreOptions {
  /** Make the gallery, and its key file, if there is no gallery yet. */
  readonly create?: boolean;
  /** Commit in a thread of its own, so that this one never waits for the disk. */
  readonly threaded?: boolean;
  /** Change nothing, not even an earlier schema: for `check`, `backup` and reading. */
  readonly readOnly?: boolean;
  /** For PostgreSQL: fail if any other process has the gallery open, and keep others out until it is closed. */
  readonly exclusive?: boolean;
  /** Called before anything is changed, and throws to refuse the gallery. Without it, no earlier schema is migrated. */
  readonly admit?: (gallery: GalleryIdentity, label: string) => void;
  readonly notify?: Notify;
}

export interface Store extends Sql {
  /** Names the store in messages. Holds no password. */
  readonly label: string;
  /** All of the job or none of it, durable once this resolves. */
  write<T>(job: (tx: Transaction) => Promise<T>): Promise<T>;
  /** Reads the store as it was at one moment, without holding up writers. */
  snapshot<T>(job: (sql: Sql) => Promise<T>): Promise<T>;
  /** The references with the nearest vectors, nearest first, of all that any process has committed. */
  nearest(vector: Float32Array, count: number): Promise<number[]>;
  /** An id in the audit trail at or below which no further event can be committed. */
  settledAuditId(): Promise<number>;
  /** The stored vectors of the references after `after`, up to and with `upTo`. */
  vectors(sql: Sql, after: number, upTo: number): Promise<IndexedVector[]>;
  /** Brings the index up to date now, so that the next search need not. */
  prepareIndex(): Promise<void>;
  /** Clears what deleted rows have left in the store's files, as far as a client can. */
  scrub(): Promise<void>;
  /** Describes what is wrong with the store's own structures. */
  check(): Promise<string[]>;
  close(): Promise<void>;
}

/**
 * The shape of the HNSW graph in both stores: links per node, and candidates kept while building and searching. The
 * embedding varies in hundreds of directions, so a search must keep many; pgvector allows no more than 1,000.
 */
export const HNSW = { links: 32, efConstruction: 64, efSearch: 1000 } as const;

/** Closes a connection or a store if the job that sets it up fails. */
export function settingUp<Opened extends { close(): Promise<void> }, T>(
  opened: Opened,
  job: (opened: Opened) => Promise<T>,
): Promise<T> {
  return job(opened).catch(async (error: unknown) => {
    await opened.close();
    throw error;
  });
}

/** `$1, $2, …` for an `IN` list or a row of values. */
function placeholders(count: number, first = 1): string {
  return Array.from({ length: count }, (_, index) => `$${first + index}`).join(', ');
}

/** Keeps a statement's values well under both stores' limits. */
const ROWS_PER_STATEMENT = 200;

export function* chunksOf<T>(items: readonly T[], size = ROWS_PER_STATEMENT): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

/** Runs a statement whose `IN (…)` stands for a list of any length. The list's values come after the others. */
export async function queryIn<Found = never>(
  sql: Sql,
  text: string,
  list: readonly SqlValue[],
  ...values: SqlValue[]
): Promise<Found[]> {
  const rows: Found[][] = [];
  for (const some of chunksOf(list, 2 * ROWS_PER_STATEMENT)) {
    const statement = text.replace('…', () => placeholders(some.length, values.length + 1));
    rows.push(await sql.query<Found>(statement, ...values, ...some));
  }
  return rows.flat();
}

/** What each subject has among these rows, in their order. A subject who has nothing is left out. */
export function bySubject<Found extends { pseudonym: number }, T>(
  rows: Found[],
  valueOf: (row: Found) => T,
): Map<number, T[]> {
  const groups = groupBy(rows, ({ pseudonym }) => pseudonym);
  return new Map([...groups].map(([pseudonym, own]) => [pseudonym, own.map(valueOf)]));
}

export async function insertRows(sql: Sql, table: string, rows: readonly Row[]): Promise<void> {
  for (const batch of chunksOf(rows)) {
    const columns = Object.keys(batch[0]);
    const tuples = batch.map((_, row) => `(${placeholders(columns.length, row * columns.length + 1)})`);
    const values = batch.flatMap((row) => columns.map((column) => row[column]));
    await sql.query(`INSERT INTO ${table} (${columns.join(', ')}) VALUES ${tuples.join(', ')}`, ...values);
  }
}

/** Sets some columns in the rows that have these values in others, or with no `where` in all. */
export async function updateRows(sql: Sql, table: string, columns: Row, where: Row = {}): Promise<void> {
  const values: SqlValue[] = [];
  const equations = (row: Row): string[] =>
    Object.entries(row).map(([column, value]) => `${column} = $${values.push(value)}`);
  const text = `UPDATE ${table} SET ${equations(columns).join(', ')} WHERE ${equations(where).join(' AND ') || 'TRUE'}`;
  await sql.query(text, ...values);
}

/** The ids after the first, up to and with the second. */
export type IdRange = [after: number, upTo: number];

/** Cuts the ids after `start`, up to and with `last`, into ranges whose samples fit in a few megabytes. */
export function* idRanges(last: number, size = ROWS_PER_STATEMENT, start = 0): Generator<IdRange> {
  for (let after = start; after < last; after += size) yield [after, Math.min(last, after + size)];
}
