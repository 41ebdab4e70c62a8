// Confidence intervals by resampling people, since the pairs of one person are not independent trials.
// A person drawn k times counts k times in their own pairs, and k·m times against a person drawn m times.
import { quantile } from 'simple-statistics';
import { Random } from '../../random.js';
import { Distribution, ranked } from './distribution.js';
import { type Estimate, type Interval, RULE_OF_THREE } from './intervals.js';
import { ErrorRates, type Trials } from './rates.js';

export const CONFIDENCE = 0.95;
export const RESAMPLES = 1000;

/** Fewer people give too few distinct resamples to tell anything. */
export const MIN_PEOPLE = 5;

/** Of each kind of trial, this many of the worst are resampled exactly, and a random as many stand for the rest. */
const KEPT_TRIALS = 50_000;

export interface Resampled extends Estimate {
  /** The value in each resample. Systems tested on the same people, with one seed, get the same resamples. */
  readonly resamples: readonly number[];
}

export type Statistic = (rates: ErrorRates) => number;

interface Kept {
  readonly score: number;
  readonly person: number;
  readonly other: number;
  readonly isWorst: boolean;
}

/**
 * The trials of one kind, and how to weigh them by the number of times that each person was drawn. `nobody` is a place
 * in the draws that is always 1: the partner of a trial within one person.
 */
function keep(
  trials: Trials,
  all: Distribution,
  genuine: boolean,
  nobody: number,
  random: Random,
): (draws: Float64Array) => Distribution {
  const cut = genuine ? (all.scores[KEPT_TRIALS] ?? Infinity) : (all.scores.at(-1 - KEPT_TRIALS) ?? -Infinity);
  const others = genuine ? all.total - all.below(cut) : all.upTo(cut);
  const kept: Kept[] = [];
  trials((raw, isGenuine, person, other) => {
    if (isGenuine !== genuine) return;
    const score = ranked(raw);
    const isWorst = genuine ? score < cut : score > cut;
    if (isWorst || random.chance(KEPT_TRIALS / others)) kept.push({ score, person, other, isWorst });
  });
  kept.sort((a, b) => a.score - b.score || 0);

  const standsFor = others / kept.filter((trial) => !trial.isWorst).length;
  const weights = Float64Array.from(kept, (trial) => (trial.isWorst ? 1 : standsFor));
  const people = Int32Array.from(kept, (trial) => trial.person);
  const partners = Int32Array.from(kept, ({ person, other }) => (person === other ? nobody : other));
  const cumulative = new Float64Array(kept.length + 1);
  const distribution = new Distribution(
    Float64Array.from(kept, (trial) => trial.score),
    cumulative,
  );
  return (draws) => {
    accumulate(weights, people, partners, draws, cumulative);
    return distribution;
  };
}

/** Nearly all of a report's time goes here, so it has no branch and reads no closure. */
function accumulate(
  weights: Float64Array,
  people: Int32Array,
  partners: Int32Array,
  draws: Float64Array,
  cumulative: Float64Array,
): void {
  let sum = 0;
  for (let at = 0; at < weights.length; at++) {
    sum += weights[at] * (draws[people[at]] * draws[partners[at]]);
    cumulative[at + 1] = sum;
  }
}

function peopleIn(trials: Trials): number[] {
  const seen: boolean[] = [];
  trials((_score, _genuine, person, other) => (seen[person] = seen[other] = true));
  return Object.keys(seen).map(Number);
}

function percentileInterval(resamples: readonly number[]): Interval | null {
  const values = resamples.filter(Number.isFinite);
  return values.length === 0 ? null : [quantile(values, (1 - CONFIDENCE) / 2), quantile(values, (1 + CONFIDENCE) / 2)];
}

/**
 * The paired bootstrap of `a` − `b`: people who are hard for both systems cancel out. Resampling finds no disagreement
 * where the trials showed none, so the interval reaches at least as far as the rule of three on either side.
 */
export function difference(a: Resampled, b: Resampled, trials: number): Estimate {
  const value = a.value - b.value;
  const unseen = RULE_OF_THREE / trials;
  const found = percentileInterval(a.resamples.map((resample, at) => resample - b.resamples[at]));
  if (found === null) return { value, interval: null };
  const [low, high] = [Math.min(found[0], value - unseen), Math.max(found[1], value + unseen)];
  return { value, interval: [Math.max(-1, low), Math.min(1, high)] };
}

/** Each statistic of `rates`, which are those of `trials`, with its percentile interval. All lie from 0 to 1. */
export function estimate<Name extends string>(
  trials: Trials,
  rates: ErrorRates,
  statistics: Record<Name, Statistic>,
  seed: number,
): Record<Name, Resampled> {
  const people = peopleIn(trials);
  const nobody = (people.at(-1) ?? 0) + 1;
  const thinning = new Random('bootstrap trials', seed);
  const genuine = keep(trials, rates.genuine, true, nobody, thinning);
  const impostor = keep(trials, rates.impostor, false, nobody, thinning);
  const entries = Object.entries<Statistic>(statistics);
  const draws = new Float64Array(nobody + 1);
  const measure = (): number[] => {
    const resampled = new ErrorRates(genuine(draws), impostor(draws));
    return entries.map(([, statistic]) => statistic(resampled));
  };

  draws.fill(1);
  const unsampled = measure();
  const random = new Random('bootstrap people', seed);
  const resamples = Array.from({ length: people.length < MIN_PEOPLE ? 0 : RESAMPLES }, () => {
    draws.fill(0, 0, nobody);
    people.forEach(() => draws[random.pick(people)]++);
    return measure();
  });

  const estimates = entries.map(([name, statistic], at) => {
    const value = statistic(rates);
    // The shift is zero unless trials were thinned, and then takes out the error of that.
    const values = resamples.map((resample) => Math.min(1, Math.max(0, resample[at] + (value - unsampled[at]))));
    return [name, { value, interval: percentileInterval(values), resamples: values }];
  });
  return Object.fromEntries(estimates) as Record<Name, Resampled>;
}
