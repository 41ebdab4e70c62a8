import { z } from 'zod';
import { checked } from '../../src/util/arguments.js';
import { queryIn, type Sql } from '../store.js';
import type { Vault } from '../vault.js';

export interface AttemptCount {
  readonly count: number;
  /** When the window ends, in milliseconds since 1970. */
  readonly resetsAt: number;
}

/**
 * Servers' clocks differ a little. A window that begins further in the future than this was opened by a wrong clock,
 * and does not count.
 */
const CLOCK_SLACK_MS = 2000;

/** Whether the row's window is open at the time `$1`. */
const OPEN = `(attempts.resets_at > $1 AND attempts.began_at - ${CLOCK_SLACK_MS} <= $1)`;

/** How often counters whose window has ended are deleted. */
const PRUNE_EVERY_MS = 60_000;

/** Where a name's failed verifications are counted. The name must be in normal form. */
export const subjectBucket = (name: string): string => `subject:${name}`;

function tagOf({ keys }: Vault, bucket: string): Buffer {
  return keys.tag('attempts', checked('A bucket', z.string(), bucket).normalize('NFC'));
}

async function readCounts(vault: Vault, sql: Sql, buckets: readonly string[]): Promise<AttemptCount[]> {
  const now = Date.now();
  const tags = buckets.map((bucket) => tagOf(vault, bucket));
  const select = `SELECT bucket, count, resets_at AS "resetsAt" FROM attempts WHERE ${OPEN} AND bucket IN (…)`;
  const rows = await queryIn<AttemptCount & { bucket: Uint8Array }>(sql, select, tags, now);
  const counts = new Map(rows.map(({ bucket, ...count }) => [Buffer.from(bucket).toString('hex'), count]));
  return tags.map((tag) => counts.get(tag.toString('hex')) ?? { count: 0, resetsAt: now });
}

/** Gives one bucket's attempts to another, unless that has more of its own. */
export async function moveAttempts(vault: Vault, tx: Sql, from: string, to: string): Promise<void> {
  const [moved, own] = await readCounts(vault, tx, [from, to]);
  if (moved.count <= own.count) return;
  await tx.query('DELETE FROM attempts WHERE bucket = $1', tagOf(vault, to));
  await tx.query('UPDATE attempts SET bucket = $2 WHERE bucket = $1', tagOf(vault, from), tagOf(vault, to));
}

/** For a change of key, under which no bucket would be found again. */
export async function forgetAttempts(tx: Sql): Promise<void> {
  await tx.query('DELETE FROM attempts');
}

/**
 * Counters of attempts in fixed windows, shared by all servers.
 * A bucket may hold a name: only its keyed hash is stored.
 */
export class Attempts {
  private prunedAt = 0;

  constructor(private readonly vault: Vault) {}

  async read(bucket: string): Promise<AttemptCount> {
    return (await this.readAll([bucket]))[0];
  }

  readAll(buckets: readonly string[]): Promise<AttemptCount[]> {
    return readCounts(this.vault, this.vault.store, buckets);
  }

  /** Counts one attempt, atomically, in the open window or in a new one. */
  async add(bucket: string, windowMs: number): Promise<AttemptCount> {
    const now = Date.now();
    if (Math.abs(now - this.prunedAt) >= PRUNE_EVERY_MS) {
      this.prunedAt = now;
      await this.vault.store.write((tx) => tx.query(`DELETE FROM attempts WHERE NOT ${OPEN}`, now));
    }
    const [row] = await this.vault.store.write((tx) =>
      tx.query<AttemptCount>(
        `INSERT INTO attempts (bucket, count, began_at, resets_at) VALUES ($2, 1, $1, $3)
         ON CONFLICT (bucket) DO UPDATE SET
           count = CASE WHEN ${OPEN} THEN attempts.count + 1 ELSE 1 END,
           began_at = CASE WHEN ${OPEN} THEN attempts.began_at ELSE $1 END,
           resets_at = CASE WHEN ${OPEN} THEN attempts.resets_at ELSE $3 END
         RETURNING count, resets_at AS "resetsAt"`,
        now,
        tagOf(this.vault, bucket),
        now + Math.ceil(checked('The length of a window', z.number().positive(), windowMs)),
      ),
    );
    return row;
  }

  /** Takes one attempt back. */
  async subtract(bucket: string): Promise<void> {
    const update = `UPDATE attempts SET count = count - 1 WHERE bucket = $2 AND count > 0 AND ${OPEN}`;
    await this.vault.store.write((tx) => tx.query(update, Date.now(), tagOf(this.vault, bucket)));
  }

  /** Forgets a bucket's attempts, which lifts its lock. False if it had none. */
  async clear(bucket: string): Promise<boolean> {
    const forget = `DELETE FROM attempts WHERE bucket = $2 AND ${OPEN} RETURNING count`;
    const rows = await this.vault.store.write((tx) => tx.query(forget, Date.now(), tagOf(this.vault, bucket)));
    return rows.length > 0;
  }
}
