/** The rules for a subject's name and details, alike in an enrolment and in a later change. */
import type { Sql } from '../db/store.js';
import { similarNames, type SubjectRecord } from '../db/tables/subjects.js';
import { MAX_DETAILS } from '../db/texts.js';
import type { Vault } from '../db/vault.js';
import { InputError } from '../src/util/errors.js';
import { EnrolmentConflictError, SimilarNameError } from './errors.js';

type Details = SubjectRecord['details'];

/** Null, or an empty text, deletes a detail. */
export type DetailChanges = Readonly<Record<string, string | null>>;

export function withChanges(details: Details, changes: DetailChanges): Details {
  const kept = Object.entries({ ...details, ...changes }).filter((entry): entry is [string, string] =>
    Boolean(entry[1]),
  );
  if (kept.length > MAX_DETAILS) throw new InputError(`A subject can have at most ${MAX_DETAILS} details.`);
  return Object.fromEntries(kept);
}

/** An enrolment only adds details. One that contradicts those stored is likely to be another person's. */
export function withEnrolled(record: SubjectRecord | undefined, given: DetailChanges, force: boolean): Details {
  const stated = withChanges({}, given);
  const conflict = Object.entries(record?.details ?? {}).find(
    ([key, value]) => Object.hasOwn(stated, key) && stated[key] !== value,
  );
  if (!conflict || force) return withChanges(record?.details ?? {}, stated);
  const [key, value] = conflict;
  throw new EnrolmentConflictError(
    'conflicting-details',
    `"${record?.subject}" is enrolled with ${key} "${value}", not "${stated[key]}". ` +
      'If these are two people, give each a name of their own.',
  );
}

/** `own` is the name that the subject has now. */
export async function refuseSimilarName(vault: Vault, sql: Sql, name: string, own?: string): Promise<void> {
  const existing = (await similarNames(vault, sql, name)).find((other) => other !== name && other !== own);
  if (existing !== undefined) throw new SimilarNameError(name, existing);
}
