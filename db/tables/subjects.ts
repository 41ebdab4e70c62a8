/** Who is enrolled: names, and what is recorded with them. */
import { createHash } from 'node:crypto';
import { decryptName, type Encrypted, encryptName, PLACES, tagsOf } from '../crypto/encrypted.js';
import type { Keyring } from '../crypto/keyring.js';
import { DamagedGalleryError, UnknownSubjectError } from '../errors.js';
import { likenessOf } from '../names.js';
import { insertRows, queryIn, type Sql, type SqlValue, updateRows } from '../store.js';
import { LAST_END_DATE } from '../texts.js';
import type { Vault } from '../vault.js';
import { cardsOf, holderOf } from './cards.js';
import { groupsOf } from './groups.js';

/** Only an active subject matches. */
export const STATUSES = ['active', 'suspended', 'expired', 'not-started'] as const;

export type SubjectStatus = (typeof STATUSES)[number];

export interface SubjectRecord {
  readonly subject: string;
  /** The number that stands for the subject in the audit trail. */
  readonly pseudonym: number;
  readonly details: Readonly<Record<string, string>>;
  /** The first and the last moment at which they match, in ISO 8601. */
  readonly starts: string | null;
  readonly until: string | null;
  readonly suspended: boolean;
  readonly status: SubjectStatus;
}

/** All of a record that can be changed. */
export interface EditableRecord extends Omit<SubjectRecord, 'status'> {
  readonly groups: string[];
  readonly cards: string[];
}

interface SubjectRow extends Encrypted {
  readonly id: number;
  readonly details: Uint8Array | null;
  readonly valid_from: number | null;
  readonly valid_until: number | null;
  readonly suspended: number;
}

const SELECT = 'SELECT id, encrypted, details, valid_from, valid_until, suspended FROM subjects';

/** 64 bits, which no two versions share by chance. */
const VERSION_DIGITS = 16;

function statusOf({ suspended, valid_from, valid_until }: SubjectRow): SubjectStatus {
  if (suspended) return 'suspended';
  if (Date.now() > (valid_until ?? Infinity)) return 'expired';
  return Date.now() < (valid_from ?? -Infinity) ? 'not-started' : 'active';
}

const isoOf = (time: number | null): string | null =>
  time === null ? null : new Date(Math.min(time, LAST_END_DATE)).toISOString();

const millisecondsOf = (iso: string | null): number | null => (iso === null ? null : Date.parse(iso));

function recordOf(keys: Keyring, row: SubjectRow): SubjectRecord {
  const { id, encrypted, details } = row;
  return {
    subject: decryptName(keys, id, encrypted),
    pseudonym: id,
    details: details ? JSON.parse(keys.decrypt(PLACES.details(id), details).toString()) : {},
    starts: isoOf(row.valid_from),
    until: isoOf(row.valid_until),
    suspended: row.suspended === 1,
    status: statusOf(row),
  };
}

/** `clauses` follow the table's name in the statement. */
export async function selectSubjects(
  { keys }: Vault,
  sql: Sql,
  clauses: string,
  ...values: SqlValue[]
): Promise<SubjectRecord[]> {
  return (await sql.query<SubjectRow>(`${SELECT} ${clauses}`, ...values)).map((row) => recordOf(keys, row));
}

/** Those of the names that are enrolled. They must be in normal form. */
export async function findSubjects(
  { keys }: Vault,
  sql: Sql,
  names: readonly string[],
): Promise<Map<string, SubjectRecord>> {
  const tags = names.map((name) => keys.tag('name', name));
  const rows = await queryIn<SubjectRow>(sql, `${SELECT} WHERE tag IN (…)`, tags);
  const records = rows.map((row) => recordOf(keys, row));
  const altered = records.find(({ subject }) => !names.includes(subject));
  if (altered) throw new DamagedGalleryError(`The stored name of subject #${altered.pseudonym} was altered.`);
  return new Map(records.map((record) => [record.subject, record]));
}

export async function findSubject(vault: Vault, sql: Sql, name: string): Promise<SubjectRecord | undefined> {
  return (await findSubjects(vault, sql, [name])).get(name);
}

export async function findHolder(vault: Vault, sql: Sql, card: string): Promise<SubjectRecord | undefined> {
  const pseudonym = await holderOf(vault, sql, card);
  return pseudonym === undefined ? undefined : (await selectSubjects(vault, sql, 'WHERE id = $1', pseudonym)).at(0);
}

/** Whom a card or a name stands for. The card comes first, since it may have passed on from someone named after it. */
export async function findClaimed(vault: Vault, sql: Sql, claim: string): Promise<SubjectRecord | undefined> {
  const holder = await findHolder(vault, sql, claim);
  return holder ?? findSubject(vault, sql, claim);
}

export async function requireSubject(vault: Vault, sql: Sql, name: string): Promise<SubjectRecord> {
  const record = await findSubject(vault, sql, name);
  if (record) return record;
  // Under a key that has been replaced, every name looks unknown.
  await vault.state(undefined, sql);
  throw new UnknownSubjectError(name);
}

/** The enrolled names that a reader would take for this one. Those of earlier schemas have no likeness until a reindex. */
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

/** Things that are each about a subject, or about nobody. */
export type Subjects = readonly { readonly pseudonym: number | null }[];

export const pseudonymsOf = (subjects: Subjects): number[] => [
  ...new Set(subjects.flatMap((one) => one.pseudonym ?? [])),
];

/** Those of the subjects that are still enrolled. */
export function recordsOf(vault: Vault, subjects: Subjects): Promise<Map<number, SubjectRecord>> {
  return vault.decrypting(undefined, async () => {
    const rows = await queryIn<SubjectRow>(vault.store, `${SELECT} WHERE id IN (…)`, pseudonymsOf(subjects));
    return new Map(rows.map((row) => [row.id, recordOf(vault.keys, row)]));
  });
}

export async function editableRecords<Found extends SubjectRecord>(
  vault: Vault,
  sql: Sql,
  records: readonly Found[],
): Promise<(Found & EditableRecord)[]> {
  const groups = await groupsOf(sql, pseudonymsOf(records));
  const cards = await cardsOf(vault, sql, pseudonymsOf(records));
  return records.map((record) => ({
    ...record,
    groups: groups.get(record.pseudonym) ?? [],
    cards: cards.get(record.pseudonym)?.sort() ?? [],
  }));
}

/** The pseudonym is part of it, so a later subject of the same name never has the same version. */
export function versionOf(record: EditableRecord): string {
  const { pseudonym, subject, details, starts, until, suspended, groups, cards } = record;
  const content = [
    pseudonym,
    subject,
    Object.entries(details).sort(),
    starts,
    until,
    suspended,
    groups.toSorted(),
    cards,
  ];
  return createHash('sha256').update(JSON.stringify(content)).digest('hex').slice(0, VERSION_DIGITS);
}

type NewSubject = Pick<SubjectRecord, 'pseudonym' | 'subject'>;

export function insertSubjects({ keys }: Vault, tx: Sql, subjects: readonly NewSubject[]): Promise<void> {
  const rows = subjects.map(({ pseudonym, subject }) => ({ id: pseudonym, ...encryptName(keys, pseudonym, subject) }));
  return insertRows(tx, 'subjects', rows);
}

export async function writeRecord({ keys }: Vault, tx: Sql, record: Omit<SubjectRecord, 'status'>): Promise<void> {
  const { pseudonym, subject, details, starts, until, suspended } = record;
  const hasDetails = Object.keys(details).length > 0;
  const columns = {
    ...encryptName(keys, pseudonym, subject),
    details: hasDetails ? keys.encrypt(PLACES.details(pseudonym), Buffer.from(JSON.stringify(details))) : null,
    valid_from: millisecondsOf(starts),
    valid_until: millisecondsOf(until),
    suspended: Number(suspended),
  };
  await updateRows(tx, 'subjects', columns, { id: pseudonym });
}
