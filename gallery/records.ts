/** Changes to what is recorded with a subject. Their samples and their audit history stay. */
import { moveAttempts, subjectBucket } from '../db/tables/attempts.js';
import { recordEvents } from '../db/tables/audit.js';
import { groupResolver } from '../db/tables/groups.js';
import { chunksOf, type Sql, type Transaction } from '../db/store.js';
import { findSubject, type SubjectDetails, subjectDetails, writeRecord } from '../db/tables/subjects.js';
import { updateState, type Vault } from '../db/vault.js';
import { EnrolmentConflictError } from '../enroll/errors.js';
import {
  type Difference,
  differences,
  type EditableRecord,
  refuseSimilarName,
  requireUnchanged,
  storeRecord,
  type SubjectChanges,
  updateEvent,
  withChanges,
} from '../enroll/record.js';
import { InputError } from '../src/util/errors.js';
import type { Conditional } from './types.js';

export interface UpdateItem<Time = string | Date> extends SubjectChanges<Time> {
  readonly subject: string;
}

/** `changes` is empty where the record was as asked already. */
export type UpdateOutcome<Item> = { readonly item: Item } & (
  { readonly changes: Difference[] } | { readonly error: InputError }
);

/** Failed attempts go with the subject, or a new name would lift their lock. */
export function rename(
  vault: Vault,
  name: string,
  subject: string,
  { force, actor, ifVersion }: Conditional & { force?: boolean },
): Promise<SubjectDetails> {
  return vault.change(async (tx) => {
    const record = await requireUnchanged(vault, tx, name, ifVersion);
    if (subject !== name) {
      if (await findSubject(vault, tx, subject)) {
        throw new EnrolmentConflictError('name-taken', `Another subject is enrolled as "${subject}".`);
      }
      if (!force) await refuseSimilarName(vault, tx, subject, name);
      await writeRecord(vault, tx, { ...record, subject });
      await moveAttempts(vault, tx, subjectBucket(name), subjectBucket(subject));
      await updateState(tx, {});
      await recordEvents(tx, [
        { action: 'rename', outcome: force ? 'forced' : 'done', pseudonym: record.pseudonym, actor },
      ]);
    }
    return subjectDetails(vault, tx, subject);
  });
}

async function save(
  vault: Vault,
  tx: Transaction,
  before: EditableRecord,
  after: EditableRecord,
  actor?: string,
): Promise<void> {
  const changes = differences(before, after);
  if (changes.length === 0) return;
  await storeRecord(vault, tx, after);
  await updateState(tx, {});
  await recordEvents(tx, [updateEvent(after, changes, actor)]);
}

export async function update(
  vault: Vault,
  name: string,
  changes: SubjectChanges<number>,
  { actor, ifVersion }: Conditional,
): Promise<SubjectDetails> {
  if (Object.values(changes).every((value) => value === undefined)) {
    throw new InputError('Say what to change: details, the end date, the suspension or the groups.');
  }
  return vault.change(async (tx) => {
    const record = await requireUnchanged(vault, tx, name, ifVersion);
    const groups = changes.groups && (await groupResolver(tx))(changes.groups);
    await save(vault, tx, record, withChanges(record, { ...changes, groups }), actor);
    return subjectDetails(vault, tx, name);
  });
}

/** Some hundreds of records share a transaction: enough to be quick, and few enough not to keep the doors waiting. */
export async function updateMany<Item>(
  vault: Vault,
  items: readonly Item[],
  read: (item: Item) => UpdateItem<number>,
  { dryRun, actor }: { dryRun?: boolean; actor?: string },
): Promise<UpdateOutcome<Item>[]> {
  const outcomes: UpdateOutcome<Item>[] = [];
  const resolve = await groupResolver(vault.store);
  // A dry run stores nothing, so it remembers what it would have stored, for a subject who is listed again.
  const planned = new Map<string, EditableRecord>();
  async function apply(some: readonly Item[], sql: Sql, tx?: Transaction): Promise<void> {
    for (const item of some) {
      try {
        const { subject, groups, ...changes } = read(item);
        const before = planned.get(subject) ?? (await requireUnchanged(vault, sql, subject));
        const after = withChanges(before, { ...changes, groups: groups && resolve(groups) });
        if (tx) await save(vault, tx, before, after, actor);
        else planned.set(subject, after);
        outcomes.push({ item, changes: differences(before, after) });
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        outcomes.push({ item, error });
      }
    }
  }
  for (const some of chunksOf(items))
    await (dryRun ? apply(some, vault.store) : vault.change((tx) => apply(some, tx, tx)));
  return outcomes;
}
