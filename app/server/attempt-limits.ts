import { UnknownSubjectError } from '../../db/errors.js';
import { normalName } from '../../db/names.js';
import { type AttemptCount, subjectBucket } from '../../db/tables/attempts.js';
import { VISIT_MS } from '../../db/tables/visits.js';
import type { Gallery } from '../../gallery/gallery.js';
import { InputError, UnusableCaptureError } from '../../src/util/errors.js';
import type { DecisionOptions } from '../../verify/probe.js';
import { Problem } from './problems.js';
import type { ServerSettings } from './settings.js';

export interface Attempt {
  readonly action: 'verify' | 'identify';
  /** The id of the key, or the name of a terminal that needs none. */
  readonly actor: string;
  /** Who the person claims to be, enrolled or not. */
  readonly subject?: string;
  /** The same for both tries of one visit, which count once against the name. */
  readonly visit?: string;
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

export type LimitSettings = Pick<ServerSettings, (typeof SETTING_OF)[Counter['of']] | 'failureWindow'>;

const counter = (of: 'key' | 'unusable', id: string): Counter => ({ of, bucket: `${of}:${id}` });

function countersOf(target: Lockable): Counter[] {
  if ('subject' in target) return [{ of: 'subject', bucket: subjectBucket(normalName(target.subject)) }];
  return [counter('key', target.key), counter('unusable', target.key)];
}

function failureCounters({ actor, subject }: Attempt): Counter[] {
  return [counter('key', actor), ...(subject === undefined ? [] : countersOf({ subject }))];
}

/** Where the tries of a visit are counted from its first failure on, if it claims a name. */
function visitBucket({ actor, subject, visit }: Attempt): string | undefined {
  return subject === undefined || visit === undefined ? undefined : `visit:${actor}:${visit}:${normalName(subject)}`;
}

/** A name or a key has used up its attempts. */
export class LockedError extends Problem {
  readonly of: Counter['of'];
  /** In seconds. */
  readonly retryAfter: number;

  constructor(spent: readonly Counted[]) {
    const retryAfter = Math.max(1, ...spent.map(({ resetsAt }) => Math.ceil((resetsAt - Date.now()) / 1000)));
    const [{ of }] = spent;
    const cause =
      of === 'unusable'
        ? 'This key has sent too many unusable captures'
        : `Too many attempts have failed for this ${of}`;
    const kind = of === 'unusable' ? 'too-many-images' : 'too-many-attempts';
    super(kind, `${cause}. Try again in ${retryAfter} s.`, { retryAfter, locked: of });
    this.of = of;
    this.retryAfter = retryAfter;
  }
}

export const isMatch = ({ match }: { match: boolean | string | null }): boolean => match !== false && match !== null;

/** Forgets the failures of a name or a key, on every server. False if there were none. */
export async function liftLock(gallery: Gallery, target: Lockable, actor: string): Promise<boolean> {
  const cleared = await Promise.all(countersOf(target).map(({ bucket }) => gallery.attempts.clear(bucket)));
  if (!cleared.includes(true)) return false;
  const what = 'subject' in target ? target : { detail: `key ${target.key}` };
  await gallery.record({ action: 'unlock', outcome: 'done', actor, ...what });
  return true;
}

/**
 * Limits failed attempts by key and by subject, with counters in the store that all servers and terminals share.
 *
 * An attempt is checked before the work and again after it. Parallel guesses all pass the first check, but no more
 * of them are answered than the limit allows: once it is reached, even a match is withheld. Genuine attempts count
 * for nothing, so any number may run at once.
 */
export class AttemptLimits {
  constructor(
    private readonly gallery: Gallery,
    private readonly settings: LimitSettings,
  ) {}

  /** Throws a `LockedError` while the name or the key is locked. */
  check(target: Lockable): Promise<void> {
    return this.refuseIfSpent(countersOf(target));
  }

  /** In ISO 8601; null if it is not locked. */
  async lockedUntil(target: Lockable): Promise<string | null> {
    const ends = (await this.spent(countersOf(target))).map(({ resetsAt }) => resetsAt);
    return ends.length > 0 ? new Date(Math.max(...ends)).toISOString() : null;
  }

  /** The same for many subjects at once. */
  async withLocks<Subject extends { readonly subject: string }>(
    subjects: readonly Subject[],
  ): Promise<(Subject & { lockedUntil: string | null })[]> {
    const counts = await this.gallery.attempts.readAll(subjects.map(({ subject }) => subjectBucket(subject)));
    return counts.map(({ count, resetsAt }, index) => ({
      ...subjects[index],
      lockedUntil: count >= this.settings.subjectFailures ? new Date(resetsAt).toISOString() : null,
    }));
  }

  /** Makes one decision within the limits, or throws a `LockedError`. `work` passes `guard` on to the gallery. */
  async decide<Result extends { readonly match: boolean | string | null }>(
    claim: Attempt,
    work: (guard: Pick<DecisionOptions, 'actor' | 'visit' | 'approve'>) => Promise<Result>,
  ): Promise<Result> {
    const { action, actor, visit } = claim;
    // Failures count against the person, whichever of their cards is shown.
    const subject = claim.subject && (await this.gallery.nameOf(claim.subject));
    const attempt = { ...claim, subject };
    await this.check({ key: actor });
    const lockedName = subject === undefined ? [] : await this.spent(countersOf({ subject }), attempt);
    if (lockedName.length > 0) {
      await this.gallery.record({ ...attempt, outcome: 'locked' });
      throw new LockedError(lockedName);
    }
    const approve = (): Promise<void> => this.refuseIfSpent(failureCounters(attempt), attempt);
    const result = await work({ actor, visit, approve }).catch(async (error: unknown) => {
      if (error instanceof UnknownSubjectError) await this.countFailure(attempt);
      else if (error instanceof UnusableCaptureError || error instanceof InputError) {
        // A bad image guesses nothing, so it locks no name. It does cost work, so each key may send only so many.
        await this.count({ action, actor }, [counter('unusable', actor)]);
      }
      throw error;
    });
    if (!isMatch(result)) await this.countFailure(attempt);
    else if ((await this.failedTries(attempt)) === 1 && (await this.claimSecondTry(attempt))) {
      // The visit has not failed after all.
      for (const { bucket } of countersOf({ subject: subject as string })) await this.gallery.attempts.subtract(bucket);
    }
    return result;
  }

  private async failedTries(attempt?: Attempt): Promise<number> {
    const bucket = attempt && visitBucket(attempt);
    return bucket ? (await this.gallery.attempts.read(bucket)).count : 0;
  }

  /** Counts a try. Of any number in parallel, one alone is the second. */
  private async claimSecondTry(attempt: Attempt): Promise<boolean> {
    const bucket = visitBucket(attempt);
    return bucket !== undefined && (await this.gallery.attempts.add(bucket, VISIT_MS)).count === 2;
  }

  private async refuseIfSpent(counters: Counter[], attempt?: Attempt): Promise<void> {
    const spent = await this.spent(counters, attempt);
    if (spent.length > 0) throw new LockedError(spent);
  }

  /** Throws if parallel attempts reached the limit first, so that this one's result is not told. */
  private async countFailure({ visit, ...attempt }: Attempt): Promise<void> {
    const isSecond = await this.claimSecondTry({ ...attempt, visit });
    const counters = failureCounters(attempt).filter(({ of }) => !isSecond || of !== 'subject');
    const over = await this.count(attempt, counters);
    if (over.length === 0) return;
    await this.gallery.record({ ...attempt, outcome: 'withheld', detail: over[0].of });
    throw new LockedError(over);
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

  /** A name that the first try of a visit has locked still allows its second. */
  private async spent(counters: Counter[], attempt?: Attempt): Promise<Counted[]> {
    const counted = await this.tally(counters, (bucket) => this.gallery.attempts.read(bucket));
    const spent = counted.filter(({ count, allowed }) => count >= allowed);
    if (spent.length === 0 || (await this.failedTries(attempt)) !== 1) return spent;
    return spent.filter(({ of, count, allowed }) => of !== 'subject' || count > allowed);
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
