/** Brings an HNSW graph up to what the database holds. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import { idRanges, type Sql } from '../store.js';
import type { Hnsw, Position } from './hnsw.js';
import { readRemovals, readVectors } from './vectors.js';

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

/** False if all vectors were replaced meanwhile, which makes the graph useless. */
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
