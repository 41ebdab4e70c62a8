import { pMapIterable } from 'p-map';
import type { Hand } from '../db/names.js';
import type { Capture, Presentation } from '../src/engine/types.js';
import { InputError, type RefusalReason, UnusableCaptureError } from '../src/util/errors.js';
import type { Progress } from '../src/util/progress.js';
import type { Enrolment, EnrolOptions } from './enroller.js';
import { type ConflictReason, EnrolmentConflictError } from './errors.js';

export interface BatchItem {
  readonly subject: string;
  readonly hand?: Hand | null;
  readonly image: Presentation | Capture;
  readonly details?: EnrolOptions['details'];
}

export interface BatchOptions extends Omit<EnrolOptions, 'hand' | 'details'> {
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

/** Works on all threads but stores in the order given, so that of two rows in conflict the first always wins. */
export async function enrolBatch<Item extends BatchItem>(
  prepare: (item: Item) => Promise<() => Promise<Enrolment>>,
  threads: number,
  items: readonly Item[],
  progress?: Progress,
): Promise<BatchOutcome<Item>[]> {
  const outcomes: BatchOutcome<Item>[] = [];
  const prepared = pMapIterable(
    items,
    async (item) => ({
      item,
      commit: await prepare(item).catch((error: unknown) => () => Promise.reject(error)),
    }),
    { concurrency: threads * CALLS_PER_THREAD },
  );
  for await (const { item, commit } of prepared) {
    outcomes.push({ item, ...(await commit().then((enrolment) => ({ enrolment }), refusalOf)) });
    progress?.('Enrolling', outcomes.length, items.length);
  }
  return outcomes;
}
