import type { Vault } from '../vault.js';

export interface AttemptCount {
  readonly count: number;
  /** When the window ends, in milliseconds since 1970. */
  readonly resetsAt: number;
}

/** How often counters whose window has ended are deleted. */
const PRUNE_EVERY_MS = 60_000;

/**
 * Counters of attempts in fixed windows, shared by all servers.
 * A bucket may hold a name: only its keyed hash is stored.
 */
export class Attempts {
  private prunedAt = 0;

  constructor(private readonly vault: Vault) {}

  async read(bucket: string): Promise<AttemptCount> {
    const now = Date.now();
    const [row] = await this.vault.store.query<AttemptCount>(
      'SELECT count, resets_at AS "resetsAt" FROM attempts WHERE bucket = $1 AND resets_at > $2',
      this.tag(bucket),
      now,
    );
    return row ?? { count: 0, resetsAt: now };
  }

  /** Counts one attempt, atomically, in the open window or in a new one. */
  async add(bucket: string, windowMs: number): Promise<AttemptCount> {
    const now = Date.now();
    if (now - this.prunedAt >= PRUNE_EVERY_MS) {
      this.prunedAt = now;
      await this.vault.store.write((tx) => tx.query('DELETE FROM attempts WHERE resets_at <= $1', now));
    }
    const [row] = await this.vault.store.write((tx) =>
      tx.query<AttemptCount>(
        `INSERT INTO attempts (bucket, count, resets_at) VALUES ($1, 1, $3)
         ON CONFLICT (bucket) DO UPDATE SET
           count = CASE WHEN attempts.resets_at > $2 THEN attempts.count + 1 ELSE 1 END,
           resets_at = CASE WHEN attempts.resets_at > $2 THEN attempts.resets_at ELSE $3 END
         RETURNING count, resets_at AS "resetsAt"`,
        this.tag(bucket),
        now,
        now + Math.ceil(windowMs),
      ),
    );
    return row;
  }

  private tag(bucket: string): Buffer {
    return this.vault.keys.tag('attempts', bucket.normalize('NFC'));
  }
}
