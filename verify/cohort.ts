/**
 * The cohort: a match must stand out from the agreement with other people's hands. A shadow, dirt or a glove that many
 * hands share raises that agreement too, whatever its pattern. Nothing is stored for it, and it never raises a score.
 */
import { rawScoreAt, type Scale, scoreOf } from '../src/match/calibration.js';
import { scoreOfFmr } from '../src/match/score.js';

export interface Rival {
  readonly pseudonym: number;
  readonly score: number;
}

/** The enrolled hands, as one pattern sees them. */
export interface Cohort {
  readonly hands: number;
  /** The scores of the `count` nearest that are of none of these subjects, best first. */
  rivals(count: number, leftOut: readonly number[]): Promise<Rival[]>;
}

export const COHORT_SIZE = 16;

/** A pattern that gives a score this high also leads the ranking, so the nearest few hands can clear the probe. */
const CLEARED = { score: 100, hands: 4 };

/** The best rival counts by this share, so that a pattern is noticed which only one other hand has. */
const BEST_SHARE = 0.8;

/** Rivals count from this raw score, which plain hands' look-alikes reach. With more, patterned impostors among people held out match. */
const USUAL_RIVALS = 1.2;

/** A probe that agrees this well with two subjects shows one hand under two names, and neither counts against the other. */
const TWO_NAMES_SCORE = 100;

/** A hand's own cohort seldom takes this much from it. */
const SHARED_PATTERN_FACTOR = 1.15;

/** How far a pattern's rivals agree with it beyond what usual ones do. */
function excessOf(scale: Scale, rivals: readonly Rival[], hands: number): number {
  if (rivals.length === 0) return 1;
  // Among more hands the nearest agree better by chance alone, which a search's threshold pays for already.
  const byChance = scoreOfFmr(Math.min(1, COHORT_SIZE / hands));
  const betterHalf = rivals
    .slice(0, Math.ceil(rivals.length / 2))
    .map(({ score }) => rawScoreAt(scale, score - byChance));
  const level = Math.max(BEST_SHARE * betterHalf[0], betterHalf.reduce((sum, raw) => sum + raw) / betterHalf.length);
  return Math.max(1, level / USUAL_RIVALS);
}

/** A score before the cohort, and the subjects whom the cohort leaves out: at least those of the pair. */
export interface Claim {
  readonly score: number;
  readonly leftOut: readonly number[];
}

/** For a verification: also leaves out the subject under whose name the same hand is enrolled again, if there is one. */
export async function withoutSecondName({ score, leftOut }: Claim, ofProbe: Cohort): Promise<Claim> {
  const [nearest] = score >= TWO_NAMES_SCORE ? await ofProbe.rivals(CLEARED.hands, leftOut) : [];
  return { score, leftOut: nearest?.score >= TWO_NAMES_SCORE ? [...leftOut, nearest.pseudonym] : leftOut };
}

/** What divides a pair's raw score: the geometric mean of the probe's excess and the reference's. */
export async function cohortFactor(
  scale: Scale,
  { score, leftOut }: Claim,
  ofProbe: Cohort,
  ofReference: () => Promise<Cohort>,
): Promise<number> {
  const excessIn = async (cohort: Cohort, count: number): Promise<number> =>
    excessOf(scale, await cohort.rivals(count, leftOut), cohort.hands);
  if (score >= CLEARED.score && (await excessIn(ofProbe, CLEARED.hands)) === 1) return 1;
  return Math.sqrt((await excessIn(ofProbe, COHORT_SIZE)) * (await excessIn(await ofReference(), COHORT_SIZE)));
}

export const lowered = (scale: Scale, score: number, factor: number): number =>
  factor === 1 ? score : scoreOf(scale, rawScoreAt(scale, score) / factor);

/** Whether a failure under this factor is put down to something that many hands share. */
export const showsSharedPattern = (factor: number): boolean => factor >= SHARED_PATTERN_FACTOR;
