/** Who is enrolled: names, and what is recorded with them. */
import { createHash } from 'node:crypto';
import { setImmediate as breathe } from 'node:timers/promises';
import { decryptName, type Encrypted, encryptName, PLACES, tagsOf } from '../crypto/encrypted.js';
import type { Keyring } from '../crypto/keyring.js';
import { DamagedGalleryError, UnknownSubjectError } from '../errors.js';
import { type Hand, likenessOf, searchFor } from '../names.js';
import { insertRows, queryIn, type Sql } from '../store.js';
import { LAST_END_DATE } from '../texts.js';
import type { Vault } from '../vault.js';
import { groupsOf } from './groups.js';
import { handsOf, type SampleSummary, samplesOf } from './samples.js';

/** Only an active subject matches. */
export type SubjectStatus = 'active' | 'suspended' | 'expired';

export interface SubjectRecord {
  readonly subject: string;
  /** The number that stands for the subject in the audit trail. */
  readonly pseudonym: number;
  readonly details: Readonly<Record<string, string>>;
  /** The last moment at which they match, in ISO 8601. */
  readonly until: string | null;
  readonly suspended: boolean;
  readonly status: SubjectStatus;
}

/** All of a record that can be changed. */
export interface EditableRecord extends Omit<SubjectRecord, 'status'> {
  readonly groups: string[];
}

export interface SubjectSummary extends SubjectRecord, EditableRecord {
  /** Changes with the record, and not with the samples. Pass it as `ifVersion` to act only on what was read. */
  readonly version: string;
  readonly hands: { readonly hand: Hand | null; readonly samples: number }[];
}

export interface SubjectDetails extends SubjectSummary {
  readonly samples: SampleSummary[];
}

export interface SubjectQuery {
  /** Only those whose name and details hold these words, whatever their order, accents, case and punctuation. */
  readonly search?: string;
  /** Only the members of this group. */
  readonly group?: string;
  /** `next` of the page before. */
  readonly after?: number;
  readonly limit?: number;
}

export interface SubjectPage {
  /** In the order of their first enrolment. */
  readonly subjects: SubjectSummary[];
  readonly next: number | null;
}

interface SubjectRow extends Encrypted {
  readonly id: number;
  readonly details: Uint8Array | null;
  readonly valid_until: number | null;
  readonly suspended: number;
}

const SELECT = 'SELECT id, encrypted, details, valid_until, suspended FROM subjects';

/** Names are encrypted, so a search decrypts them all: this many at a time, which takes some milliseconds. */
const NAMES_PER_STEP = 500;

/** 64 bits, which no two versions share by chance. */
const VERSION_DIGITS = 16;

function recordOf(keys: Keyring, { id, encrypted, details, valid_until, suspended }: SubjectRow): SubjectRecord {
  return {
    subject: decryptName(keys, id, encrypted),
    pseudonym: id,
    details: details ? JSON.parse(keys.decrypt(PLACES.details(id), details).toString()) : {},
    until: valid_until === null ? null : new Date(Math.min(valid_until, LAST_END_DATE)).toISOString(),
    suspended: suspended === 1,
    status: suspended ? 'suspended' : Date.now() > (valid_until ?? Infinity) ? 'expired' : 'active',
  };
}

/** Those of the names that are enrolled. They must be in normal form. */
export async function findSubjects(
  { keys }: Vault,
  sql: Sql,
  names: readonly string[],
): Promise<Map<string, SubjectRecord>> {
  const tags = names.map((name) => keys.tag('name', name));
  const records = (await queryIn<SubjectRow>(sql, `${SELECT} WHERE tag IN (…)`, tags)).map((row) =>
    recordOf(keys, row),
  );
  const altered = records.find(({ subject }) => !names.includes(subject));
  if (altered) throw new DamagedGalleryError(`The stored name of subject #${altered.pseudonym} was altered.`);
  return new Map(records.map((record) => [record.subject, record]));
}

export async function findSubject(vault: Vault, sql: Sql, name: string): Promise<SubjectRecord | undefined> {
  return (await findSubjects(vault, sql, [name])).get(name);
}

export async function requireSubject(vault: Vault, sql: Sql, name: string): Promise<SubjectRecord> {
  const record = await findSubject(vault, sql, name);
  if (record) return record;
  // Under a key that has been replaced, every name looks unknown.
  await vault.state(undefined, sql);
  throw new UnknownSubjectError(name);
}

/** The enrolled names that a reader would take for this one. Those of schema 1 have no likeness until a reindex. */
export async function similarNames({ keys }: Vault, sql: Sql, name: string): Promise<string[]> {
  const rows = await sql.query<{ id: number } & Encrypted>(
    `SELECT id, encrypted FROM subjects WHERE likeness = $1
     UNION ALL SELECT id, encrypted FROM subjects WHERE likeness IS NULL`,
    tagsOf(keys, name).likeness,
  );
  const wanted = likenessOf(name);
  return rows
    .map(({ id, encrypted }) => decryptName(keys, id, encrypted))
    .filter((other) => likenessOf(other) === wanted);
}

export async function addLikenesses({ keys }: Vault, tx: Sql): Promise<void> {
  const rows = await tx.query<{ id: number } & Encrypted>('SELECT id, encrypted FROM subjects WHERE likeness IS NULL');
  for (const { id, encrypted } of rows) {
    const { likeness } = tagsOf(keys, decryptName(keys, id, encrypted));
    await tx.query('UPDATE subjects SET likeness = $2 WHERE id = $1', id, likeness);
  }
}

/** Those of the subjects that are still enrolled. */
export function recordsOf(vault: Vault, pseudonyms: readonly number[]): Promise<Map<number, SubjectRecord>> {
  return vault.decrypting(undefined, async () => {
    const rows = await queryIn<SubjectRow>(vault.store, `${SELECT} WHERE id IN (…)`, [...new Set(pseudonyms)]);
    return new Map(rows.map((row) => [row.id, recordOf(vault.keys, row)]));
  });
}

export async function withGroups(
  sql: Sql,
  records: readonly SubjectRecord[],
): Promise<(SubjectRecord & EditableRecord)[]> {
  const groups = await groupsOf(
    sql,
    records.map(({ pseudonym }) => pseudonym),
  );
  return records.map((record) => ({ ...record, groups: groups.get(record.pseudonym) ?? [] }));
}

/** As `recordsOf`, with their groups. */
export async function accessRecordsOf(
  vault: Vault,
  pseudonyms: readonly number[],
): Promise<Map<number, SubjectRecord & EditableRecord>> {
  const records = await withGroups(vault.store, [...(await recordsOf(vault, pseudonyms)).values()]);
  return new Map(records.map((record) => [record.pseudonym, record]));
}

/** The pseudonym is part of it, so a later subject of the same name never has the same version. */
export function versionOf({ pseudonym, subject, details, until, suspended, groups }: EditableRecord): string {
  const content = [pseudonym, subject, Object.entries(details).sort(), until, suspended, groups.toSorted()];
  return createHash('sha256').update(JSON.stringify(content)).digest('hex').slice(0, VERSION_DIGITS);
}

export type NewSubject = Pick<SubjectRecord, 'pseudonym' | 'subject'>;

export function insertSubjects({ keys }: Vault, tx: Sql, subjects: readonly NewSubject[]): Promise<void> {
  const rows = subjects.map(({ pseudonym, subject }) => ({ id: pseudonym, ...encryptName(keys, pseudonym, subject) }));
  return insertRows(tx, 'subjects', rows);
}

export async function writeRecord({ keys }: Vault, tx: Sql, record: Omit<SubjectRecord, 'status'>): Promise<void> {
  const { pseudonym, subject, details, until, suspended } = record;
  const { tag, likeness, encrypted } = encryptName(keys, pseudonym, subject);
  await tx.query(
    `UPDATE subjects SET tag = $2, likeness = $3, encrypted = $4, details = $5, valid_until = $6, suspended = $7
     WHERE id = $1`,
    pseudonym,
    tag,
    likeness,
    encrypted,
    Object.keys(details).length > 0
      ? keys.encrypt(PLACES.details(pseudonym), Buffer.from(JSON.stringify(details)))
      : null,
    until === null ? null : Date.parse(until),
    Number(suspended),
  );
}

async function summariesOf(sql: Sql, records: readonly SubjectRecord[]): Promise<SubjectSummary[]> {
  const pseudonyms = records.map(({ pseudonym }) => pseudonym);
  const hands = await handsOf(sql, pseudonyms);
  return (await withGroups(sql, records)).map((record) => ({
    ...record,
    version: versionOf(record),
    hands: hands.get(record.pseudonym) ?? [],
  }));
}

export async function subjectDetails(vault: Vault, sql: Sql, name: string): Promise<SubjectDetails> {
  const [summary] = await summariesOf(sql, [await requireSubject(vault, sql, name)]);
  return { ...summary, samples: await samplesOf(sql, summary.pseudonym) };
}

export async function listSubjects(vault: Vault, query: SubjectQuery): Promise<SubjectPage> {
  const { search = '', group, limit = Infinity } = query;
  const fits = search.trim() === '' ? undefined : searchFor(search);
  const isWanted = ({ subject, details }: SubjectRecord): boolean =>
    fits?.([subject, ...Object.values(details)]) ?? true;
  const step = fits ? NAMES_PER_STEP : Math.min(NAMES_PER_STEP, limit + 1);
  const statement =
    group === undefined
      ? `${SELECT} WHERE id > $1 ORDER BY id LIMIT $2`
      : `${SELECT} JOIN memberships ON pseudonym = id WHERE name = $3 AND pseudonym > $1 ORDER BY pseudonym LIMIT $2`;
  const found: SubjectSummary[] = [];
  await vault.state();
  for (let after = query.after ?? 0; found.length <= limit; await breathe()) {
    const rows = await vault.store.query<SubjectRow>(statement, after, step, ...(group === undefined ? [] : [group]));
    found.push(...(await summariesOf(vault.store, rows.map((row) => recordOf(vault.keys, row)).filter(isWanted))));
    if (rows.length < step) break;
    after = rows[step - 1].id;
  }
  return { subjects: found.slice(0, limit), next: found.length > limit ? found[limit - 1].pseudonym : null };
}
