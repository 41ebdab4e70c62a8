// Lowers each pair's score as a verification would, in a gallery with one reference of each hand but for the pair's two subjects.
import pMap from 'p-map';
import type { Recogniser } from '../../../src/engine/types.js';
import type { Progress } from '../../../src/util/progress.js';
import { type Cohort, cohortFactor, lowered, type Rival, withoutSecondName } from '../../../verify/cohort.js';
import { INDEX_REFERENCES } from '../../../verify/limits.js';
import type { Method } from '../metrics.js';
import { ScoreSet } from '../scores/score-set.js';
import { concurrencyOf, type Extracted, type Extractions } from './extraction.js';

export type Compare = (probe: Extracted, references: readonly Extracted[], method: Method) => Promise<number[]>;

/** The first usable reference of each hand. */
function enrolledImages(set: ScoreSet, extractions: Extractions): number[] {
  const usable = [...new Set(set.references)].filter((image) => extractions[image]).sort((a, b) => b - a);
  return [...new Map(usable.map((image) => [set.handOf[image], image])).values()];
}

export async function withCohorts(
  set: ScoreSet,
  extractions: Extractions,
  {
    recogniser,
    compare,
    least,
    progress,
  }: { recogniser: Recogniser; compare: Compare; least: number; progress?: Progress },
): Promise<ScoreSet> {
  const enrolled = enrolledImages(set, extractions);
  const scoresOf = (image: number, others: readonly number[], method: Method): Promise<number[]> => {
    const [own, ...references] = [image, ...others].map((one) => extractions[one] as Extracted);
    return compare(own, references, method);
  };
  const bestFirst = async (image: number, others: readonly number[], method: Method): Promise<number[]> => {
    const scores = await scoresOf(image, others, method);
    return [...others.keys()].sort((a, b) => scores[b] - scores[a]).map((at) => others[at]);
  };

  /** `pairs` are some of the set's that have this image as their probe, whose scores need not be found again. */
  async function rankedFor(image: number, pairs: readonly number[] = []): Promise<Cohort> {
    const others = enrolled.filter((other) => set.personOf[other] !== set.personOf[image]);
    const listed = (await bestFirst(image, others, 'embedding')).slice(0, INDEX_REFERENCES);
    const ranking = await bestFirst(image, listed, 'shortlist');
    const known = new Map<number, Promise<Rival>>();
    const listedImages = new Set(ranking);
    for (const pair of pairs) {
      const other = set.references[pair];
      if (listedImages.has(other))
        known.set(other, Promise.resolve({ pseudonym: set.personOf[other], score: set.scores[pair] }));
    }
    return {
      hands: enrolled.length,
      async rivals(count, leftOut) {
        const nearest = ranking.filter((other) => !leftOut.includes(set.personOf[other])).slice(0, count);
        const missing = nearest.filter((other) => !known.has(other));
        const scores = missing.length > 0 ? scoresOf(image, missing, 'full') : Promise.resolve([]);
        for (const [at, other] of missing.entries())
          known.set(other, scores.then((found) => ({ pseudonym: set.personOf[other], score: found[at] }))); // prettier-ignore
        const rivals = await Promise.all(nearest.map((other) => known.get(other) as Promise<Rival>));
        return rivals.sort((a, b) => b.score - a.score);
      },
    };
  }
  const cohorts: Promise<Cohort>[] = [];
  const cohortOf = (image: number, pairs?: readonly number[]): Promise<Cohort> =>
    (cohorts[image] ??= rankedFor(image, pairs));

  let done = 0;
  const scores = set.scores.slice();
  async function lower(pair: number, batch: readonly number[]): Promise<void> {
    const probe = set.probes[pair];
    const reference = set.references[pair];
    if (!(scores[pair] >= least)) return;
    const cohort = await cohortOf(probe, batch);
    const leftOut = [set.personOf[probe], set.personOf[reference]];
    const claim = await withoutSecondName({ score: scores[pair], leftOut }, cohort);
    const factor = await cohortFactor(recogniser.scale, claim, cohort, () => cohortOf(reference));
    scores[pair] = lowered(recogniser.scale, scores[pair], factor);
  }
  await pMap(
    set.batches(Infinity),
    async (batch) => {
      for (const pair of batch) await lower(pair, batch);
      progress?.('Comparing with the cohorts', (done += batch.length), set.length);
    },
    { concurrency: concurrencyOf(recogniser) },
  );
  return new ScoreSet(set.images, set.probes, set.references, scores);
}
