import type { Hand } from '../db/names.js';
import { SAME_HAND } from '../verify/hand-score.js';
import { DisagreeingSampleError, DuplicateHandError, EnrolmentConflictError, sharedPatternError } from './errors.js';

/** Every further sample is compared with all of its hand's, so their number needs a bound. */
export const MAX_SAMPLES_PER_HAND = 50;

/** One of the subject's enrolled hands, and how well the new capture agrees with it. */
export interface OwnHand {
  readonly hand: Hand | null;
  readonly samples: number;
  readonly score: number;
  /** The cohort took the score under the threshold. */
  readonly sharedPattern?: boolean;
}

export interface Destination {
  readonly hand: Hand | null;
  /** The capture shows the hand whose side was never stated, which now gets this side. */
  readonly statesSide: boolean;
}

/** Decides which of a subject's hands a capture goes to, or throws the reason why it fits none. */
export function place(
  subject: string,
  stated: Hand | null,
  own: readonly OwnHand[],
  { force, secondHand }: { force?: boolean; secondHand?: boolean },
): Destination {
  const [best] = own.toSorted((a, b) => b.score - a.score);
  const matched = best && best.score >= SAME_HAND ? best : undefined;
  const claimed = own.find(({ hand }) => hand === stated);
  const to = (hand: Hand | null, joins?: OwnHand): Destination => {
    if (joins && joins.samples >= MAX_SAMPLES_PER_HAND) {
      throw new EnrolmentConflictError(
        'too-many-samples',
        `A hand can have ${MAX_SAMPLES_PER_HAND} samples, and this one of "${subject}" has them. Remove one first.`,
      );
    }
    return { hand, statesSide: joins !== undefined && joins.hand !== hand };
  };

  if (matched && (stated === null || matched === claimed)) return to(matched.hand, matched);
  if (matched?.hand === null && !claimed) return to(stated, matched);
  if (own.length === 0) return to(stated);
  if (matched && force) return to(stated, claimed);
  if (matched) throw new DuplicateHandError('wrong-hand', { subject, hand: matched.hand }, matched.score);
  if (!force && own.some(({ sharedPattern }) => sharedPattern)) throw sharedPatternError();

  // No comparison can tell a subject's other hand from a hand of another person of that name, so someone must say.
  const hasRoom = own.length < 2;
  if (stated !== null && !claimed && (hasRoom || force)) {
    if (secondHand) return to(stated);
    throw new EnrolmentConflictError(
      'second-hand',
      `"${subject}" is enrolled already, with another hand. If this ${stated} hand is the same person's, enrol it as ` +
        'their second hand. If it is not, give this person a name of their own.',
    );
  }
  if (force) return to(stated, claimed);
  throw new DisagreeingSampleError(subject, claimed?.hand ?? null, (claimed ?? best).score, stated === null && hasRoom);
}
