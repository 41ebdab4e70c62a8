import { setTimeout as sleep } from 'node:timers/promises';
import { timeAheadOfClock } from '../db/tables/clock.js';
import type { Vault } from '../db/vault.js';
import { localTime } from './dates.js';

/** A health check needs no key, and writes. This keeps a flood of them from taking the disk from decisions. */
const LEAST_INTERVAL_MS = 200;

/** Calls that overlap share one run of `probe`, and runs keep their distance. No answer is older than its run. */
export function throttled(probe: () => Promise<void>): () => Promise<void> {
  let underWay: Promise<void> | undefined;
  let nextAt = 0;
  const run = async (): Promise<void> => {
    const pause = nextAt - performance.now();
    if (pause > 0) await sleep(pause);
    nextAt = performance.now() + LEAST_INTERVAL_MS;
    await probe();
  };
  return () => (underWay ??= run().finally(() => (underWay = undefined)));
}

export interface ClockFault {
  /** What the clock says, and the time of the trail's latest entry, in ISO 8601. */
  readonly now: string;
  readonly latest: string;
  readonly message: string;
}

export async function clockFault({ store }: Vault): Promise<ClockFault | null> {
  const latest = await timeAheadOfClock(store);
  if (latest === null) return null;
  const now = new Date(Date.now()).toISOString();
  const message =
    `The clock says ${localTime(now)}, but the audit trail reaches ${localTime(latest)}, so nobody with a start or ` +
    'an end date matches. Set the clock. If it is right, run "veingraph clock --accept".';
  return { now, latest, message };
}
