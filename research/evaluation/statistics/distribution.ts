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

/** A refused capture ranks below every score. */
export const ranked = (score: number): number => (Number.isNaN(score) ? -Infinity : score);

/** Scores in ascending order. Each counts once, unless the bootstrap gives them weights. */
export class Distribution {
  /** `cumulative` rises by each score's weight, and is one longer than `scores`. */
  constructor(
    readonly scores: Float64Array,
    private readonly cumulative?: Float64Array,
  ) {}

  /** Sorts `scores` in place, since there may be tens of millions. */
  static taking(scores: Float64Array): Distribution {
    for (let at = 0; at < scores.length; at++) scores[at] = ranked(scores[at]);
    return new Distribution(scores.sort());
  }

  get total(): number {
    return this.lowest(this.scores.length);
  }

  /** The weight of the `count` lowest scores. */
  lowest(count: number): number {
    return this.cumulative ? this.cumulative[count] - this.cumulative[0] : count;
  }

  below(value: number): number {
    return this.lowest(firstWhere(this.scores.length, (at) => this.scores[at] >= value));
  }

  upTo(value: number): number {
    return this.lowest(firstWhere(this.scores.length, (at) => this.scores[at] > value));
  }

  /** Without the pairs that had a refused capture. It shares this one's memory. */
  completed(): Distribution {
    const refused = firstWhere(this.scores.length, (at) => this.scores[at] > -Infinity);
    return new Distribution(this.scores.subarray(refused), this.cumulative?.subarray(refused));
  }

  /** The scores of the pairs that were compared. */
  finite(): Float64Array {
    return this.completed().scores;
  }
}
