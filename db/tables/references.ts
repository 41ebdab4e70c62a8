/**
 * References are what probes are compared with: a hand's samples fused into one template. A hand has several only
 * where its samples do not match one another. A reference never changes; its successor gets a new id.
 */
import { decodeTemplate, encodeTemplate, sketchOf } from '../../src/engine/template-codec.js';
import type { Template } from '../../src/engine/types.js';
import type { Progress } from '../../src/util/progress.js';
import { PLACES } from '../crypto/encrypted.js';
import { indexVector } from '../crypto/index-vector.js';
import type { Keyring } from '../crypto/keyring.js';
import { unlessDamaged } from '../errors.js';
import {
  type IdRange,
  idRanges,
  type IndexedVector,
  insertRows,
  queryIn,
  type Sql,
  type Transaction,
} from '../store.js';
import { type GalleryState, requireState, type Vault } from '../vault.js';
import { byHand, enrolledSample, handKey, type Owner, type TemplateRow } from './samples.js';

/** `sampleId` is its anchor: the sample in whose frame the template lies. */
export interface NewReference extends Owner {
  readonly template: Template;
  /** How many samples it stands for. With one, it is that sample's template, which is not stored twice. */
  readonly samples: number;
}

export interface Reference extends NewReference {
  readonly referenceId: number;
  /** How many references its hand has. */
  readonly ofHand: number;
}

export type ReferenceRow = Omit<Reference, 'template'> & TemplateRow;

const SELECT = `SELECT r.id AS "referenceId", r.samples, r.of_hand AS "ofHand", s.id AS "sampleId", s.pseudonym, s.hand,
    CASE WHEN r.samples > 1 THEN f.encrypted ELSE t.encrypted END AS encrypted
  FROM hand_references r JOIN samples s ON s.id = r.sample_id LEFT JOIN fused_templates f ON f.reference_id = r.id
  LEFT JOIN templates t ON t.sample_id = s.id AND t.model_id = r.model_id WHERE r.model_id = $1`;

export function referenceRowsOf(sql: Sql, modelId: string, pseudonyms: readonly number[]): Promise<ReferenceRow[]> {
  return queryIn(sql, `${SELECT} AND s.pseudonym IN (…) ORDER BY r.id`, pseudonyms, modelId);
}

export function referenceRowsBetween(sql: Sql, modelId: string, range: IdRange): Promise<ReferenceRow[]> {
  return sql.query(`${SELECT} AND r.id > $2 AND r.id <= $3 ORDER BY r.id`, modelId, ...range);
}

/** Those that still exist, in the order given. */
export async function referenceRowsById(sql: Sql, modelId: string, ids: readonly number[]): Promise<ReferenceRow[]> {
  const rows = await queryIn<ReferenceRow>(sql, `${SELECT} AND r.id IN (…)`, ids, modelId);
  const byId = new Map(rows.map((row) => [row.referenceId, row]));
  return ids.flatMap((id) => byId.get(id) ?? []);
}

export function referenceOf(vault: Vault, modelId: string, row: ReferenceRow): Reference {
  const { encrypted, ...reference } = row;
  const template =
    row.samples === 1
      ? enrolledSample(vault, modelId, row).template
      : decodeTemplate(vault.keys.decrypt(PLACES.fused(row, modelId), encrypted ?? new Uint8Array()));
  return { ...reference, template };
}

export async function referenceIdsAfter(sql: Sql, modelId: string, after: number): Promise<number[]> {
  const select = 'SELECT id FROM hand_references WHERE id > $1 AND model_id = $2 ORDER BY id';
  return (await sql.query<{ id: number }>(select, after, modelId)).map(({ id }) => id);
}

/** The sketches of those of the references that still exist. A damaged one is undefined. */
async function storedSketches(
  { keys, store }: Vault,
  modelId: string,
  ids: readonly number[],
): Promise<{ id: number; sketch?: Uint8Array }[]> {
  const select = 'SELECT id, sketch FROM hand_references WHERE model_id = $1 AND id IN (…) ORDER BY id';
  const rows = await queryIn<{ id: number; sketch: Uint8Array }>(store, select, ids, modelId);
  return Promise.all(
    rows.map(async ({ id, sketch }) => ({
      id,
      sketch: await unlessDamaged(() => keys.decrypt(PLACES.sketch(id), sketch)),
    })),
  );
}

/** For a search, which reads hundreds and must not fail on one: a damaged sketch is made anew from its template. */
export async function readSketches(
  vault: Vault,
  modelId: string,
  ids: readonly number[],
): Promise<{ id: number; sketch: Uint8Array }[]> {
  const stored = await storedSketches(vault, modelId, ids);
  const damaged = stored.filter(({ sketch }) => !sketch).map(({ id }) => id);
  const remade = (await referenceRowsById(vault.store, modelId, damaged)).map((row) => ({
    id: row.referenceId,
    sketch: sketchOf(referenceOf(vault, modelId, row).template),
  }));
  return [...stored.flatMap(({ id, sketch }) => (sketch ? { id, sketch } : [])), ...remade];
}

/** The keys of those of the subjects' hands that have all their references under this model, undamaged. */
export async function intactHands(vault: Vault, modelId: string, pseudonyms: readonly number[]): Promise<Set<string>> {
  const decrypts = async (rows: ReferenceRow[]): Promise<boolean> => {
    const ids = rows.map((row) => (row.samples > 1 ? referenceOf(vault, modelId, row) : row).referenceId);
    return (await storedSketches(vault, modelId, ids)).every(({ sketch }) => sketch);
  };
  const intact = new Set<string>();
  for (const [key, rows] of byHand(await referenceRowsOf(vault.store, modelId, pseudonyms))) {
    if (rows.length === rows[0].ofHand && (await unlessDamaged(() => decrypts(rows)))) intact.add(key);
  }
  return intact;
}

/** The references with the embeddings nearest to the probe's, nearest first: one search of the index. */
export async function nearestReferences({ keys, store }: Vault, probe: Template, count: number): Promise<number[]> {
  const { dimensions } = await requireState(store.label, store);
  return dimensions === null ? [] : store.nearest(indexVector(keys, probe, dimensions), count);
}

export function vectorOf(keys: Keyring, { referenceId, template }: Reference, dimensions: number): IndexedVector {
  return { referenceId, vector: indexVector(keys, template, dimensions) };
}

/**
 * Stores all the references of some hands, and indexes those of the gallery's model. They replace those that the
 * `earlier` samples lead, under one model or under all. Returns the last id given out.
 */
export async function replaceReferences(
  { keys }: Vault,
  tx: Transaction,
  state: GalleryState,
  made: readonly NewReference[],
  earlier: readonly Owner[],
  modelId?: string,
): Promise<number> {
  const ids = earlier.map(({ sampleId }) => sampleId);
  const statement = 'DELETE FROM hand_references WHERE sample_id IN (…)';
  if (modelId === undefined) await queryIn(tx, statement, ids);
  else await queryIn(tx, `${statement} AND model_id = $1`, ids, modelId);

  const hands = byHand(made);
  const references = made.map((reference, index) => ({
    ...reference,
    referenceId: state.last_reference + index + 1,
    ofHand: hands.get(handKey(reference))?.length ?? 1,
  }));
  const rows = references.map(({ referenceId, sampleId, samples, ofHand, template }) => ({
    id: referenceId,
    sample_id: sampleId,
    model_id: template.modelId,
    samples,
    of_hand: ofHand,
    sketch: keys.encrypt(PLACES.sketch(referenceId), sketchOf(template)),
  }));
  await insertRows(tx, 'hand_references', rows);
  const fused = references
    .filter(({ samples }) => samples > 1)
    .map(({ template, ...key }) => ({
      reference_id: key.referenceId,
      encrypted: keys.encrypt(PLACES.fused(key, template.modelId), encodeTemplate(template)),
    }));
  await insertRows(tx, 'fused_templates', fused);
  const { dimensions, model_id } = state;
  const indexed = references.filter(({ template }) => template.modelId === model_id);
  if (dimensions !== null) await tx.addVectors(indexed.map((reference) => vectorOf(keys, reference, dimensions)));
  return state.last_reference + references.length;
}

/** Makes all vectors anew for this state, if it has an index. Throws at a reference that is damaged. */
export async function remakeVectors(
  vault: Vault,
  tx: Transaction,
  state: GalleryState,
  progress?: Progress,
): Promise<void> {
  const { model_id, dimensions, last_reference } = state;
  async function* batches(modelId: string, length: number): AsyncGenerator<IndexedVector[]> {
    for (const range of idRanges(last_reference)) {
      const rows = await referenceRowsBetween(tx, modelId, range);
      yield rows.map((row) => vectorOf(vault.keys, referenceOf(vault, modelId, row), length));
      progress?.('Indexing', range[1], last_reference);
    }
  }
  if (model_id && dimensions) await tx.replaceVectors(dimensions, batches(model_id, dimensions));
}

/** The subjects with a hand that has no reference under this model. */
export async function subjectsLackingReferences(sql: Sql, modelId: string): Promise<number[]> {
  const rows = await sql.query<{ pseudonym: number }>(
    `SELECT DISTINCT s.pseudonym FROM samples s LEFT JOIN hand_references r ON r.sample_id = s.id AND r.model_id = $1
     GROUP BY s.pseudonym, s.hand HAVING count(r.id) = 0 ORDER BY 1`,
    modelId,
  );
  return rows.map(({ pseudonym }) => pseudonym);
}

/** Deletes the templates and references of every other model. */
export async function keepOnlyModel(tx: Sql, state: GalleryState, modelId: string): Promise<void> {
  const others = 'sample_id > $1 AND sample_id <= $2 AND model_id <> $3';
  for (const range of idRanges(state.last_sample)) {
    await tx.query(`DELETE FROM hand_references WHERE ${others}`, ...range, modelId);
    await tx.query(`DELETE FROM templates WHERE ${others}`, ...range, modelId);
  }
}
