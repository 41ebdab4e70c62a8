/** From impostors' raw scores to the scale of the score. */
import { mean, quantile } from 'simple-statistics';
import { clamp } from '../../../src/image/plane.js';
import type { Calibration } from '../../../src/match/calibration.js';
import { fmrOfScore, scoreOfFmr } from '../../../src/match/score.js';
import { InputError } from '../../../src/util/errors.js';
import { Random } from '../../../src/util/random.js';

export interface ImpostorPair {
  readonly raw: number;
  /** Pairs that share a person or a hand are far from independent. */
  readonly people: readonly [number, number];
  readonly hands: readonly [number, number];
}

const KNOT_SCORES = [0.5, 1.5, 3, 5, 7.5, 10, 12.5, 15, 17.5, 20, 25, 30, 35, 40, 45, 50, 60, 80, 100, 120];

/** A rate counts as measured while this many different pairs of hands reach it (the rule of 30 in ISO/IEC 19795-1). */
const LEAST_COUNT = 30;
export const LEAST_PAIRS = 5 * LEAST_COUNT;

/** The tail is fitted to this share of the pairs, the highest, or to at least this many. Lower down it falls more slowly. */
const TAIL = { share: 0.015, pairs: 300, mostShare: 0.1 };

/** A tail in which fewer of the values differ is made of copies, and its slope means nothing. */
const LEAST_DISTINCT = 0.5;
const TELLING_DIGITS = 6;

/** The tail's slope is widened by this many standard errors: a one-sided 95% bound. */
const TAIL_CAUTION = 1.645;

/** The people are drawn anew this often, and each measured knot is the one-sided 95% bound over the draws. */
const BOOTSTRAP = { draws: 200, confidence: 0.95 };

const handsOf = ({ hands }: ImpostorPair): string => hands.toSorted().join();

/** The raw scores that pairs, ranked from the highest, reach at these scores: upper bounds, over the choice of people. */
function boundsAt(ranked: readonly ImpostorPair[], scores: readonly number[]): number[] {
  const [people, random] = [[...new Set(ranked.flatMap((pair) => pair.people))], new Random('bootstrap')];
  const draws = Array.from({ length: BOOTSTRAP.draws }, () => {
    // The Bayesian bootstrap: no person drops out altogether, so a small set never runs empty.
    const counts = new Map(people.map((person) => [person, -Math.log(1 - random.next())]));
    let total = 0;
    const passed = ranked.map(({ people: [a, b] }) => (total += Number(counts.get(a)) * Number(counts.get(b))));
    return scores.map((score) => ranked[passed.findIndex((weight) => weight >= fmrOfScore(score) * total)].raw);
  });
  return scores.map((_, k) =>
    quantile(
      draws.map((raws) => raws[k]),
      BOOTSTRAP.confidence,
    ),
  );
}

/** How much the raw score rises per point of the score, in an exponential tail. */
function tailSlope(tail: readonly ImpostorPair[]): number {
  if (new Set(tail.map(({ raw }) => raw.toPrecision(TELLING_DIGITS))).size < LEAST_DISTINCT * tail.length)
    throw new InputError('The highest impostor scores are tied, so no tail can be fitted. Remove copies of one image.');
  const meanExcess = mean(tail.map(({ raw }) => raw)) - tail[tail.length - 1].raw;
  return (meanExcess * (1 + TAIL_CAUTION / Math.sqrt(new Set(tail.map(handsOf)).size)) * Math.LN10) / 10;
}

/** The raw score at each knot: counted while many pairs of hands reach it, and from there on an exponential tail. */
function boundedCurve(pairs: readonly ImpostorPair[]): { raws: number[]; measuredUpTo: number } {
  const ranked = pairs.toSorted((a, b) => b.raw - a.raw);
  const seen = new Set<string>();
  const lastCounted = ranked.findIndex((pair) => seen.add(handsOf(pair)).size > LEAST_COUNT);
  if (pairs.length < LEAST_PAIRS || lastCounted < 0)
    throw new InputError(
      `Calibration needs at least ${LEAST_PAIRS} pairs of captures of different hands. Give more people.`,
    );
  const share = clamp(TAIL.pairs / pairs.length, TAIL.share, TAIL.mostShare);
  const slope = tailSlope(ranked.slice(0, Math.max(lastCounted, share * pairs.length)));
  const measuredUpTo = scoreOfFmr(lastCounted / pairs.length);
  const counted = boundsAt(
    ranked,
    KNOT_SCORES.map((score) => Math.min(score, measuredUpTo)),
  );
  return {
    raws: counted.map((raw, knot) => raw + slope * Math.max(0, KNOT_SCORES[knot] - measuredUpTo)),
    measuredUpTo,
  };
}

/** Each group holds the impostor pairs of one kind of capture. At every score, the worst kind sets the raw score. */
export function fitKnots(groups: readonly (readonly ImpostorPair[])[]): Pick<Calibration, 'knots' | 'measuredUpTo'> {
  const curves = groups.map(boundedCurve);
  const knots: [number, number][] = [[0, 0]];
  KNOT_SCORES.forEach((score, knot) => {
    const raw = Math.max(...curves.map(({ raws }) => raws[knot]));
    if (raw > knots[knots.length - 1][0]) knots.push([raw, score]);
  });
  return { knots, measuredUpTo: Math.floor(Math.min(...curves.map(({ measuredUpTo }) => measuredUpTo))) };
}
