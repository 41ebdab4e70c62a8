import type { AttemptCount } from '../../db/tables/attempts.js';
import { normalName } from '../../db/names.js';
import type { Gallery } from '../../gallery/gallery.js';
import { passingProblem, type Problem } from './problems.js';
import type { ServerSettings } from './settings.js';

export interface Attempt {
  readonly action: 'verify' | 'identify';
  /** The id of the key. */
  readonly actor: string;
  /** Who the person claims to be, enrolled or not. */
  readonly subject?: string;
}

interface Limit {
  readonly of: 'key' | 'subject';
  readonly bucket: string;
  readonly failures: number;
}

type Counted = Limit & AttemptCount;

function refusal(spent: readonly Counted[]): Problem {
  const seconds = Math.max(1, ...spent.map(({ resetsAt }) => Math.ceil((resetsAt - Date.now()) / 1000)));
  const detail = `Too many attempts have failed for this ${spent[0].of}. Try again in ${seconds} s.`;
  return passingProblem('too-many-attempts', detail, seconds);
}

/**
 * Limits failed attempts by key and by subject, with counters in the store that all servers share.
 *
 * An attempt is checked before the work and settled after it. Parallel guesses all pass the first check, but no more
 * of them are answered than the limit allows: once it is reached, even a match is withheld. Genuine attempts count
 * for nothing, so any number may run at once.
 */
export class AttemptLimits {
  constructor(
    private readonly gallery: Gallery,
    private readonly settings: Pick<ServerSettings, 'keyFailures' | 'subjectFailures' | 'failureWindow'>,
  ) {}

  async check(attempt: Attempt): Promise<void> {
    const spent = await this.spent(attempt);
    if (spent.length > 0) throw refusal(spent);
  }

  /** Throws if the decision must not be told. */
  async settle(attempt: Attempt, matched: boolean): Promise<void> {
    const over = matched ? await this.spent(attempt) : await this.countFailure(attempt);
    if (over.length === 0) return;
    await this.gallery.record({ ...attempt, outcome: 'withheld', detail: over[0].of });
    throw refusal(over);
  }

  private limitsOf({ actor, subject }: Attempt): Limit[] {
    const { keyFailures, subjectFailures } = this.settings;
    const ofKey: Limit = { of: 'key', bucket: `key:${actor}`, failures: keyFailures };
    if (subject === undefined) return [ofKey];
    return [ofKey, { of: 'subject', bucket: `subject:${normalName(subject)}`, failures: subjectFailures }];
  }

  private tally(attempt: Attempt, count: (bucket: string) => Promise<AttemptCount>): Promise<Counted[]> {
    return Promise.all(this.limitsOf(attempt).map(async (limit) => ({ ...limit, ...(await count(limit.bucket)) })));
  }

  private async spent(attempt: Attempt): Promise<Counted[]> {
    const counted = await this.tally(attempt, (bucket) => this.gallery.attempts.read(bucket));
    return counted.filter(({ count, failures }) => count >= failures);
  }

  /** Returns the limits that were reached before this failure. */
  private async countFailure(attempt: Attempt): Promise<Counted[]> {
    const windowMs = this.settings.failureWindow * 1000;
    const counted = await this.tally(attempt, (bucket) => this.gallery.attempts.add(bucket, windowMs));
    for (const { of, count, failures } of counted) {
      if (count === failures) await this.gallery.record({ ...attempt, outcome: 'locked-out', detail: of });
    }
    return counted.filter(({ count, failures }) => count > failures);
  }
}
