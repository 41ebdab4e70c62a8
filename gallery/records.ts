/** Changes to what is recorded with a subject. Their samples and their audit history stay. */
import { recordEvents } from '../db/tables/audit.js';
import { setGroups } from '../db/tables/groups.js';
import {
  findSubject,
  requireSubject,
  type SubjectDetails,
  subjectDetails,
  writeRecord,
} from '../db/tables/subjects.js';
import { updateState, type Vault } from '../db/vault.js';
import { EnrolmentConflictError } from '../enroll/errors.js';
import { type DetailChanges, refuseSimilarName, withChanges } from '../enroll/record.js';
import { InputError } from '../src/util/errors.js';

/** What is left out stays as it is. */
export interface SubjectChanges<Time = string | Date> {
  /** Added to the subject's details. */
  readonly details?: DetailChanges;
  /** The last moment or day on which they match; null for no end. */
  readonly until?: Time | null;
  readonly suspended?: boolean;
  /** All the groups that they are in from now on. */
  readonly groups?: readonly string[];
}

export function rename(
  vault: Vault,
  name: string,
  subject: string,
  { force, actor }: { force?: boolean; actor?: string },
): Promise<SubjectDetails> {
  return vault.change(async (tx) => {
    const record = await requireSubject(vault, tx, name);
    if (subject !== name) {
      if (await findSubject(vault, tx, subject)) {
        throw new EnrolmentConflictError('name-taken', `Another subject is enrolled as "${subject}".`);
      }
      if (!force) await refuseSimilarName(vault, tx, subject, name);
      await writeRecord(vault, tx, { ...record, subject });
      await updateState(tx, {});
      await recordEvents(tx, [
        { action: 'rename', outcome: force ? 'forced' : 'done', pseudonym: record.pseudonym, actor },
      ]);
    }
    return subjectDetails(vault, tx, subject);
  });
}

export async function update(
  vault: Vault,
  name: string,
  changes: SubjectChanges<number>,
  actor?: string,
): Promise<SubjectDetails> {
  const { details, suspended, groups } = changes;
  const until = typeof changes.until === 'number' ? new Date(changes.until).toISOString() : changes.until;
  // The trail is in the clear, so it says that details changed, and not how.
  const detail = [
    details && 'details',
    until !== undefined && (until === null ? 'no end date' : `until ${until}`),
    suspended !== undefined && (suspended ? 'suspended' : 'resumed'),
    groups && `groups [${groups.join(', ')}]`,
  ]
    .filter(Boolean)
    .join(', ');
  if (detail === '') throw new InputError('Say what to change: details, the end date, the suspension or the groups.');

  return vault.change(async (tx) => {
    const record = await requireSubject(vault, tx, name);
    const { pseudonym } = record;
    await writeRecord(vault, tx, {
      ...record,
      details: withChanges(record.details, details ?? {}),
      until: until === undefined ? record.until : until,
      suspended: suspended ?? record.suspended,
    });
    if (groups) await setGroups(tx, pseudonym, groups);
    await updateState(tx, {});
    await recordEvents(tx, [{ action: 'update', outcome: 'done', pseudonym, detail, actor }]);
    return subjectDetails(vault, tx, name);
  });
}
