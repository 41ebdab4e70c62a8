// Figures with confidence intervals, and what can be said where few errors or none were seen.

export type Interval = readonly [low: number, high: number];

export interface Estimate {
  readonly value: number;
  /** Null where there are too few people. */
  readonly interval: Interval | null;
}

/** Some figures by name, and the interval of each. */
export type Estimated<Name extends string> = Readonly<Record<Name, number>> & {
  readonly intervals: Readonly<Record<Name, Interval | null>>;
};

/** A point of a trade-off: the rate of failures at a given rate of false matches, and the interval of the former. */
export type RateAt<Given extends string, Found extends string> = Readonly<Record<Given | Found, number>> &
  Pick<Estimate, 'interval'>;

/** With no error in n independent trials, the rate is under 3/n with 95% confidence. */
export const RULE_OF_THREE = 3;

/** The interval of an error rate. Resampling finds no error where there was none, so then the rule of three bounds it. */
export function errorInterval({ value, interval }: Estimate, trials: number): Interval | null {
  if (value !== 0 || interval === null) return interval;
  return [0, Math.min(1, Math.max(interval[1], RULE_OF_THREE / trials))];
}

/** The interval of the share of successes from that of the errors, or the other way round. */
export const complement = (bounds: Interval | null): Interval | null => bounds && [1 - bounds[1], 1 - bounds[0]];

export function successInterval({ value, interval }: Estimate, trials: number): Interval | null {
  return complement(errorInterval({ value: 1 - value, interval: complement(interval) }, trials));
}
