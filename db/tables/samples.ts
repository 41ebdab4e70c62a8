/** Samples, the stored crops from which all else can be made again, and the template of each. */
import { groupBy } from '../../src/util/group-by.js';
import type { Capture, Extraction, Template } from '../../src/engine/types.js';
import {
  decryptSample,
  decryptTemplate,
  type Encrypted,
  encryptSample,
  encryptTemplate,
  type SampleKey,
  type StoredSample,
} from '../crypto/encrypted.js';
import { DamagedGalleryError, UnknownSampleError } from '../errors.js';
import type { Hand } from '../names.js';
import { bySubject, insertRows, queryIn, type Sql, type Transaction } from '../store.js';
import type { Vault } from '../vault.js';

/** A sample, and whose it is. */
export interface Owner extends SampleKey {
  readonly hand: Hand | null;
}

export interface EnrolledSample extends Owner, Extraction {}

export interface SampleSummary {
  readonly id: number;
  readonly hand: Hand | null;
  readonly quality: number;
  /** In ISO 8601. */
  readonly enrolledAt: string;
}

export type HandSummary = { readonly hand: Hand | null; readonly samples: number };

/** `encrypted` is the sample's template under one model, if it has one. */
export interface TemplateRow extends Owner {
  readonly encrypted: Uint8Array | null;
}

/** The same for the samples of one hand, and only for them. */
export function handKey({ pseudonym, hand }: Pick<Owner, 'pseudonym' | 'hand'>): string {
  return `${pseudonym}/${hand}`;
}

export function byHand<T extends Pick<Owner, 'pseudonym' | 'hand'>>(items: readonly T[]): Map<string, T[]> {
  return groupBy(items, handKey);
}

export async function samplesOf(sql: Sql, pseudonym: number): Promise<SampleSummary[]> {
  const rows = await sql.query<{ id: number; hand: Hand | null; quality: number; enrolled_at: number }>(
    'SELECT id, hand, quality, enrolled_at FROM samples WHERE pseudonym = $1 ORDER BY id',
    pseudonym,
  );
  return rows.map(({ enrolled_at, ...sample }) => ({ ...sample, enrolledAt: new Date(enrolled_at).toISOString() }));
}

export function ownersOf(sql: Sql, pseudonyms: readonly number[]): Promise<Owner[]> {
  const select = 'SELECT id AS "sampleId", pseudonym, hand FROM samples WHERE pseudonym IN (…) ORDER BY id';
  return queryIn(sql, select, pseudonyms);
}

/** The hands of each of the subjects, with how many samples each has: left, right, then the unstated one. */
export async function handsOf(sql: Sql, pseudonyms: readonly number[]): Promise<Map<number, HandSummary[]>> {
  const select = `SELECT pseudonym, hand, count(*) AS samples FROM samples WHERE pseudonym IN (…)
    GROUP BY pseudonym, hand ORDER BY hand NULLS LAST`;
  const rows = await queryIn<HandSummary & { pseudonym: number }>(sql, select, pseudonyms);
  return bySubject(rows, ({ hand, samples }) => ({ hand, samples }));
}

export function templateRows(sql: Sql, modelId: string, pseudonyms: readonly number[]): Promise<TemplateRow[]> {
  return queryIn(
    sql,
    `SELECT s.id AS "sampleId", s.pseudonym, s.hand, t.encrypted FROM samples s
     LEFT JOIN templates t ON t.sample_id = s.id AND t.model_id = $1 WHERE s.pseudonym IN (…) ORDER BY s.id`,
    pseudonyms,
    modelId,
  );
}

export function enrolledSample({ keys }: Vault, modelId: string, { encrypted, ...owner }: TemplateRow): EnrolledSample {
  if (!encrypted) throw new DamagedGalleryError(`Sample ${owner.sampleId} has no template. Run "veingraph reindex".`);
  return { ...owner, ...decryptTemplate(keys, { ...owner, encrypted }, modelId) };
}

export async function readSample({ keys, store }: Vault, { sampleId, pseudonym }: SampleKey): Promise<StoredSample> {
  if (!Number.isSafeInteger(sampleId)) throw new UnknownSampleError(sampleId);
  const select = 'SELECT encrypted FROM samples WHERE id = $1 AND pseudonym = $2';
  const [row] = await store.query<Encrypted>(select, sampleId, pseudonym);
  if (!row) throw new UnknownSampleError(sampleId);
  return decryptSample(keys, { sampleId, pseudonym, ...row });
}

/** A sample's templates under all models. One in the layout of another version of veingraph is left out. */
export async function templatesOf({ keys, store }: Vault, key: SampleKey): Promise<Template[]> {
  const select = 'SELECT model_id, encrypted FROM templates WHERE sample_id = $1';
  return (await store.query<Encrypted & { model_id: string }>(select, key.sampleId)).flatMap((row) => {
    try {
      return decryptTemplate(keys, { ...key, ...row }, row.model_id).template;
    } catch (error) {
      if (error instanceof DamagedGalleryError) throw error;
      return [];
    }
  });
}

export async function insertSamples({ keys }: Vault, tx: Sql, samples: readonly (Owner & Capture)[]): Promise<void> {
  const rows = samples.map((sample) => ({
    id: sample.sampleId,
    pseudonym: sample.pseudonym,
    hand: sample.hand,
    quality: sample.template.quality,
    enrolled_at: Date.now(),
    encrypted: encryptSample(keys, sample, sample),
  }));
  await insertRows(tx, 'samples', rows);
  const templates = samples.map((sample) => ({
    sample_id: sample.sampleId,
    model_id: sample.template.modelId,
    encrypted: encryptTemplate(keys, sample, sample),
  }));
  await insertRows(tx, 'templates', templates);
}

/** Stores a template beside the sample's others, or in the place of a damaged one, unless the sample is gone. */
export async function putTemplate({ keys }: Vault, tx: Sql, sample: EnrolledSample): Promise<void> {
  await tx.query(
    `INSERT INTO templates (sample_id, model_id, encrypted) SELECT id, $2, $3 FROM samples WHERE id = $1
     ON CONFLICT (sample_id, model_id) DO UPDATE SET encrypted = excluded.encrypted`,
    sample.sampleId,
    sample.template.modelId,
    encryptTemplate(keys, sample, sample),
  );
}

/** Gives a side to the subject's hand that had none. */
export async function stateSide(tx: Sql, pseudonym: number, hand: Hand | null): Promise<void> {
  await tx.query('UPDATE samples SET hand = $1 WHERE pseudonym = $2 AND hand IS NULL', hand, pseudonym);
}

/**
 * Deletes a sample, or without one the subject, and all that was derived from it. The numbers alone are kept, so that
 * a restore can erase the same again.
 */
export async function erase(tx: Transaction, pseudonym: number, sampleId?: number): Promise<void> {
  const remember = 'INSERT INTO erasures (pseudonym, sample_id) VALUES ($1, $2) ON CONFLICT DO NOTHING';
  await tx.query(remember, pseudonym, sampleId ?? WHOLE_SUBJECT);
  if (sampleId !== undefined) return void (await tx.query('DELETE FROM samples WHERE id = $1', sampleId));
  // Someone who enrolled again after a restore has an earlier number in some backups.
  const earlier = await tx.query<{ pseudonym: number }>(
    'DELETE FROM absent_subjects WHERE name_tag = (SELECT tag FROM subjects WHERE id = $1) RETURNING pseudonym',
    pseudonym,
  );
  for (const row of earlier) await tx.query(remember, row.pseudonym, WHOLE_SUBJECT);
  await tx.query('DELETE FROM subjects WHERE id = $1', pseudonym);
  await tx.noteErasure();
}

/** In the table `erasures`, in the place of a sample's id. */
export const WHOLE_SUBJECT = 0;
