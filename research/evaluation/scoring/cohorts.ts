// Lowers each pair's score as a verification would, in a gallery with one reference of each hand but for the pair's two subjects.
import { type Cohort, cohortFactor, lowered, type Rival, withoutSecondName } from '../../../verify/cohort.js';
import { INDEX_REFERENCES } from '../../../verify/limits.js';
import type { Measure } from '../metrics.js';
import type { ScoreSet } from '../scores/score-set.js';
import type { Extracted, Extractions, Extractor } from './extraction.js';

interface PairScorer extends Extractor {
  scoresOf(probe: Extracted, references: readonly Extracted[], method: Measure): Promise<number[]>;
  rivalScoresOf(probe: Extracted, rivals: readonly Extracted[]): Promise<number[]>;
  inBatches(stage: string, set: ScoreSet, size: number, work: (pairs: number[]) => Promise<void>): Promise<void>;
}

/** The first usable reference of each hand. */
function enrolledImages(set: ScoreSet, extractions: Extractions): number[] {
  const usable = [...new Set(set.references)].filter((image) => extractions[image]).sort((a, b) => b - a);
  return [...new Map(usable.map((image) => [set.handOf[image], image])).values()];
}

export async function withCohorts(scorer: PairScorer, set: ScoreSet, least: number): Promise<ScoreSet> {
  const { scale } = scorer.recogniser;
  const extractions = await scorer.extract(set);
  const enrolled = enrolledImages(set, extractions);
  const scoresOf = (image: number, others: readonly number[], method: Measure): Promise<number[]> => {
    const [own, ...references] = [image, ...others].map((one) => extractions[one] as Extracted);
    return method === 'full' ? scorer.rivalScoresOf(own, references) : scorer.scoresOf(own, references, method);
  };
  const bestFirst = async (image: number, others: readonly number[], method: Measure): Promise<number[]> => {
    const scores = await scoresOf(image, others, method);
    return [...others.keys()].sort((a, b) => scores[b] - scores[a]).map((at) => others[at]);
  };

  /** `pairs` are some of the set's that have this image as their probe, whose scores need not be found again. */
  async function rankedFor(image: number, pairs: readonly number[] = []): Promise<Cohort> {
    const others = enrolled.filter((other) => set.personOf[other] !== set.personOf[image]);
    const listed = (await bestFirst(image, others, 'index')).slice(0, INDEX_REFERENCES);
    const ranking = await bestFirst(image, listed, 'shortlist');
    const known = new Map<number, Rival | Promise<Rival>>();
    const listedImages = new Set(ranking);
    for (const pair of pairs) {
      const other = set.references[pair];
      if (listedImages.has(other)) known.set(other, { pseudonym: set.personOf[other], score: set.scores[pair] });
    }
    return {
      hands: enrolled.length,
      async rivals(count, leftOut) {
        const nearest = ranking.filter((other) => !leftOut.includes(set.personOf[other])).slice(0, count);
        const missing = nearest.filter((other) => !known.has(other));
        const scores = scoresOf(image, missing, 'full');
        const rivalAt = async (at: number): Promise<Rival> => ({
          pseudonym: set.personOf[missing[at]],
          score: (await scores)[at],
        });
        for (const [at, other] of missing.entries()) known.set(other, rivalAt(at));
        const rivals = await Promise.all(nearest.map((other) => known.get(other) as Rival | Promise<Rival>));
        return rivals.sort((a, b) => b.score - a.score);
      },
    };
  }
  const cohorts: Promise<Cohort>[] = [];
  const cohortOf = (image: number, pairs?: readonly number[]): Promise<Cohort> =>
    (cohorts[image] ??= rankedFor(image, pairs));

  const scores = set.scores.slice();
  async function lower(pair: number, batch: readonly number[]): Promise<void> {
    const probe = set.probes[pair];
    const reference = set.references[pair];
    if (!(scores[pair] >= least)) return;
    const cohort = await cohortOf(probe, batch);
    const leftOut = [set.personOf[probe], set.personOf[reference]];
    const claim = await withoutSecondName({ score: scores[pair], leftOut }, cohort);
    const factor = await cohortFactor(scale, claim, cohort, () => cohortOf(reference));
    scores[pair] = lowered(scale, scores[pair], factor);
  }
  await scorer.inBatches('Comparing with the cohorts', set, Infinity, async (batch) => {
    for (const pair of batch) await lower(pair, batch);
  });
  return set.withScores(scores);
}
