/** The table `vectors`: the truth that the HNSW graph is built from. */
import { DamagedGalleryError } from '../errors.js';
import { type IndexedVector, insertRows, type Sql, type Transaction } from '../store.js';

export function addVectors(sql: Sql, vectors: readonly IndexedVector[]): Promise<void> {
  return insertRows(
    sql,
    'vectors',
    vectors.map(({ sampleId, vector }) => ({
      sample_id: sampleId,
      vector: new Uint8Array(vector.buffer, vector.byteOffset, vector.byteLength),
    })),
  );
}

export async function replaceVectors(
  sql: Sql,
  ...[dimensions, batches]: Parameters<Transaction['replaceVectors']>
): Promise<void> {
  await sql.query('DELETE FROM vectors');
  await sql.query('DELETE FROM removed_samples');
  // The first model replaces nothing, so it leaves nothing to scrub.
  await sql.query('UPDATE index_state SET scrubbed_generation = generation + 1 WHERE dimensions = 0');
  await sql.query('UPDATE index_state SET generation = generation + 1, dimensions = $1', dimensions);
  for await (const batch of batches) await addVectors(sql, batch);
}

export async function readVectors(sql: Sql, after: number, upTo: number): Promise<IndexedVector[]> {
  const rows = await sql.query<{ sample_id: number; vector: Buffer; dimensions: number }>(
    'SELECT sample_id, vector, dimensions FROM vectors, index_state WHERE sample_id > $1 AND sample_id <= $2 ORDER BY 1',
    after,
    upTo,
  );
  return rows.map(({ sample_id, vector, dimensions }) => {
    if (vector.length !== dimensions * Float32Array.BYTES_PER_ELEMENT) {
      throw new DamagedGalleryError(`The vector of sample ${sample_id} is damaged. Run "veingraph reindex".`);
    }
    return { sampleId: sample_id, vector: new Float32Array(new Uint8Array(vector).buffer) };
  });
}
