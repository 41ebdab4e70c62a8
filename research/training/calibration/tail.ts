/** From impostors' raw scores to the scale of the score. */
import { mean, median, quantile } from 'simple-statistics';
import { clamp } from '../../../src/image/plane.js';
import { type Calibration, rawScoreAt } from '../../../src/match/calibration.js';
import { fmrOfScore, scoreOfFmr } from '../../../src/match/score.js';
import { InputError } from '../../../src/util/errors.js';
import { Random } from '../../random.js';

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

/** An earlier calibration's tail counts for as much as this many pairs of hands in the new one's. */
const PRIOR_WEIGHT = LEAST_COUNT;

/** With an earlier calibration to lean on, a set too small for the rule of 30 is counted up to this share of its pairs of hands. */
const SMALL_SET_SHARE = 0.2;

type Scale = Pick<Calibration, 'knots' | 'measuredUpTo'>;

/** The raw score at each of `KNOT_SCORES`. */
interface Curve {
  readonly raws: readonly number[];
  readonly measuredUpTo: number;
}

const handsOf = ({ hands }: ImpostorPair): string => hands.toSorted().join();

const countHandPairs = (pairs: readonly ImpostorPair[]): number => new Set(pairs.map(handsOf)).size;

/** How many of the highest pairs come from this many different pairs of hands; −1 if there are no more than that. */
function pairsOfHighest(ranked: readonly ImpostorPair[], handPairs: number): number {
  const seen = new Set<string>();
  return ranked.findIndex((pair) => seen.add(handsOf(pair)).size > handPairs);
}

/** The raw scores that pairs, ranked from the highest, reach at these scores: upper bounds, over the choice of people. */
function boundsAt(ranked: readonly ImpostorPair[], scores: readonly number[]): number[] {
  const people = [...new Set(ranked.flatMap((pair) => pair.people))];
  const random = new Random('bootstrap');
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

/** An exponential tail: how much the raw score rises per point of the score, and how many pairs of hands say so. */
function fitTail(ranked: readonly ImpostorPair[], counted: number): { slope: number; handPairs: number } {
  const share = clamp(TAIL.pairs / ranked.length, TAIL.share, TAIL.mostShare);
  const tail = ranked.slice(0, Math.max(counted, share * ranked.length));
  if (new Set(tail.map(({ raw }) => raw.toPrecision(TELLING_DIGITS))).size < LEAST_DISTINCT * tail.length)
    throw new InputError('The highest impostor scores are tied, so no tail can be fitted. Remove copies of one image.');
  const meanExcess = mean(tail.map(({ raw }) => raw)) - tail[tail.length - 1].raw;
  return { slope: (meanExcess * Math.LN10) / 10, handPairs: countHandPairs(tail) };
}

/**
 * Counts the highest pairs down to the `counted`th, and goes on from there by `rise`. The tail is a floor under the
 * counted raw scores too, since marks on a sensor lift ordinary impostors more than they lift look-alikes.
 */
function rawsOf(
  ranked: readonly ImpostorPair[],
  counted: number,
  rise: (from: number, to: number) => number,
): number[] {
  const last = scoreOfFmr(counted / ranked.length);
  const bounds = boundsAt(
    ranked,
    KNOT_SCORES.map((score) => Math.min(score, last)),
  );
  const atLast = bounds[bounds.length - 1];
  return bounds.map((raw, knot) => Math.max(raw, atLast + rise(last, KNOT_SCORES[knot])));
}

const highestFirst = (pairs: readonly ImpostorPair[]): ImpostorPair[] => pairs.toSorted((a, b) => b.raw - a.raw);

/** Counted while many pairs of hands reach a score, and from there on an exponential tail. */
function ownCurve(pairs: readonly ImpostorPair[]): Curve {
  const ranked = highestFirst(pairs);
  const counted = pairsOfHighest(ranked, LEAST_COUNT);
  if (pairs.length < LEAST_PAIRS || counted < 0)
    throw new InputError(
      `Calibration needs at least ${LEAST_PAIRS} pairs of captures of different hands. Give more people.`,
    );
  const { slope, handPairs } = fitTail(ranked, counted);
  const widened = slope * (1 + TAIL_CAUTION / Math.sqrt(handPairs));
  const raws = rawsOf(ranked, counted, (from, to) => widened * (to - from));
  return { raws, measuredUpTo: scoreOfFmr(counted / pairs.length) };
}

/** Few pairs of hands tell little of the tail, so it is the weighted mean of their own and the prior's. */
function curveWithPrior(pairs: readonly ImpostorPair[], prior: Scale): Curve {
  const ranked = highestFirst(pairs);
  const counted = pairsOfHighest(ranked, Math.min(LEAST_COUNT, SMALL_SET_SHARE * countHandPairs(pairs)));
  if (counted <= 0) return { raws: KNOT_SCORES.map(() => 0), measuredUpTo: 0 };
  const { slope, handPairs } = fitTail(ranked, counted);
  const own = handPairs / (handPairs + PRIOR_WEIGHT);
  // A few people do give the median. Where that is higher than the prior says, its tail is taken to be as much wider.
  const stretch = Math.max(1, median(pairs.map(({ raw }) => raw)) / rawScoreAt(prior, scoreOfFmr(0.5)));
  const priorRise = (from: number, to: number): number => stretch * (rawScoreAt(prior, to) - rawScoreAt(prior, from));
  const raws = rawsOf(ranked, counted, (from, to) => own * slope * (to - from) + (1 - own) * priorRise(from, to));
  const byRule = pairsOfHighest(ranked, LEAST_COUNT);
  return { raws, measuredUpTo: byRule < 0 ? 0 : scoreOfFmr(byRule / pairs.length) };
}

/** At every score, the strictest curve sets the raw score. */
function strictest(curves: readonly Curve[]): Scale {
  const knots: [number, number][] = [[0, 0]];
  KNOT_SCORES.forEach((score, knot) => {
    const raw = Math.max(...curves.map(({ raws }) => raws[knot]));
    if (raw > knots[knots.length - 1][0]) knots.push([raw, score]);
  });
  return { knots, measuredUpTo: Math.floor(Math.min(...curves.map(({ measuredUpTo }) => measuredUpTo))) };
}

/** Each group holds the impostor pairs of one kind of capture. */
export function fitKnots(groups: readonly (readonly ImpostorPair[])[]): Scale {
  return strictest(groups.map(ownCurve));
}

/** For few people, who can show that a scale is too loose but never that it is too strict. No raw score gains. */
export function tightenKnots(prior: Scale, groups: readonly (readonly ImpostorPair[])[]): Scale {
  const floor = { raws: KNOT_SCORES.map((score) => rawScoreAt(prior, score)), measuredUpTo: prior.measuredUpTo };
  return strictest([floor, ...groups.map((pairs) => curveWithPrior(pairs, prior))]);
}
