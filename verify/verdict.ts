/** The decision policy. Every interface decides here, and nothing here reads a gallery or a clock. */
import type { AccessRecord } from '../db/tables/access.js';
import { DEFAULT_FMR, DEFAULT_FPIR, scoreOfFmr } from '../src/match/score.js';

export interface Policy {
  /** The false match rate of one comparison. No decision accepts at a higher one. */
  readonly fmr?: number;
  /** In a search, the chance that someone who is not enrolled matches anyone. */
  readonly fpir?: number;
  /** In a search, how many hands are enrolled. */
  readonly searched?: number;
  /** Only members of these groups match. With none, anyone does. */
  readonly groups?: readonly string[];
}

/** What a subject's record says about letting them in. */
export type Access = Pick<AccessRecord, 'status' | 'groups'>;

/** Why a subject who was recognised does not match. */
export type Denial = Exclude<Access['status'], 'active'> | 'not-in-group';

export interface Verdict<Scored> {
  readonly outcome: 'match' | 'no-match' | 'ambiguous';
  readonly threshold: number;
  /** The best hand that passed. In a match, it is the matching subject's. */
  readonly passed?: Scored;
  readonly reason?: Denial;
}

/** Each enrolled hand gives an impostor one more chance. In a small gallery `fmr` is the stricter of the two rates. */
export function thresholdOf({ fmr = DEFAULT_FMR, fpir = DEFAULT_FPIR, searched = 0 }: Policy): number {
  return scoreOfFmr(Math.min(fmr, fpir / searched));
}

/** NaN never passes. */
export const passes = (score: number, threshold: number): boolean => score >= threshold;

export function denialOf({ status, groups }: Access, { groups: allowed = [] }: Policy): Denial | undefined {
  if (status !== 'active') return status;
  return allowed.length === 0 || groups.some((group) => allowed.includes(group)) ? undefined : 'not-in-group';
}

/**
 * Finds the hand's owner among all subjects, and only then asks whether they may match. So a suspension or a group can
 * turn a match into a refusal, but never into another person's match. A hand with no record has just been erased: it
 * cannot match, and it still keeps a look-alike from matching.
 */
export function verdictOf<Scored extends { readonly pseudonym: number; readonly score: number }>(
  hands: readonly Scored[],
  records: ReadonlyMap<number, Access>,
  policy: Policy,
): Verdict<Scored> {
  const threshold = thresholdOf(policy);
  const [passed, ...others] = hands
    .filter(({ score }) => passes(score, threshold))
    .sort((a, b) => b.score - a.score || a.pseudonym - b.pseudonym);
  if (!passed) return { outcome: 'no-match', threshold };
  if (others.some(({ pseudonym }) => pseudonym !== passed.pseudonym))
    return { outcome: 'ambiguous', threshold, passed };
  const record = records.get(passed.pseudonym);
  if (!record) return { outcome: 'no-match', threshold };
  const reason = denialOf(record, policy);
  return reason ? { outcome: 'no-match', threshold, passed, reason } : { outcome: 'match', threshold, passed };
}
