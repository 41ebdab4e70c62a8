/** A clock that was set back would admit expired subjects. The audit trail shows how late it has been already. */
import type { Sql } from '../store.js';
import { updateState, type Vault } from '../vault.js';
import { recordEvents } from './audit.js';

/** The clocks of several servers differ by far less, and a correction from the network is smaller too. */
const TOLERANCE_MS = 10 * 60_000;

/** The time of the trail's latest entry, in ISO 8601, if this machine's clock is well behind it. */
export async function timeAheadOfClock(sql: Sql): Promise<string | null> {
  // The sum keeps the planner on the index of times.
  const [entry] = await sql.query<{ at: number }>(
    'SELECT at FROM audit WHERE at > $1 AND id + 0 > (SELECT clock_accepted FROM gallery) ORDER BY at DESC LIMIT 1',
    Date.now() + TOLERANCE_MS,
  );
  return entry ? new Date(entry.at).toISOString() : null;
}

/** For a clock that is right now and was ahead before. False if there was nothing to accept. */
export function acceptClock(vault: Vault, actor?: string): Promise<boolean> {
  return vault.change(async (tx) => {
    const latest = await timeAheadOfClock(tx);
    if (latest === null) return false;
    await recordEvents(tx, [
      { action: 'clock', outcome: 'done', detail: `accepted, although behind ${latest}`, actor },
    ]);
    const [{ id }] = await tx.query<{ id: number }>('SELECT max(id) AS id FROM audit');
    await updateState(tx, { clock_accepted: id });
    return true;
  });
}
