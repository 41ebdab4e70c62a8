import { fromSql, toSql } from 'pgvector';
import { readOnlyError } from '../opening.js';
import { HNSW, type IndexedVector, insertRows, type Sql, type Store, type Transaction } from '../store.js';
import { removeAbandonedCopies } from '../temporary-copies.js';
import { ADVISORY_LOCKS, type Pool, type Session } from './connection.js';
import { pgvectorVersion, TAKE_LOCK } from './schema.js';

/**
 * Before this version, vacuuming an HNSW index during an insert could corrupt it, and so lose hands from searches.
 * There the index is left out of vacuums, and keeps its dead entries until it is built anew.
 */
const SAFE_TO_VACUUM = '0.8.4';

/**
 * Whatever the server's defaults: each statement sees what was committed before it, a commit is on disk before it is
 * acknowledged, and a veingraph that froze or lost its network gives up the lock before the others stop waiting.
 */
const BEGIN_WRITE = `BEGIN ISOLATION LEVEL READ COMMITTED;
  SET LOCAL idle_in_transaction_session_timeout = '15s';
  SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`;

/** The lock keeps the table from being replaced, which no snapshot would hide. */
const BEGIN_SNAPSHOT = 'BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; LOCK vectors IN ACCESS SHARE MODE';

/** How many rows an index scan may visit for each that is wanted, and its memory in multiples of `work_mem`. */
const SCAN_BUDGET = { rowsPerCandidate: 64, memory: 8 };

/**
 * A plain scan returns at most `ef_search` rows, and counts dead ones among them. An iterative scan goes on until it
 * has enough that are alive. In strict order it would drop a near row that it finds late.
 */
const beginSearch = (count: number): string => `BEGIN READ ONLY; SET LOCAL hnsw.iterative_scan = relaxed_order;
  SET LOCAL hnsw.ef_search = ${HNSW.efSearch};
  SET LOCAL hnsw.max_scan_tuples = ${SCAN_BUDGET.rowsPerCandidate * Math.max(HNSW.efSearch, count)};
  SET LOCAL hnsw.scan_mem_multiplier = ${SCAN_BUDGET.memory}`;

const literal = (vector: Float32Array): string => toSql(Array.from(vector));

function addVectors(sql: Sql, vectors: readonly IndexedVector[]): Promise<void> {
  const rows = vectors.map(({ referenceId, vector }) => ({ reference_id: referenceId, embedding: literal(vector) }));
  return insertRows(sql, 'vectors', rows);
}

function transaction(session: Session): Transaction {
  return {
    query: session.query,
    lock: () => session.run(TAKE_LOCK),
    enterAudit: () => session.run(`SELECT pg_advisory_xact_lock_shared(${ADVISORY_LOCKS.audit})`),
    noteErasure: () => Promise.resolve(),
    continueIds: (table) =>
      session.run(`SELECT setval(pg_get_serial_sequence('${table}', 'id'), max(id)) FROM ${table}`),
    addVectors: (vectors) => addVectors(session, vectors),
    async replaceVectors(dimensions, batches) {
      await session.run(`DROP TABLE vectors; CREATE TABLE vectors (
        reference_id bigint PRIMARY KEY REFERENCES hand_references ON DELETE CASCADE, embedding vector(${dimensions}) NOT NULL);
        ALTER TABLE vectors ALTER embedding SET STATISTICS 0, ALTER embedding SET STORAGE PLAIN`);
      if ((await pgvectorVersion(session, SAFE_TO_VACUUM)).older) {
        await session.run('ALTER TABLE vectors SET (vacuum_index_cleanup = false)');
      }
      for await (const batch of batches) await addVectors(session, batch);
      // Building the index after the rows is several times faster than inserting into it.
      await session.runLong(`CREATE INDEX vectors_hnsw ON vectors USING hnsw (embedding vector_ip_ops)
        WITH (m = ${HNSW.links}, ef_construction = ${HNSW.efConstruction})`);
    },
  };
}

function nearest(pool: Pool, vector: Float32Array, count: number): Promise<number[]> {
  const distances = 'SELECT reference_id AS id, embedding <#> $1 AS distance FROM vectors';
  // The index serves only the bare distance, so adding nothing to it makes the order exact.
  const nearestOf = (rows: string): string => `SELECT id FROM (${rows}) AS near ORDER BY distance + 0 LIMIT $2`;
  return pool.use(async (session) => {
    const search = async (rows: string): Promise<number[]> =>
      (await session.query<{ id: number }>(nearestOf(rows), literal(vector), count)).map(({ id }) => id);
    const found = await search(`${distances} ORDER BY distance LIMIT $2`);
    // An index scan that comes back short has given up among dead rows, or is damaged.
    return found.length < count ? search(distances) : found;
  }, beginSearch(count));
}

/** Ids are drawn before their commits, in any order, so this waits for those under way. */
function settledAuditId(pool: Pool): Promise<number> {
  return pool.use(async (session) => {
    await session.run(`SELECT pg_advisory_xact_lock(${ADVISORY_LOCKS.audit})`);
    return (await session.query<{ id: number }>('SELECT coalesce(max(id), 0) AS id FROM audit'))[0].id;
  }, `BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY; SET LOCAL idle_in_transaction_session_timeout = '2s'`);
}

async function readVectors(sql: Sql, after: number, upTo: number): Promise<IndexedVector[]> {
  const rows = await sql.query<{ reference_id: number; embedding: string }>(
    'SELECT reference_id, embedding FROM vectors WHERE reference_id > $1 AND reference_id <= $2 ORDER BY reference_id',
    after,
    upTo,
  );
  return rows.map(({ reference_id, embedding }) => ({
    referenceId: reference_id,
    vector: Float32Array.from(fromSql(embedding)),
  }));
}

export function postgresStore(pool: Pool, readOnly: boolean): Store {
  return {
    label: pool.label,
    query: (text, ...values) => pool.use((session) => session.query(text, ...values)),
    async write(job) {
      if (readOnly) throw readOnlyError(pool.label);
      return pool.use((session) => job(transaction(session)), BEGIN_WRITE);
    },
    snapshot: (job) => pool.use(job, BEGIN_SNAPSHOT),
    nearest: (vector, count) => nearest(pool, vector, count),
    settledAuditId: () => settledAuditId(pool),
    vectors: readVectors,
    // The server keeps its index up to date by itself.
    prepareIndex: () => Promise.resolve(),
    // Dead rows are the server's to vacuum; docs/deployment.md says what remains until then.
    scrub: () => removeAbandonedCopies(undefined),
    async check() {
      const lacking = await this.query(
        `SELECT FROM gallery WHERE dimensions IS NOT NULL
         AND NOT EXISTS (SELECT FROM pg_index WHERE indexrelid = to_regclass('vectors_hnsw') AND indisvalid)`,
      );
      return lacking.map(() => 'The HNSW index is missing or invalid. Run "veingraph reindex".');
    },
    close: () => pool.close(),
  };
}
