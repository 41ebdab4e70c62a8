// How many genuine pairs would survive each stage of a search in a gallery far larger than the dataset.
// Synthetic hands are easy to tell from real ones, so the gallery is taken to score as the dataset's impostors do.
import { groupBy } from '../../../src/util/group-by.js';
import { INDEX_REFERENCES, listLengthFor, SHORTLIST_HANDS } from '../../../verify/limits.js';
import { Distribution } from '../statistics/distribution.js';
import type { ScoreSet } from '../scores/score-set.js';
import { supports } from './verification.js';

const PROJECTED_HANDS = [1000, 10_000, 100_000];

/** Fewer pairs of different hands, as among 45, cannot stand for a gallery, however many images each hand has. */
const LEAST_HAND_PAIRS = 1000;

/** How many hands the index passes on for a clear probe, and how many of them the cheap ranking does. */
export interface StageSizes {
  readonly index: number;
  readonly shortlist: number;
}

export interface ProjectedRecall {
  readonly hands: number;
  readonly keeps: StageSizes;
  /** The share of compared genuine pairs left after the first stage, and after both. Null with too few hands. */
  readonly index: number | null;
  readonly shortlist: number | null;
}

/** The chance of fewer than `limit` successes in `trials` of one `chance`: the binomial sum, in logarithms. */
function chanceOfFewer(limit: number, trials: number, chance: number): number {
  if (limit > trials || chance === 0) return 1;
  if (chance === 1) return 0;
  let sum = 0;
  for (let count = 0, log = trials * Math.log1p(-chance); count < limit; count++) {
    sum += Math.exp(log);
    log += Math.log(((trials - count) / (count + 1)) * (chance / (1 - chance)));
  }
  return Math.min(1, sum);
}

/**
 * Both sets have the same pairs. A genuine pair survives a stage if fewer other hands than the stage keeps score as
 * high, each doing so as often as the impostor pairs did. The second stage meets only the impostors that the first keeps.
 */
export function projectRecall(
  embedding: ScoreSet,
  ranking: ScoreSet,
  keeps: StageSizes = { index: INDEX_REFERENCES, shortlist: SHORTLIST_HANDS },
): ProjectedRecall[] {
  const compared = [...embedding.scores.keys()].filter((pair) => !Number.isNaN(embedding.scores[pair]));
  const genuine = compared.filter((pair) => embedding.isGenuine(pair));
  const impostors = compared.filter((pair) => !embedding.isGenuine(pair));
  const scoresOf = ({ scores }: ScoreSet, pairs: readonly number[]): Distribution =>
    Distribution.taking(Float64Array.from(pairs, (pair) => scores[pair]));
  const byEmbedding = scoresOf(embedding, impostors);
  const handPairs = new Set<number>();
  for (const pair of impostors) {
    const [a, b] = [embedding.handOf[embedding.probes[pair]], embedding.handOf[embedding.references[pair]]];
    handPairs.add(Math.min(a, b) * embedding.hands + Math.max(a, b));
  }

  const byListLength = groupBy(genuine, (pair) => {
    const { quality } = embedding.images[embedding.probes[pair]];
    return quality === undefined ? keeps.index : listLengthFor({ quality });
  });

  return PROJECTED_HANDS.map((hands) => {
    const survives = (rivals: Distribution, score: number, kept: number): number =>
      chanceOfFewer(kept, hands - 1, (rivals.total - rivals.below(score)) / impostors.length);
    let index = 0;
    let shortlist = 0;
    for (const [length, pairs] of byListLength) {
      const least = byEmbedding.scores.at(-Math.ceil((impostors.length * length) / hands)) ?? -Infinity;
      const listed = impostors.filter((pair) => embedding.scores[pair] >= least);
      const byRanking = scoresOf(ranking, listed);
      for (const pair of pairs) {
        const first = survives(byEmbedding, embedding.scores[pair], length);
        index += first;
        shortlist += first * survives(byRanking, ranking.scores[pair], keeps.shortlist);
      }
    }
    // A stage that keeps less than a few pairs of hands' worth would seem to lose nothing.
    const share = (sum: number, kept: number): number | null =>
      genuine.length > 0 && handPairs.size >= LEAST_HAND_PAIRS && supports(handPairs.size, kept / hands)
        ? sum / genuine.length
        : null;
    return { hands, keeps, index: share(index, keeps.index), shortlist: share(shortlist, keeps.shortlist) };
  });
}
