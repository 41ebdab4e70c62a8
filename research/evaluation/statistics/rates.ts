// Error rates of 1:1 comparison (ISO/IEC 19795-1). A pair matches when its score is at or above the threshold.
// NaN is a refused capture, which matches at no threshold. With those pairs in, `fmr` and `fnmr` are the standard's
// FAR and FRR; the rates of `completed()` are its FMR and FNMR.
import { Distribution, firstWhere } from './distribution.js';

export interface OperatingPoint {
  readonly threshold: number;
  readonly fmr: number;
  readonly fnmr: number;
}

type Scores = ArrayLike<number> | Distribution;

const distributionOf = (scores: Scores): Distribution =>
  scores instanceof Distribution ? scores : Distribution.taking(new Float64Array(scores));

/** The error rates of one set of scores. A figure that needs a kind of pair of which there is none is NaN. */
export class ErrorRates {
  readonly genuine: Distribution;
  readonly impostor: Distribution;
  private ofCompleted?: ErrorRates;

  constructor(genuine: Scores, impostor: Scores) {
    this.genuine = distributionOf(genuine);
    this.impostor = distributionOf(impostor);
  }

  completed(): ErrorRates {
    return (this.ofCompleted ??= new ErrorRates(this.genuine.completed(), this.impostor.completed()));
  }

  falseMatches(threshold: number): number {
    return this.impostor.total - this.impostor.below(threshold);
  }

  falseNonMatches(threshold: number): number {
    return this.genuine.below(threshold);
  }

  at(threshold: number): OperatingPoint {
    const fmr = this.falseMatches(threshold) / this.impostor.total;
    return { threshold, fmr, fnmr: this.falseNonMatches(threshold) / this.genuine.total };
  }

  /** The chance that a genuine pair outscores an impostor pair; a tie counts half. */
  auc(): number {
    const { genuine, impostor } = this;
    // Most impostors lie below the lowest genuine score, and a search passes them faster than steps do.
    let below = firstWhere(impostor.scores.length, (at) => impostor.scores[at] >= genuine.scores[0]);
    let doubled = 0;
    let upTo = 0;
    for (let at = 0; at < genuine.scores.length; at++) {
      const score = genuine.scores[at];
      while (below < impostor.scores.length && impostor.scores[below] < score) below++;
      upTo = Math.max(upTo, below);
      while (upTo < impostor.scores.length && impostor.scores[upTo] <= score) upTo++;
      doubled += (genuine.lowest(at + 1) - genuine.lowest(at)) * (impostor.lowest(below) + impostor.lowest(upTo));
    }
    return doubled / 2 / genuine.total / impostor.total;
  }

  /** The observed score at which FMR and FNMR are nearest; of two equally near, the lower. */
  equalErrorPoint(): OperatingPoint {
    const { genuine, impostor } = this;
    // FNMR − FMR in whole numbers, so that ties are exact. It never falls as the threshold rises.
    const gap = (score: number): number =>
      this.falseNonMatches(score) * impostor.total - this.falseMatches(score) * genuine.total;
    const candidates = [genuine.finite(), impostor.finite()]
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

  /** The lowest FNMR of any threshold whose FMR is within `fmr`. */
  fnmrAt(fmr: number): number {
    const { genuine, impostor } = this;
    if (impostor.total === 0) return NaN;
    // The nudge keeps 0.29 × 100 from falling short of 29.
    const allowed = fmr * impostor.total + 1e-9;
    const rejected = firstWhere(impostor.scores.length, (count) => impostor.total - impostor.lowest(count) <= allowed);
    return genuine.upTo(impostor.scores[rejected - 1] ?? -Infinity) / genuine.total;
  }
}

/** Visits each trial with the numbers of the two people in it. Nothing is copied, however many there are. */
export type Trials = (visit: (score: number, genuine: boolean, person: number, other: number) => void) => void;

export function ratesOf(trials: Trials): ErrorRates {
  const counts = [0, 0];
  trials((_, genuine) => counts[Number(genuine)]++);
  const columns = counts.map((count) => new Float64Array(count));
  trials((score, genuine) => (columns[Number(genuine)][--counts[Number(genuine)]] = score));
  return new ErrorRates(Distribution.taking(columns[1]), Distribution.taking(columns[0]));
}
