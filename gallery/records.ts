/** Changes to what is recorded with a subject. Their samples and their audit history stay. */
import { likenessOf, validName } from '../db/names.js';
import { moveAttempts, subjectBucket } from '../db/tables/attempts.js';
import { recordEvents } from '../db/tables/audit.js';
import { groupResolver } from '../db/tables/groups.js';
import { chunksOf, type Sql, type Transaction } from '../db/store.js';
import { type SubjectDetails, subjectDetails } from '../db/tables/subject-list.js';
import { type EditableRecord, findSubject, insertSubjects, writeRecord } from '../db/tables/subjects.js';
import { updateState, type Vault } from '../db/vault.js';
import { EnrolmentConflictError, SimilarNameError } from '../enroll/errors.js';
import {
  blankRecord,
  type Difference,
  differences,
  refuseSimilarName,
  refuseTakenCards,
  requireUnchanged,
  storeRecord,
  type SubjectChanges,
  withChanges,
} from '../enroll/record.js';
import { InputError } from '../src/util/errors.js';
import type { Acting, Conditional } from './types.js';

export interface UpdateItem<Time = string | Date> extends SubjectChanges<Time> {
  readonly subject: string;
}

export interface UpdateManyOptions extends Acting {
  /** Store nothing. */
  readonly dryRun?: boolean;
  /** Add those who are not there yet, with no hand. */
  readonly create?: boolean;
}

interface Updated {
  /** Empty where the record was as asked already. */
  readonly changes: Difference[];
  readonly created?: true;
}

export type UpdateOutcome<Item> = { readonly item: Item } & (Updated | { readonly error: InputError });

async function refuseTakenName(vault: Vault, sql: Sql, name: string): Promise<void> {
  if (!(await findSubject(vault, sql, name))) return;
  throw new EnrolmentConflictError('name-taken', `Another subject is enrolled as "${name}".`);
}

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
      await refuseTakenName(vault, tx, subject);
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

/** A record with the pseudonym 0 is added first. */
async function save(
  vault: Vault,
  tx: Transaction,
  before: EditableRecord,
  after: EditableRecord,
  actor?: string,
): Promise<void> {
  const changes = differences(before, after);
  let record = after;
  if (before.pseudonym === 0) {
    const { last_subject, subjects } = await vault.state(undefined, tx);
    record = { ...after, pseudonym: last_subject + 1 };
    await insertSubjects(vault, tx, [record]);
    await updateState(tx, { last_subject: record.pseudonym, subjects: subjects + 1 });
    await recordEvents(tx, [{ action: 'create', outcome: 'done', pseudonym: record.pseudonym, actor }]);
  }
  if (changes.length === 0) return;
  await storeRecord(vault, tx, record, changes, actor);
  await updateState(tx, {});
}

async function change(
  vault: Vault,
  tx: Transaction,
  before: EditableRecord,
  changes: SubjectChanges<number>,
  actor?: string,
): Promise<SubjectDetails> {
  const groups = changes.groups && (await groupResolver(tx))(changes.groups);
  const after = withChanges(before, { ...changes, groups });
  await refuseTakenCards(vault, tx, after);
  await save(vault, tx, before, after, actor);
  return subjectDetails(vault, tx, after.subject);
}

/** Adds someone who has no hand yet. */
export function create(
  vault: Vault,
  name: string,
  changes: SubjectChanges<number>,
  { force, actor }: Acting & { force?: boolean },
): Promise<SubjectDetails> {
  return vault.change(async (tx) => {
    await refuseTakenName(vault, tx, name);
    if (!force) await refuseSimilarName(vault, tx, name);
    return change(vault, tx, blankRecord(name), changes, actor);
  });
}

export async function update(
  vault: Vault,
  name: string,
  changes: SubjectChanges<number>,
  { actor, ifVersion }: Conditional,
): Promise<SubjectDetails> {
  if (Object.values(changes).every((value) => value === undefined)) {
    throw new InputError('Say what to change: details, cards, a date, the suspension or the groups.');
  }
  return vault.change(async (tx) =>
    change(vault, tx, await requireUnchanged(vault, tx, name, ifVersion), changes, actor),
  );
}

/** Works through a list of changes. A dry run stores nothing, so it remembers what it would have stored. */
class Updater {
  private readonly planned = new Map<string, EditableRecord>();
  private readonly plannedHolders = new Map<string, string | undefined>();
  /** The new names, by their likeness. */
  private readonly added = new Map<string, string>();

  constructor(
    private readonly vault: Vault,
    private readonly resolveGroups: (typed: readonly string[]) => string[],
    private readonly options: UpdateManyOptions,
  ) {}

  /** Without a transaction, it is a dry run. Nothing is written before the last check has passed. */
  async apply({ subject, groups, ...changes }: UpdateItem<number>, tx?: Transaction): Promise<Updated> {
    const { vault, planned, plannedHolders } = this;
    const sql = tx ?? vault.store;
    const created = !planned.has(subject) && Boolean(this.options.create) && !(await findSubject(vault, sql, subject));
    const before = created
      ? await this.newRecord(sql, subject)
      : (planned.get(subject) ?? (await requireUnchanged(vault, sql, subject)));
    const after = withChanges(before, { ...changes, groups: groups && this.resolveGroups(groups) });
    await refuseTakenCards(vault, sql, after, plannedHolders);
    if (tx) await save(vault, tx, before, after, this.options.actor);
    else {
      planned.set(subject, after);
      for (const card of before.cards) plannedHolders.set(card, undefined);
      for (const card of after.cards) plannedHolders.set(card, subject);
      if (created) this.added.set(likenessOf(subject), subject);
    }
    return { changes: differences(before, after), ...(created && { created }) };
  }

  private async newRecord(sql: Sql, subject: string): Promise<EditableRecord> {
    await refuseSimilarName(this.vault, sql, validName(subject));
    const similar = this.added.get(likenessOf(subject));
    if (similar !== undefined) throw new SimilarNameError(subject, similar);
    return blankRecord(subject);
  }
}

/** Some hundreds of records share a transaction: enough to be quick, and few enough not to keep the doors waiting. */
export async function updateMany<Item>(
  vault: Vault,
  items: readonly Item[],
  read: (item: Item) => UpdateItem<number>,
  options: UpdateManyOptions,
): Promise<UpdateOutcome<Item>[]> {
  const outcomes: UpdateOutcome<Item>[] = [];
  const updater = new Updater(vault, await groupResolver(vault.store), options);
  async function apply(indexes: readonly number[], tx?: Transaction): Promise<void> {
    for (const index of indexes) {
      const item = items[index];
      try {
        outcomes[index] = { item, ...(await updater.apply(read(item), tx)) };
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        outcomes[index] = { item, error };
      }
    }
  }
  const wantsCard = (index: number): boolean =>
    (outcomes[index] as { error?: EnrolmentConflictError }).error?.reason === 'card-taken';
  // A later item may take a card from its holder, so those who wanted one get further turns while that helps.
  for (let due = [...items.keys()], before = Infinity; due.length < before; due = due.filter(wantsCard)) {
    before = due.length;
    for (const some of chunksOf(due)) await (options.dryRun ? apply(some) : vault.change((tx) => apply(some, tx)));
  }
  return outcomes;
}
