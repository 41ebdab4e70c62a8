import type { Keyring } from '../crypto/keyring.js';
import { openTemplate, type SampleKey, type Sealed } from '../crypto/encrypted.js';
import { idRanges, type IndexedVector, type Sql } from '../store.js';

export interface TemplateRow extends SampleKey {
  readonly sealed: Uint8Array | null;
}

/** Every sample in a range, with its template under one model if it has one. */
export function templateRows(sql: Sql, modelId: string, after: number, upTo: number): Promise<TemplateRow[]> {
  return sql.query(
    `SELECT s.id, s.subject_id, t.sealed FROM samples s LEFT JOIN templates t ON t.sample_id = s.id AND t.model_id = $1
     WHERE s.id > $2 AND s.id <= $3 ORDER BY s.id`,
    modelId,
    after,
    upTo,
  );
}

export function sampleRows(sql: Sql, after: number, upTo: number): Promise<(SampleKey & Sealed)[]> {
  return sql.query('SELECT id, subject_id, sealed FROM samples WHERE id > $1 AND id <= $2 ORDER BY id', after, upTo);
}

/** The vector that belongs in the index for a sample. Throws if its template is missing or damaged. */
export function vectorOf(keys: Keyring, modelId: string, row: TemplateRow): IndexedVector {
  const { template } = openTemplate(keys, { ...row, sealed: row.sealed ?? new Uint8Array() }, modelId);
  return { sampleId: row.id, vector: keys.rotate(modelId, template.embedding) };
}

export async function* vectorsFromTemplates(
  sql: Sql,
  keys: Keyring,
  modelId: string,
  lastSample: number,
  onRange?: (upTo: number) => void,
): AsyncGenerator<IndexedVector[]> {
  for (const [after, upTo] of idRanges(lastSample)) {
    yield (await templateRows(sql, modelId, after, upTo)).map((row) => vectorOf(keys, modelId, row));
    onRange?.(upTo);
  }
}
