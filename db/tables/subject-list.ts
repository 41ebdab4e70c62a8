/** Subjects as lists and forms show them. */
import { setImmediate as breathe } from 'node:timers/promises';
import { searchFor } from '../names.js';
import type { Sql } from '../store.js';
import type { Vault } from '../vault.js';
import { handsOf, type HandSummary, type SampleSummary, samplesOf } from './samples.js';
import { type Struggle, strugglesOf } from './struggles.js';
import {
  type EditableRecord,
  editableRecords,
  findHolder,
  pseudonymsOf,
  requireSubject,
  selectSubjects,
  type SubjectRecord,
  versionOf,
} from './subjects.js';

export interface SubjectSummary extends SubjectRecord, EditableRecord {
  /** Changes with the record, and not with the samples. Pass it as `ifVersion` to act only on what was read. */
  readonly version: string;
  /** Empty for someone who is still to be enrolled. */
  readonly hands: HandSummary[];
  /** Only in a list of those who struggle. */
  readonly struggle?: Struggle;
}

export interface SubjectDetails extends SubjectSummary {
  readonly samples: SampleSummary[];
}

export interface SubjectQuery {
  /** Only the holder of this card, and those whose name and details hold these words in any order and spelling. */
  readonly search?: string;
  /** Only the members of this group. */
  readonly group?: string;
  /** Only those who have no hand yet. */
  readonly unenrolled?: boolean;
  /** Only those whose recent matches were often near the threshold, or took a second try. */
  readonly struggling?: boolean;
  /** `next` of the page before. */
  readonly after?: number;
  readonly limit?: number;
}

export interface SubjectPage {
  /** In the order in which they were added. */
  readonly subjects: SubjectSummary[];
  readonly next: number | null;
}

/** Names are encrypted, so a search decrypts them all: this many at a time, which takes some milliseconds. */
const NAMES_PER_STEP = 500;

/** All records that the query's conditions on the tables let through, some at a time. */
export async function* recordsInSteps(
  vault: Vault,
  { group, unenrolled, after = 0 }: SubjectQuery = {},
  step = NAMES_PER_STEP,
): AsyncGenerator<SubjectRecord[]> {
  const groups = group === undefined ? [] : [group];
  const id = group === undefined ? 'id' : 'm.pseudonym';
  const clauses = `${group === undefined ? '' : 'JOIN memberships m ON m.pseudonym = id AND name = $3'} WHERE ${id} > $1
    ${unenrolled ? 'AND NOT EXISTS (SELECT 1 FROM samples s WHERE s.pseudonym = subjects.id)' : ''} ORDER BY ${id} LIMIT $2`;
  for (let last = after; ; await breathe()) {
    const records = await selectSubjects(vault, vault.store, clauses, last, step, ...groups);
    yield records;
    if (records.length < step) return;
    last = records[step - 1].pseudonym;
  }
}

async function summariesOf(vault: Vault, sql: Sql, records: readonly SubjectRecord[]): Promise<SubjectSummary[]> {
  const hands = await handsOf(sql, pseudonymsOf(records));
  return (await editableRecords(vault, sql, records)).map((record) => ({
    ...record,
    version: versionOf(record),
    hands: hands.get(record.pseudonym) ?? [],
  }));
}

export async function subjectDetails(vault: Vault, sql: Sql, name: string): Promise<SubjectDetails> {
  const [summary] = await summariesOf(vault, sql, [await requireSubject(vault, sql, name)]);
  return { ...summary, samples: await samplesOf(sql, summary.pseudonym) };
}

async function thoseWhoStruggle(sql: Sql, records: readonly SubjectRecord[]): Promise<SubjectRecord[]> {
  const struggles = await strugglesOf(sql, pseudonymsOf(records));
  return records
    .map((record) => ({ ...record, struggle: struggles.get(record.pseudonym) }))
    .filter(({ struggle }) => struggle);
}

export async function listSubjects(vault: Vault, query: SubjectQuery): Promise<SubjectPage> {
  const { store } = vault;
  const { struggling, limit = Infinity } = query;
  const search = query.search?.trim().normalize('NFC');
  await vault.state();
  const fits = search ? searchFor(search) : undefined;
  const holder = search ? await findHolder(vault, store, search) : undefined;
  const isWanted = ({ pseudonym, subject, details }: SubjectRecord): boolean =>
    !fits || pseudonym === holder?.pseudonym || fits([subject, ...Object.values(details)]);
  const step = fits || struggling ? NAMES_PER_STEP : Math.min(NAMES_PER_STEP, limit + 1);
  const found: SubjectSummary[] = [];
  for await (const records of recordsInSteps(vault, query, step)) {
    const wanted = records.filter(isWanted);
    found.push(...(await summariesOf(vault, store, struggling ? await thoseWhoStruggle(store, wanted) : wanted)));
    if (found.length > limit) break;
  }
  return { subjects: found.slice(0, limit), next: found.length > limit ? found[limit - 1].pseudonym : null };
}
