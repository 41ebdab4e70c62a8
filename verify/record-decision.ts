import { type AuditEvent, recordEvent, recordEvents } from '../db/tables/audit.js';
import type { Vault } from '../db/vault.js';
import type { DecisionOptions } from './probe.js';

/**
 * Attendance is counted from the audit trail, so a match that lets nobody in gets another outcome there, and this
 * throws: `withheld` if the caller does not approve it, and `undelivered` if the caller has gone.
 */
export async function recordDecision(
  vault: Vault,
  decision: AuditEvent,
  { actor, visit, approve, signal }: DecisionOptions,
): Promise<void> {
  const event = { ...decision, actor, visit };
  if (event.outcome !== 'match') return recordEvent(vault, event);
  try {
    await approve?.();
  } catch (error) {
    await recordEvent(vault, { ...event, outcome: 'withheld' });
    throw error;
  }
  // The signal is read inside the transaction, since the wait for another writer may outlast the caller's patience.
  const gone = await vault.store.write(async (tx) => {
    const aborted = signal?.aborted;
    await recordEvents(tx, [aborted ? { ...event, outcome: 'undelivered' } : event]);
    return aborted;
  });
  if (gone) signal?.throwIfAborted();
}
