import type { Extraction, ModelInfo } from '../../src/engine/types.js';
import { DamagedGalleryError, UnknownSampleError } from '../errors.js';
import type { Hand } from '../names.js';
import { openSample, openTemplate, type SampleKey, type Sealed, type StoredSample } from '../crypto/encrypted.js';
import { placeholders, type SqlValue } from '../store.js';
import type { Vault } from '../vault.js';

/** Whose a sample is. */
export interface Owner {
  readonly sampleId: number;
  readonly subjectId: number;
  readonly hand: Hand | null;
}

/** An enrolled sample, ready to be compared. */
export interface Reference extends Owner, Extraction {}

type SampleRow = SampleKey & { hand: Hand | null };

const ownerOf = (row: SampleRow): Owner => ({ sampleId: row.id, subjectId: row.subject_id, hand: row.hand });

/** The same for the samples of one hand, and only for them. */
export function handKey({ subjectId, hand }: Pick<Owner, 'subjectId' | 'hand'>): string {
  return `${subjectId}/${hand}`;
}

/** `where` numbers its values from `$2`. */
async function select(vault: Vault, model: ModelInfo, where: string, ...values: SqlValue[]): Promise<Reference[]> {
  const rows = await vault.store.query<SampleRow & { sealed: Uint8Array | null }>(
    `SELECT s.id, s.subject_id, s.hand, t.sealed FROM samples s
     LEFT JOIN templates t ON t.sample_id = s.id AND t.model_id = $1 WHERE ${where} ORDER BY s.id`,
    model.id,
    ...values,
  );
  try {
    return rows.map(({ sealed, ...row }) => {
      if (!sealed) throw new DamagedGalleryError(`Sample ${row.id} has no template. Run "veingraph reindex".`);
      return { ...ownerOf(row), ...openTemplate(vault.keys, { ...row, sealed }, model.id) };
    });
  } catch (error) {
    // Another process's rekey or reindex looks just like damage.
    await vault.state(model);
    throw error;
  }
}

export async function referencesById(vault: Vault, model: ModelInfo, ids: readonly number[]): Promise<Reference[]> {
  return ids.length === 0 ? [] : select(vault, model, `s.id IN (${placeholders(ids.length, 2)})`, ...ids);
}

export function referencesOfSubject(vault: Vault, model: ModelInfo, subjectId: number): Promise<Reference[]> {
  return select(vault, model, 's.subject_id = $2', subjectId);
}

export function referencesBetween(vault: Vault, model: ModelInfo, after: number, upTo: number): Promise<Reference[]> {
  return select(vault, model, 's.id > $2 AND s.id <= $3', after, upTo);
}

/** The owners of those of the samples that are still enrolled, in the order given. */
export async function ownersOf({ store }: Vault, ids: readonly number[]): Promise<Owner[]> {
  if (ids.length === 0) return [];
  const rows = await store.query<SampleRow>(
    `SELECT id, subject_id, hand FROM samples WHERE id IN (${placeholders(ids.length)})`,
    ...ids,
  );
  const owners = new Map(rows.map((row) => [row.id, ownerOf(row)]));
  return ids.flatMap((id) => owners.get(id) ?? []);
}

export async function readSample(vault: Vault, subjectId: number, sampleId: number): Promise<StoredSample> {
  if (!Number.isSafeInteger(sampleId)) throw new UnknownSampleError(sampleId);
  const [row] = await vault.store.query<SampleKey & Sealed>(
    'SELECT id, subject_id, sealed FROM samples WHERE id = $1 AND subject_id = $2',
    sampleId,
    subjectId,
  );
  if (!row) throw new UnknownSampleError(sampleId);
  return openSample(vault.keys, row);
}
