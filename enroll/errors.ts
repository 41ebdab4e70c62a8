import { type Hand, handWords } from '../db/names.js';
import { CAPTURE_ADVICE, InputError } from '../src/util/errors.js';

export const CONFLICT_REASONS = [
  'duplicate',
  'shared-pattern',
  'wrong-hand',
  'disagrees',
  'second-hand',
  'too-many-samples',
  'similar-name',
  'conflicting-details',
  'widens-access',
  'name-taken',
  'card-taken',
] as const;

export type ConflictReason = (typeof CONFLICT_REASONS)[number];

export interface Objection {
  readonly reason: ConflictReason;
  readonly message: string;
}

/** The conflicts that `force` does not lift. */
const FIRM: readonly ConflictReason[] = ['too-many-samples', 'second-hand', 'name-taken', 'card-taken'];

/** A usable capture, or a name, that does not fit what is enrolled. */
export class EnrolmentConflictError extends InputError {
  override readonly name: string = 'EnrolmentConflictError';
  /** This one, and all others that the same request meets. */
  objections: Objection[];

  constructor(
    readonly reason: ConflictReason,
    message: string,
    /** Whether `force` gets past the objections. */
    public overridable = !FIRM.includes(reason),
  ) {
    super(message);
    this.objections = [{ reason, message }];
  }
}

/** Throws the first, with the others added, so that nobody overrides what they have not been told. */
export function refuseAll([first, ...others]: readonly EnrolmentConflictError[]): void {
  if (!first) return;
  for (const { reason, message, overridable } of others) {
    if (first.objections.some((known) => known.message === message)) continue;
    first.objections.push({ reason, message });
    first.message += ` ${message}`;
    // A second hand is confirmed by itself, and does not stand in the way.
    first.overridable &&= overridable || reason === 'second-hand';
  }
  throw first;
}

/** The conflicts that these checks throw. */
export async function conflictsOf(...checks: (() => unknown)[]): Promise<EnrolmentConflictError[]> {
  const conflicts: EnrolmentConflictError[] = [];
  for (const check of checks) {
    try {
      await check();
    } catch (error) {
      if (!(error instanceof EnrolmentConflictError)) throw error;
      conflicts.push(error);
    }
  }
  return conflicts;
}

/** The hand is enrolled already: under another subject, or as this subject's other hand. */
export class DuplicateHandError extends EnrolmentConflictError {
  override readonly name = 'DuplicateHandError';

  constructor(
    reason: 'duplicate' | 'wrong-hand',
    readonly owner: { readonly subject: string; readonly hand: Hand | null },
    readonly score: number,
  ) {
    super(reason, `This hand is already enrolled as the ${handWords(owner.hand)} of "${owner.subject}".`);
  }
}

/** The capture agrees with enrolled hands through something that many of them share. */
export const sharedPatternError = (): EnrolmentConflictError =>
  new EnrolmentConflictError('shared-pattern', CAPTURE_ADVICE['shared-pattern']);

/** A new name that a reader would take for an enrolled one. */
export class SimilarNameError extends EnrolmentConflictError {
  override readonly name = 'SimilarNameError';

  constructor(
    name: string,
    readonly existing: string,
  ) {
    super(
      'similar-name',
      `"${name}" differs from the enrolled "${existing}" only in letter case, white space, invisible characters, or the ` +
        'kind of apostrophe or dash. ' +
        'Use that name if this is the same person.',
    );
  }
}

/** The capture does not match the samples of the hand that it is said to show. */
export class DisagreeingSampleError extends EnrolmentConflictError {
  override readonly name = 'DisagreeingSampleError';

  constructor(
    subject: string,
    hand: Hand | null,
    readonly score: number,
    mayBeOtherHand: boolean,
  ) {
    super(
      'disagrees',
      `This capture does not match the enrolled ${handWords(hand)} of "${subject}". ` +
        (mayBeOtherHand
          ? 'If it shows their other hand, say whether that is left or right.'
          : 'Check whose hand it is, or capture it again.'),
    );
  }
}

/** A change was made conditional on a version of the record, and the name no longer has that one. */
export class RecordChangedError extends InputError {
  override readonly name = 'RecordChangedError';

  constructor(subject: string) {
    super(`The record of "${subject}" has been changed or erased since it was read. Nothing was done; read it again.`);
  }
}
