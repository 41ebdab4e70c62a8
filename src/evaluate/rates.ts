// Error rates of 1:1 comparison (ISO/IEC 19795-1). A pair matches when its score is at or above the threshold.
// NaN is a refused capture: it matches at no threshold, so it is a miss among genuine pairs.

/** Scores in ascending order, with −∞ for NaN. */
export type Sorted = Float64Array;

export interface OperatingPoint {
  readonly threshold: number;
  readonly fmr: number;
  readonly fnmr: number;
}

export function sortScores(scores: ArrayLike<number>): Sorted {
  const sorted = new Float64Array(scores);
  for (let at = 0; at < sorted.length; at++) if (Number.isNaN(sorted[at])) sorted[at] = -Infinity;
  return sorted.sort();
}

/** The first whole number below `count` that passes a test which all later ones pass too, or else `count`. */
export function firstWhere(count: number, passes: (at: number) => boolean): number {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

export const countBelow = (scores: Sorted, value: number): number =>
  firstWhere(scores.length, (at) => scores[at] >= value);

export const countUpTo = (scores: Sorted, value: number): number =>
  firstWhere(scores.length, (at) => scores[at] > value);

/** How many of `count` trials may fail within `rate`. The nudge keeps 0.29 × 100 from rounding down to 28. */
export const allowedErrors = (rate: number, count: number): number => Math.floor(rate * count + 1e-9);

/** The error rates of one set of scores. A figure that needs a kind of pair of which there is none is NaN. */
export class ErrorRates {
  readonly genuine: Sorted;
  readonly impostor: Sorted;

  constructor(genuine: ArrayLike<number>, impostor: ArrayLike<number>) {
    this.genuine = sortScores(genuine);
    this.impostor = sortScores(impostor);
  }

  falseMatches(threshold: number): number {
    return this.impostor.length - countBelow(this.impostor, threshold);
  }

  misses(threshold: number): number {
    return countBelow(this.genuine, threshold);
  }

  at(threshold: number): OperatingPoint {
    const fmr = this.falseMatches(threshold) / this.impostor.length;
    return { threshold, fmr, fnmr: this.misses(threshold) / this.genuine.length };
  }

  /** The chance that a genuine pair outscores an impostor pair; a tie counts half. */
  auc(): number {
    let doubled = 0;
    for (const score of this.genuine) doubled += countBelow(this.impostor, score) + countUpTo(this.impostor, score);
    return doubled / 2 / this.genuine.length / this.impostor.length;
  }

  /** The observed score at which FMR and FNMR are nearest; of two equally near, the lower. */
  equalErrorPoint(): OperatingPoint {
    const { genuine, impostor } = this;
    // FNMR − FMR in whole numbers, so that ties are exact. It never falls as the threshold rises.
    const gap = (score: number): number =>
      this.misses(score) * impostor.length - this.falseMatches(score) * genuine.length;
    const candidates = [genuine, impostor]
      .flatMap((scores) => {
        const crossing = firstWhere(scores.length, (at) => gap(scores[at]) >= 0);
        return [scores[crossing - 1], scores[crossing]];
      })
      .filter(Number.isFinite);
    const [nearest = Infinity] = candidates.sort((a, b) => Math.abs(gap(a)) - Math.abs(gap(b)) || a - b);
    return this.at(nearest);
  }

  /** The mean of FMR and FNMR where they are nearest. */
  eer(): number {
    const { fmr, fnmr } = this.equalErrorPoint();
    return (fmr + fnmr) / 2;
  }

  /** The highest score that must be rejected to keep the false match rate within `fmr`. */
  highestRejected(fmr: number): number {
    return this.impostor[this.impostor.length - 1 - allowedErrors(fmr, this.impostor.length)] ?? -Infinity;
  }

  /** The lowest FNMR of any threshold whose FMR is within `fmr`. */
  fnmrAt(fmr: number): number {
    return this.impostor.length === 0 ? NaN : countUpTo(this.genuine, this.highestRejected(fmr)) / this.genuine.length;
  }
}
