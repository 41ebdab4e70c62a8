/** From impostors' raw scores to the scale of the score. */
import { quantile } from 'simple-statistics';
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

/** The tail is fitted to this share of the pairs, the highest. */
const TAIL_SHARE = 0.05;

/** A tail in which fewer of the values differ is made of copies, and its slope means nothing. */
const LEAST_DISTINCT = 0.5;
const TELLING_DIGITS = 6;

/** The people are drawn anew this often, and each knot is the one-sided 95% bound over the draws. */
const BOOTSTRAP = { draws: 200, confidence: 0.95 };

/** The raw score at each knot: counted up to `countedUpTo`, and from there on an exponential tail. */
function curveOf(ranked: readonly ImpostorPair[], weights: readonly number[], countedUpTo: number): number[] {
  const total = weights.reduce((sum, weight) => sum + weight);
  function rankAt(share: number): number {
    let rank = 0;
    for (let passed = weights[0]; passed < share * total && rank < ranked.length - 1;) passed += weights[++rank];
    return rank;
  }
  const at = (score: number): number => ranked[rankAt(fmrOfScore(score))].raw;
  const tailFrom = Math.min(scoreOfFmr(TAIL_SHARE), countedUpTo);
  const start = rankAt(fmrOfScore(tailFrom));
  let excess = 0;
  for (let rank = 0; rank < start; rank++) excess += weights[rank] * (ranked[rank].raw - ranked[start].raw);
  const slope = ((excess / (fmrOfScore(tailFrom) * total)) * Math.LN10) / 10;
  const onwards = (from: number, score: number): number => at(from) + (score - from) * slope;
  return KNOT_SCORES.map((score) =>
    score <= countedUpTo ? at(score) : Math.max(onwards(tailFrom, score), onwards(countedUpTo, score)),
  );
}

function boundedCurve(pairs: readonly ImpostorPair[]): { raws: number[]; measuredUpTo: number } {
  const ranked = pairs.toSorted((a, b) => b.raw - a.raw);
  const seen = new Set<string>();
  const lastCounted = ranked.findIndex(({ hands }) => seen.add(hands.toSorted().join()).size > LEAST_COUNT);
  if (pairs.length < LEAST_PAIRS || lastCounted < 0)
    throw new InputError(
      `Calibration needs at least ${LEAST_PAIRS} pairs of captures of different hands. Give more people.`,
    );
  const tail = ranked.slice(0, Math.max(lastCounted, TAIL_SHARE * ranked.length));
  if (new Set(tail.map(({ raw }) => raw.toPrecision(TELLING_DIGITS))).size < LEAST_DISTINCT * tail.length)
    throw new InputError('The highest impostor scores are tied, so no tail can be fitted. Remove copies of one image.');
  const measuredUpTo = scoreOfFmr(lastCounted / ranked.length);
  const [people, random] = [[...new Set(pairs.flatMap((pair) => pair.people))], new Random('bootstrap')];
  const curves = Array.from({ length: BOOTSTRAP.draws }, () => {
    // The Bayesian bootstrap: no person drops out altogether, so a small set never runs empty.
    const counts = new Map(people.map((person) => [person, -Math.log(1 - random.next())]));
    const weights = ranked.map(({ people: [a, b] }) => Number(counts.get(a)) * Number(counts.get(b)));
    return curveOf(ranked, weights, measuredUpTo);
  });
  const bound = (knot: number): number =>
    quantile(
      curves.map((curve) => curve[knot]),
      BOOTSTRAP.confidence,
    );
  return { raws: KNOT_SCORES.map((_, knot) => bound(knot)), measuredUpTo };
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
