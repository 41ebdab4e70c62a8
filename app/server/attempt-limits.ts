import { normalName } from '../../db/names.js';
import type { AttemptCount } from '../../db/tables/attempts.js';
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

/** A name, enrolled or not, or the id of a key. */
export type Lockable = { readonly subject: string } | { readonly key: string };

/** What is counted: a key's failures, a name's failures, or a key's unusable captures. */
interface Counter {
  readonly of: 'key' | 'subject' | 'unusable';
  readonly bucket: string;
}

type Counted = Counter & AttemptCount & { readonly allowed: number };

const SETTING_OF = { key: 'keyFailures', subject: 'subjectFailures', unusable: 'keyUnusable' } as const;

const counter = (of: Counter['of'], id: string): Counter => ({ of, bucket: `${of}:${id}` });

function countersOf(target: Lockable): Counter[] {
  if ('subject' in target) return [counter('subject', normalName(target.subject))];
  return [counter('key', target.key), counter('unusable', target.key)];
}

function failureCounters({ actor, subject }: Attempt): Counter[] {
  return [counter('key', actor), ...(subject === undefined ? [] : countersOf({ subject }))];
}

function refusal(spent: readonly Counted[]): Problem {
  const seconds = Math.max(1, ...spent.map(({ resetsAt }) => Math.ceil((resetsAt - Date.now()) / 1000)));
  const [{ of }] = spent;
  const wait = `Try again in ${seconds} s.`;
  return of === 'unusable'
    ? passingProblem('too-many-images', `This key has sent too many unusable captures. ${wait}`, seconds)
    : passingProblem('too-many-attempts', `Too many attempts have failed for this ${of}. ${wait}`, seconds);
}

/** Forgets the failures of a name or a key, on every server. False if there were none. */
export async function liftLock(gallery: Gallery, target: Lockable, actor: string): Promise<boolean> {
  const cleared = await Promise.all(countersOf(target).map(({ bucket }) => gallery.attempts.clear(bucket)));
  if (!cleared.includes(true)) return false;
  const what = 'subject' in target ? target : { detail: `key ${target.key}` };
  await gallery.record({ action: 'unlock', outcome: 'done', actor, ...what });
  return true;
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
    private readonly settings: ServerSettings,
  ) {}

  /** Throws while the name or the key is locked. */
  async check(target: Lockable): Promise<void> {
    const spent = await this.spent(countersOf(target));
    if (spent.length > 0) throw refusal(spent);
  }

  /** In ISO 8601; null if it is not locked. */
  async lockedUntil(target: Lockable): Promise<string | null> {
    const ends = (await this.spent(countersOf(target))).map(({ resetsAt }) => resetsAt);
    return ends.length > 0 ? new Date(Math.max(...ends)).toISOString() : null;
  }

  /** Throws if the decision must not be told. */
  async settle(attempt: Attempt, matched: boolean): Promise<void> {
    const counters = failureCounters(attempt);
    const over = matched ? await this.spent(counters) : await this.count(attempt, counters);
    if (over.length === 0) return;
    await this.gallery.record({ ...attempt, outcome: 'withheld', detail: over[0].of });
    throw refusal(over);
  }

  /** An unusable capture guesses nothing, so it locks no name. But it costs work, which a key has only so much of. */
  async countUnusable({ action, actor }: Attempt): Promise<void> {
    await this.count({ action, actor }, [counter('unusable', actor)]);
  }

  private tally(counters: Counter[], count: (bucket: string) => Promise<AttemptCount>): Promise<Counted[]> {
    return Promise.all(
      counters.map(async (one) => ({
        ...one,
        allowed: this.settings[SETTING_OF[one.of]],
        ...(await count(one.bucket)),
      })),
    );
  }

  private async spent(counters: Counter[]): Promise<Counted[]> {
    const counted = await this.tally(counters, (bucket) => this.gallery.attempts.read(bucket));
    return counted.filter(({ count, allowed }) => count >= allowed);
  }

  /** Returns the limits that were reached before this one was counted. */
  private async count(attempt: Attempt, counters: Counter[]): Promise<Counted[]> {
    const windowMs = this.settings.failureWindow * 1000;
    const counted = await this.tally(counters, (bucket) => this.gallery.attempts.add(bucket, windowMs));
    for (const { of, count, allowed } of counted) {
      if (count === allowed) await this.gallery.record({ ...attempt, outcome: 'locked-out', detail: of });
    }
    return counted.filter(({ count, allowed }) => count > allowed);
  }
}
