import { Distribution } from './distribution.js';
import { ErrorRates } from './rates.js';
import type { ScoreSet } from './score-set.js';

/** Visits each trial with the numbers of the two people in it. Nothing is copied, however many there are. */
export type Trials = (visit: (score: number, genuine: boolean, person: number, other: number) => void) => void;

export function trialsOf(set: ScoreSet, include: (pair: number) => boolean = () => true): Trials {
  const { scores, probes, references, personOf } = set;
  return (visit) => {
    for (let pair = 0; pair < scores.length; pair++) {
      if (include(pair)) visit(scores[pair], set.isGenuine(pair), personOf[probes[pair]], personOf[references[pair]]);
    }
  };
}

export function ratesOf(trials: Trials): ErrorRates {
  const counts = [0, 0];
  trials((_, genuine) => counts[Number(genuine)]++);
  const columns = counts.map((count) => new Float64Array(count));
  trials((score, genuine) => (columns[Number(genuine)][--counts[Number(genuine)]] = score));
  return new ErrorRates(Distribution.taking(columns[1]), Distribution.taking(columns[0]));
}
