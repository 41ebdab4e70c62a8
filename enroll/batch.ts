import { pMapIterable } from 'p-map';
import { type Hand, normalName } from '../db/names.js';
import type { Capture, Presentation } from '../src/engine/types.js';
import { InputError, type RefusalReason, UnusableCaptureError } from '../src/util/errors.js';
import type { Progress } from '../src/util/progress.js';
import type { Commit, Enrolment, EnrolOptions } from './enroller.js';
import { type ConflictReason, EnrolmentConflictError } from './errors.js';
import type { SubjectChanges } from './record.js';

/** Its groups, cards, dates and suspension never widen the access of a subject who is enrolled already, unless forced. */
export interface BatchItem extends SubjectChanges {
  readonly subject: string;
  readonly hand?: Hand | null;
  readonly image: Presentation | Capture;
}

export interface BatchOptions extends Omit<EnrolOptions, 'hand' | 'details' | 'ifVersion'> {
  readonly progress?: Progress;
}

export interface Refusal {
  /** `bad-input` is an image that cannot be read, or a name or hand that is not one. */
  readonly reason: RefusalReason | ConflictReason | 'bad-input';
  readonly error: InputError | UnusableCaptureError;
}

export type BatchOutcome<Item> = { readonly item: Item } & ({ readonly enrolment: Enrolment } | Refusal);

/** Calls under way for each thread, so that none waits for the store. */
export const CALLS_PER_THREAD = 2;

/** What is wrong with one image. Anything else, such as a full disk, is thrown on and ends the batch. */
export function refusalOf(error: unknown): Refusal {
  if (error instanceof UnusableCaptureError || error instanceof EnrolmentConflictError)
    return { reason: error.reason, error };
  if (error instanceof InputError) return { reason: 'bad-input', error };
  throw error;
}

/**
 * Works on all threads but stores in the order given, so that of two items in conflict the first always wins. A second
 * hand is taken without `secondHand` if another item, earlier or later, was accepted as that subject's.
 */
export async function enrolBatch<Item extends BatchItem>(
  prepare: (item: Item) => Promise<Commit>,
  threads: number,
  items: readonly Item[],
  progress?: Progress,
): Promise<BatchOutcome<Item>[]> {
  const outcomes: BatchOutcome<Item>[] = [];
  // An item whose preparation fails is refused in its turn, like any other.
  async function settled(item: Item): Promise<{ item: Item; commit: Promise<Commit> }> {
    const commit = prepare(item);
    await Promise.allSettled([commit]);
    return { item, commit };
  }
  const accepted = new Set<string>();
  async function outcomeOf(item: Item, commit: Promise<Commit>, mayRetry: boolean): Promise<BatchOutcome<Item>> {
    try {
      // A bad item may have no name at all, and then `commit` says so.
      const secondHand = typeof item?.subject === 'string' && accepted.has(normalName(item.subject));
      const enrolment = await (await commit)({ secondHand, mayRetry });
      accepted.add(enrolment.subject);
      return { item, enrolment };
    } catch (error) {
      return { item, ...refusalOf(error) };
    }
  }
  const secondHands = new Map<number, Promise<Commit>>();
  for await (const { item, commit } of pMapIterable(items, settled, { concurrency: threads * CALLS_PER_THREAD })) {
    const outcome = await outcomeOf(item, commit, true);
    if ('reason' in outcome && outcome.reason === 'second-hand') secondHands.set(outcomes.length, commit);
    outcomes.push(outcome);
    progress?.('Enrolling', outcomes.length, items.length);
  }
  for (const [index, commit] of secondHands) outcomes[index] = await outcomeOf(items[index], commit, false);
  return outcomes;
}
