/** The rules for a subject's name and record, alike in an enrolment and in a later change. */
import { isDeepStrictEqual } from 'node:util';
import type { Sql, Transaction } from '../db/store.js';
import { type AuditEvent, recordEvents } from '../db/tables/audit.js';
import { setCards } from '../db/tables/cards.js';
import { groupResolver, setGroups } from '../db/tables/groups.js';
import {
  type EditableRecord,
  editableRecords,
  findHolder,
  requireSubject,
  similarNames,
  type SubjectRecord,
  versionOf,
  writeRecord,
} from '../db/tables/subjects.js';
import { cardNumbers, MAX_DETAILS } from '../db/texts.js';
import type { Vault } from '../db/vault.js';
import { checked } from '../src/util/arguments.js';
import { InputError } from '../src/util/errors.js';
import { conflictsOf, EnrolmentConflictError, RecordChangedError, SimilarNameError } from './errors.js';

/** What is left out stays as it is. */
export interface SubjectChanges<Time = string | Date> {
  /** Added to the subject's details. Null, or an empty text, deletes one. */
  readonly details?: Readonly<Record<string, string | null>>;
  /** The first moment or day on which they match; null for no start. */
  readonly starts?: Time | null;
  /** The last moment or day on which they match; null for no end. */
  readonly until?: Time | null;
  readonly suspended?: boolean;
  /** In an update, all the groups that they are in from now on. An enrolment adds to those that they have. */
  readonly groups?: readonly string[];
  /** Their card numbers. These are replaced or added to as the groups are. */
  readonly cards?: readonly string[];
}

/** A record's `version` as it was read, or several of which any will do. "*" stands for any at all. */
export type Versions = string | readonly string[];

export type Difference =
  | { readonly field: 'groups' | 'cards'; readonly from: string[]; readonly to: string[] }
  | { readonly field: 'starts' | 'until'; readonly from: string | null; readonly to: string | null }
  | { readonly field: 'suspended'; readonly from: boolean; readonly to: boolean }
  | { readonly field: 'details'; readonly name: string; readonly from: string | null; readonly to: string | null };

/** The record of someone who is about to be added. Their pseudonym is not known yet. */
export function blankRecord(subject: string): EditableRecord {
  return { subject, pseudonym: 0, details: {}, starts: null, until: null, suspended: false, groups: [], cards: [] };
}

function refuseIfChanged(name: string, record: EditableRecord | undefined, versions?: Versions): void {
  if (versions === undefined) return;
  if (record && [versions].flat().some((version) => version === '*' || version === versionOf(record))) return;
  throw new RecordChangedError(name);
}

/** The subject's record, which must be of one of these versions if any are given. */
export async function requireUnchanged(
  vault: Vault,
  sql: Sql,
  name: string,
  versions?: Versions,
): Promise<EditableRecord> {
  const [record] = await editableRecords(vault, sql, [await requireSubject(vault, sql, name)]);
  refuseIfChanged(name, record, versions);
  return record;
}

export function withChanges(record: EditableRecord, changes: SubjectChanges<number>): EditableRecord {
  const { suspended = record.suspended, groups = record.groups, cards = record.cards } = changes;
  const dateOf = (field: 'starts' | 'until'): string | null => {
    const { [field]: time = record[field] } = changes;
    return time === null ? null : new Date(time).toISOString();
  };
  const starts = dateOf('starts');
  const until = dateOf('until');
  // An end date may be brought forward past the start, as for someone who will not come after all.
  if (starts !== record.starts && starts && until && starts > until) {
    throw new InputError('The start date lies after the end date, so they would never match. Correct one of them.');
  }
  const details = Object.entries({ ...record.details, ...changes.details }).filter((entry): entry is [string, string] =>
    Boolean(entry[1]),
  );
  if (details.length > MAX_DETAILS) throw new InputError(`A subject can have at most ${MAX_DETAILS} details.`);
  return {
    ...record,
    details: Object.fromEntries(details),
    starts,
    until,
    suspended,
    groups: [...new Set(groups)].sort(),
    cards: checked('The cards', cardNumbers, cards),
  };
}

export function differences(before: EditableRecord, after: EditableRecord): Difference[] {
  const [old, now] = [before, after].map(({ details }) => new Map(Object.entries(details)));
  const all: Difference[] = [
    ...[...new Set([...old.keys(), ...now.keys()])].map(
      (name) => ({ field: 'details', name, from: old.get(name) ?? null, to: now.get(name) ?? null }) as const,
    ),
    { field: 'starts', from: before.starts, to: after.starts },
    { field: 'until', from: before.until, to: after.until },
    { field: 'suspended', from: before.suspended, to: after.suspended },
    { field: 'groups', from: before.groups.toSorted(), to: after.groups.toSorted() },
    { field: 'cards', from: before.cards, to: after.cards },
  ];
  return all.filter(({ from, to }) => !isDeepStrictEqual(from, to));
}

/** A detail that contradicts a stored one is likely another person's. */
function refuseOtherDetails(before: EditableRecord, after: EditableRecord): void {
  const conflict = differences(before, after).find((change) => change.field === 'details' && change.from !== null);
  if (conflict?.field !== 'details') return;
  throw new EnrolmentConflictError(
    'conflicting-details',
    `"${before.subject}" is enrolled with ${conflict.name} "${conflict.from}", not "${conflict.to}". ` +
      'If these are two people, give each a name of their own.',
  );
}

/** A sheet that is enrolled again may be out of date, so it must not give back what was taken away since. */
function refuseWiderAccess(before: EditableRecord, after: EditableRecord): void {
  const added = after.groups.find((group) => !before.groups.includes(group));
  const obstacle =
    (before.suspended && !after.suspended && 'is suspended') ||
    (before.until !== null && (after.until === null || after.until > before.until) && 'has an earlier end date') ||
    (before.starts !== null && (after.starts ?? '') < before.starts && 'has a later start date') ||
    (after.cards.some((card) => !before.cards.includes(card)) && 'does not have this card') ||
    (added !== undefined && `is not in the group "${added}"`);
  if (!obstacle) return;
  throw new EnrolmentConflictError(
    'widens-access',
    `"${before.subject}" is enrolled already and ${obstacle}. If the sheet is right, change that with "update".`,
  );
}

/** `planned` has the holders of those cards that a dry run has given out or taken back. */
export async function refuseTakenCards(
  vault: Vault,
  sql: Sql,
  { subject, cards }: EditableRecord,
  planned?: ReadonlyMap<string, string | undefined>,
): Promise<void> {
  for (const card of cards) {
    const holder = planned?.has(card) ? planned.get(card) : (await findHolder(vault, sql, card))?.subject;
    if (holder === undefined || holder === subject) continue;
    throw new EnrolmentConflictError(
      'card-taken',
      `The card "${card}" belongs to "${holder}". Take it from them first.`,
    );
  }
}

/** Stores a changed record, and tells the audit trail of the `audited` changes. The caller raises the revision. */
export async function storeRecord(
  vault: Vault,
  tx: Transaction,
  record: EditableRecord,
  audited: readonly Difference[],
  actor?: string,
): Promise<void> {
  await writeRecord(vault, tx, record);
  await setGroups(tx, record.pseudonym, record.groups);
  await setCards(vault, tx, record.pseudonym, record.cards);
  if (audited.length > 0) await recordEvents(tx, [updateEvent(record, audited, actor)]);
}

/** The audit trail is not encrypted, so it says that details or cards changed, and not how. */
function updateEvent({ pseudonym }: EditableRecord, changes: readonly Difference[], actor?: string): AuditEvent {
  const words = changes.map(({ field, to }) => {
    if (field === 'starts') return to === null ? 'no start date' : `starts ${to}`;
    if (field === 'until') return to === null ? 'no end date' : `until ${to}`;
    if (field === 'suspended') return to ? 'suspended' : 'resumed';
    return field === 'groups' ? `groups [${to.join(', ')}]` : field;
  });
  return { action: 'update', outcome: 'done', pseudonym, detail: [...new Set(words)].join(', '), actor };
}

/** `own` is the name that the subject has now. */
export async function refuseSimilarName(vault: Vault, sql: Sql, name: string, own?: string): Promise<void> {
  const existing = (await similarNames(vault, sql, name)).find((other) => other !== name && other !== own);
  if (existing !== undefined) throw new SimilarNameError(name, existing);
}

export interface RecordRequest extends SubjectChanges<number> {
  readonly force?: boolean;
  readonly ifVersion?: Versions;
  /** The groups, cards, dates and suspension come from a list, and so may only narrow an enrolled subject's access. */
  readonly listed?: boolean;
}

/** A subject's record after an enrolment, which only adds details, groups and cards, and what speaks against that. */
export async function recordOnEnrolment(
  vault: Vault,
  subject: string,
  found: SubjectRecord | undefined,
  given: RecordRequest,
): Promise<{ after: EditableRecord; changes: Difference[]; conflicts: EnrolmentConflictError[] }> {
  const { store } = vault;
  const [enrolled] = found ? await editableRecords(vault, store, [found]) : [];
  refuseIfChanged(subject, enrolled, given.ifVersion);
  const before = enrolled ?? blankRecord(subject);
  const groups = given.groups?.length ? (await groupResolver(store))(given.groups) : [];
  const after = withChanges(before, {
    ...given,
    details: Object.fromEntries(Object.entries(given.details ?? {}).filter(([, value]) => value)),
    groups: [...before.groups, ...groups],
    cards: [...before.cards, ...(given.cards ?? [])],
  });
  const conflicts = await conflictsOf(
    () => given.force || refuseOtherDetails(before, after),
    () => given.force || (enrolled && given.listed && refuseWiderAccess(before, after)),
    () => refuseTakenCards(vault, store, after),
    () => given.force || enrolled || refuseSimilarName(vault, store, subject),
  );
  return { after, changes: differences(before, after), conflicts };
}
