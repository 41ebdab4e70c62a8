/** Brings an HNSW graph up to what the database holds. */
import { setImmediate as breathe } from 'node:timers/promises';
import { idRanges, type Sql } from '../store.js';
import type { Graph, Position } from './hnsw.js';
import { readVectors } from './vectors.js';

/** Where the database stands. */
export interface Head extends Position {
  readonly dimensions: number;
  readonly samples: number;
  /** The last sample in the index file, or null if there is no file for these vectors. */
  readonly saved: number | null;
}

/** Vectors added between two turns of the event loop. */
const VECTORS_A_STEP = 20;

export async function readHead(sql: Sql): Promise<Head> {
  const [head] = await sql.query<Head>(
    `SELECT generation, dimensions, CASE WHEN file_generation = generation THEN file_last_sample END AS saved,
       (SELECT samples FROM gallery) AS samples, (SELECT coalesce(max(sample_id), 0) FROM vectors) AS lastSample,
       (SELECT coalesce(max(id), 0) FROM removed_samples) AS lastRemoval
     FROM index_state`,
  );
  return head;
}

/** False if all vectors were replaced meanwhile, which makes the graph useless. */
export async function catchUp(graph: Graph, sql: Sql, known?: Head): Promise<boolean> {
  const head = known ?? (await readHead(sql));
  const { generation, lastSample, lastRemoval } = graph.position;
  if (head.generation !== generation) return false;
  if (head.lastSample <= lastSample && head.lastRemoval <= lastRemoval) return true;

  for (const [after, upTo] of idRanges(head.lastSample, VECTORS_A_STEP, lastSample)) {
    const vectors = await readVectors(sql, after, upTo);
    if ((await readHead(sql)).generation !== generation) return false;
    for (const { sampleId, vector } of vectors) graph.add(sampleId, vector);
    graph.position = { ...graph.position, lastSample: upTo };
    await breathe();
  }
  const removed = await sql.query<{ id: number; sample_id: number }>(
    'SELECT id, sample_id FROM removed_samples, index_state WHERE id > $1 AND generation = $2 ORDER BY id',
    lastRemoval,
    generation,
  );
  for (const { id, sample_id } of removed) {
    graph.erase(sample_id);
    graph.position = { ...graph.position, lastRemoval: id };
  }
  return true;
}
