import { setImmediate as breathe } from 'node:timers/promises';
import { DamagedGalleryError, UnknownSubjectError } from '../errors.js';
import type { Hand } from '../names.js';
import { openName, type Sealed } from '../crypto/encrypted.js';
import { placeholders, type Sql } from '../store.js';
import type { Vault } from '../vault.js';

export interface SubjectSummary {
  readonly subject: string;
  /** The number that stands for the subject in the audit trail. */
  readonly pseudonym: number;
  readonly hands: { readonly hand: Hand | null; readonly samples: number }[];
}

export interface SubjectQuery {
  /** Only names that contain this text, in any letter case. */
  readonly search?: string;
  /** `next` of the page before. */
  readonly after?: number;
  readonly limit?: number;
}

export interface SubjectPage {
  /** In the order of their first enrolment. */
  readonly subjects: SubjectSummary[];
  readonly next: number | null;
}

export interface SampleSummary {
  readonly id: number;
  readonly hand: Hand | null;
  readonly quality: number;
  /** In ISO 8601. */
  readonly enrolledAt: string;
}

export interface SubjectDetails extends SubjectSummary {
  readonly samples: SampleSummary[];
}

/** Names are sealed, so a search opens them all: this many at a time, which takes some milliseconds. */
const NAMES_A_STEP = 500;

/** The id of the subject with this name, which must be in normal form. */
export async function findSubject({ keys }: Vault, sql: Sql, name: string): Promise<number | undefined> {
  const [row] = await sql.query<{ id: number } & Sealed>(
    'SELECT id, sealed FROM subjects WHERE tag = $1',
    keys.tag('name', name),
  );
  if (row && openName(keys, row.id, row.sealed) !== name) {
    throw new DamagedGalleryError(`The stored name of subject #${row.id} was altered.`);
  }
  return row?.id;
}

export async function requireSubject(vault: Vault, sql: Sql, name: string): Promise<number> {
  const id = await findSubject(vault, sql, name);
  if (id !== undefined) return id;
  // Under a key that has been replaced, every name looks unknown.
  await vault.state(undefined, sql);
  throw new UnknownSubjectError(name);
}

/** The names of those of the subjects that are still enrolled. */
export async function namesOf({ keys, store }: Vault, ids: readonly number[]): Promise<Map<number, string>> {
  const names = new Map<number, string>();
  for (let start = 0; start < ids.length; start += NAMES_A_STEP) {
    const some = ids.slice(start, start + NAMES_A_STEP);
    const rows = await store.query<{ id: number } & Sealed>(
      `SELECT id, sealed FROM subjects WHERE id IN (${placeholders(some.length)})`,
      ...some,
    );
    for (const { id, sealed } of rows) names.set(id, openName(keys, id, sealed));
  }
  return names;
}

export async function samplesOf(sql: Sql, subjectId: number): Promise<SampleSummary[]> {
  const rows = await sql.query<{ id: number; hand: Hand | null; quality: number; enrolled_at: number }>(
    'SELECT id, hand, quality, enrolled_at FROM samples WHERE subject_id = $1 ORDER BY id',
    subjectId,
  );
  return rows.map(({ enrolled_at, ...sample }) => ({ ...sample, enrolledAt: new Date(enrolled_at).toISOString() }));
}

/** The hands of each of the subjects, with how many samples each has: left, right, then the unstated one. */
export async function handsOf(sql: Sql, ids: readonly number[]): Promise<Map<number, SubjectSummary['hands']>> {
  const hands = new Map<number, SubjectSummary['hands']>(ids.map((id) => [id, []]));
  if (ids.length === 0) return hands;
  const rows = await sql.query<{ subject_id: number; hand: Hand | null; samples: number }>(
    `SELECT subject_id, hand, count(*) AS samples FROM samples WHERE subject_id IN (${placeholders(ids.length)})
     GROUP BY subject_id, hand ORDER BY hand NULLS LAST`,
    ...ids,
  );
  for (const { subject_id, ...hand } of rows) hands.get(subject_id)?.push(hand);
  return hands;
}

export async function subjectDetails(vault: Vault, subject: string): Promise<SubjectDetails> {
  const pseudonym = await requireSubject(vault, vault.store, subject);
  const hands = (await handsOf(vault.store, [pseudonym])).get(pseudonym) ?? [];
  return { subject, pseudonym, hands, samples: await samplesOf(vault.store, pseudonym) };
}

export async function listSubjects(vault: Vault, query: SubjectQuery): Promise<SubjectPage> {
  const { search = '', limit = Infinity } = query;
  const folded = (text: string): string => text.toLowerCase().normalize('NFC');
  const wanted = folded(search.trim());
  const step = wanted ? NAMES_A_STEP : Math.min(NAMES_A_STEP, limit + 1);
  const found: SubjectSummary[] = [];
  await vault.state();
  for (let after = query.after ?? 0; found.length <= limit; await breathe()) {
    const rows = await vault.store.query<{ id: number } & Sealed>(
      'SELECT id, sealed FROM subjects WHERE id > $1 ORDER BY id LIMIT $2',
      after,
      step,
    );
    const named = rows
      .map(({ id, sealed }) => ({ subject: openName(vault.keys, id, sealed), pseudonym: id }))
      .filter(({ subject }) => folded(subject).includes(wanted));
    const hands = await handsOf(
      vault.store,
      named.map(({ pseudonym }) => pseudonym),
    );
    found.push(...named.map((entry) => ({ ...entry, hands: hands.get(entry.pseudonym) ?? [] })));
    if (rows.length < step) break;
    after = rows[step - 1].id;
  }
  return { subjects: found.slice(0, limit), next: found.length > limit ? found[limit - 1].pseudonym : null };
}
