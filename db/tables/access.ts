/** What a decision needs to know of the subjects whom it has recognised. */
import type { Vault } from '../vault.js';
import { timeAheadOfClock } from './clock.js';
import { groupsOf } from './groups.js';
import { pseudonymsOf, recordsOf, type Subjects, type SubjectStatus } from './subjects.js';

export interface AccessRecord {
  readonly subject: string;
  /** With `wrong-clock`, the subject has a date that cannot be judged. */
  readonly status: SubjectStatus | 'wrong-clock';
  readonly groups: readonly string[];
}

/** Those of the subjects that are still enrolled. */
export async function accessRecordsOf(vault: Vault, subjects: Subjects): Promise<Map<number, AccessRecord>> {
  const records = [...(await recordsOf(vault, subjects)).values()];
  const groups = await groupsOf(vault.store, pseudonymsOf(subjects));
  // A suspension holds at any time, and whoever has expired by a slow clock has expired by the right one too.
  const dated = records.filter(
    ({ status, starts, until }) => (starts ?? until) && !['suspended', 'expired'].includes(status),
  );
  const doubted = dated.length > 0 && (await timeAheadOfClock(vault.store)) ? dated : [];
  return new Map(
    records.map((record) => {
      const { pseudonym, subject } = record;
      const status = doubted.includes(record) ? 'wrong-clock' : record.status;
      return [pseudonym, { subject, status, groups: groups.get(pseudonym) ?? [] }];
    }),
  );
}
