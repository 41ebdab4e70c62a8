/** The table `vectors`: the truth that the HNSW graph is built from, and kept up with. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import { DamagedGalleryError } from '../errors.js';
import { idRanges, type IndexedVector, insertRows, type Sql, type Transaction } from '../store.js';
import type { Hnsw, Position } from './hnsw.js';

interface VectorRow {
  readonly reference_id: number;
  readonly vector: Uint8Array;
  readonly dimensions: number;
}

const SELECT = 'SELECT reference_id, vector, dimensions FROM vectors, index_state';

function indexedVector({ reference_id, vector, dimensions }: VectorRow): IndexedVector {
  if (vector.length !== dimensions * Float32Array.BYTES_PER_ELEMENT) {
    throw new DamagedGalleryError(`The vector of reference ${reference_id} is damaged. Run "veingraph reindex".`);
  }
  return { referenceId: reference_id, vector: new Float32Array(new Uint8Array(vector).buffer) };
}

export function addVectors(sql: Sql, vectors: readonly IndexedVector[]): Promise<void> {
  const rows = vectors.map(({ referenceId, vector }) => ({
    reference_id: referenceId,
    vector: new Uint8Array(vector.buffer, vector.byteOffset, vector.byteLength),
  }));
  return insertRows(sql, 'vectors', rows);
}

export async function replaceVectors(
  sql: Sql,
  ...[dimensions, batches]: Parameters<Transaction['replaceVectors']>
): Promise<void> {
  await sql.query('DELETE FROM vectors');
  await sql.query('DELETE FROM removed_vectors');
  // The first model replaces nothing, so it leaves nothing to scrub.
  await sql.query('UPDATE index_state SET scrubbed_generation = generation + 1 WHERE dimensions = 0');
  await sql.query('UPDATE index_state SET generation = generation + 1, dimensions = $1', dimensions);
  for await (const batch of batches) await addVectors(sql, batch);
}

export async function readVectors(sql: Sql, after: number, upTo: number): Promise<IndexedVector[]> {
  const select = `${SELECT} WHERE reference_id > $1 AND reference_id <= $2 ORDER BY 1`;
  return (await sql.query<VectorRow>(select, after, upTo)).map(indexedVector);
}

/** The vectors removed after the removal with the id `after`, in order. */
export function readRemovals(
  sql: Sql,
  generation: number,
  after: number,
): Promise<{ id: number; reference_id: number }[]> {
  const select =
    'SELECT id, reference_id FROM removed_vectors, index_state WHERE id > $1 AND generation = $2 ORDER BY id';
  return sql.query(select, after, generation);
}

/** Where the database stands. */
export interface Head extends Position {
  readonly dimensions: number;
  readonly vectors: number;
  /** How far the index file goes, or null if there is no file for these vectors. */
  readonly savedReference: number | null;
  readonly savedRemoval: number;
}

/** Vectors added between two turns of the event loop. */
const VECTORS_PER_STEP = 10;

export async function readHead(sql: Sql): Promise<Head> {
  const [head] = await sql.query<Head>(
    `SELECT generation, dimensions, vectors, file_last_removal AS savedRemoval,
       CASE WHEN file_generation = generation THEN file_last_reference END AS savedReference,
       (SELECT coalesce(max(reference_id), 0) FROM vectors) AS lastReference,
       (SELECT coalesce(max(id), 0) FROM removed_vectors) AS lastRemoval
     FROM index_state`,
  );
  return head;
}

/** Brings a graph up to what the database holds. False if all vectors were replaced meanwhile, which makes the graph useless. */
export async function catchUp(graph: Hnsw, sql: Sql, known?: Head): Promise<boolean> {
  const head = known ?? (await readHead(sql));
  const { generation, lastReference, lastRemoval } = graph.position;
  if (head.generation !== generation) return false;
  if (head.lastReference <= lastReference && head.lastRemoval <= lastRemoval) return true;

  for (const [after, upTo] of idRanges(head.lastReference, VECTORS_PER_STEP, lastReference)) {
    const vectors = await readVectors(sql, after, upTo);
    if ((await readHead(sql)).generation !== generation) return false;
    for (const { referenceId, vector } of vectors) graph.add(referenceId, vector);
    graph.position = { ...graph.position, lastReference: upTo };
    await nextTurn();
  }
  for (const { id, reference_id } of await readRemovals(sql, generation, lastRemoval)) {
    if (graph.erase(reference_id)) await nextTurn();
    graph.position = { ...graph.position, lastRemoval: id };
  }
  return true;
}
