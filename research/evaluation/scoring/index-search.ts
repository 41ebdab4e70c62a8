// The 1:N experiment through a real gallery: its fused references, its stages, its scores and its threshold.
import type { SearchResult } from '../../../verify/identify.js';
import { handOf } from '../../datasets/labels.js';
import { addUnchecked, type TrialOptions, trialSearch } from '../../../gallery/experiments.js';
import type { Gallery } from '../../../gallery/gallery.js';
import { withScratchGallery } from '../../../gallery/scratch.js';
import { SHORTLIST_HANDS } from '../../../verify/limits.js';
import type { KnownScores } from '../../../verify/search.js';
import { analyseSearches, type Identification } from '../figures/identification.js';
import type { ScoreSet } from '../scores/score-set.js';
import { type ImageScore, outcomeOf, planSearches, type SearchOutcome, type SearchPlan } from '../figures/searches.js';
import type { Scorer } from './scoring.js';

type Found = Pick<SearchResult, 'candidates' | 'match' | 'ambiguous'>;

/** What a refused probe finds. */
const NOTHING: Found = { candidates: [], match: null, ambiguous: false };

/** Fills an empty gallery, and searches it for each probe. */
async function searchIn(gallery: Gallery, plan: SearchPlan, scorer: Scorer): Promise<SearchOutcome[]> {
  const { set } = plan;
  const extractions = await scorer.extract(set);
  const items = plan.enrolled.flatMap((image) => {
    const template = extractions[image]?.template;
    if (!template) return [];
    // The gallery gets numbers for names, and no pictures.
    const capture = { template, fingerprint: image.toString(16).padStart(64, '0'), sample: new Uint8Array() };
    return { image, subject: String(set.personOf[image]), hand: handOf(set.images[image].id), capture };
  });
  // Labels are taken as given, so the checks that would refuse a doubtful or repeated image are left out.
  const sampleIds = await addUnchecked(gallery, items);
  const sampleOfImage = new Map(items.map(({ image }, at) => [image, sampleIds[at]]));
  const imageOfHand = new Map(items.map(({ image, subject, hand }) => [`${subject}/${hand}`, image]));
  const imagesIn = ({ candidates }: Found): ImageScore[] =>
    candidates.map((one) => ({ image: imageOfHand.get(`${one.subject}/${one.hand}`) as number, score: one.score }));

  /** The matcher need not be symmetric, so a score the other way round does not count. Each search adds what it learns. */
  function scoresKnownOf(own: number): KnownScores {
    const remembered = items.map(({ image }) => [image, scorer.rememberedScore(extractions[own], extractions[image])]);
    const pairs = [...plan.pairsOf(own)].filter((pair) => set.probes[pair] === own);
    const scored = pairs.map((pair) => [set.references[pair], set.scores[pair]]);
    const known = [...remembered, ...scored].filter(([, score]) => !Number.isNaN(score));
    return new Map(known.map(([image, score]) => [sampleOfImage.get(image) ?? -1, score]));
  }
  const ofSamples: KnownScores[] = [];
  const knownScoresOf = (sampleId: number): KnownScores =>
    (ofSamples[sampleId] ??= scoresKnownOf(items[sampleIds.indexOf(sampleId)].image));

  return scorer.onAllThreads('Searching', plan.probes, async (probe) => {
    const template = extractions[probe]?.template;
    const subject = String(set.personOf[probe]);
    const knownScores = scoresKnownOf(probe);
    const identify = async (options?: TrialOptions): Promise<Found> =>
      template ? trialSearch(gallery, template, { ...options, knownScores, knownScoresOf }) : NOTHING;
    const hasMate = (found: Found): boolean =>
      imagesIn(found).some(({ image }) => set.handOf[image] === set.handOf[probe]);

    const mated = await identify();
    // The decision is the one at the default depth. Only the ranks beyond it need a longer list.
    const listed = hasMate(mated) ? mated : await identify({ top: SHORTLIST_HANDS });
    const nonMated = await identify({ except: subject });
    const falsePositive = nonMated.ambiguous || nonMated.match !== null;
    return {
      ...outcomeOf(plan, probe, imagesIn(listed), imagesIn(nonMated)),
      decided: { shortlisted: hasMate(listed), named: mated.match === subject, falsePositive },
    };
  });
}

/** `set` has the full matcher's scores before the cohort, or NaN where one is not known. Null where its pairs make no 1:N experiment. */
export async function searchThroughIndex(set: ScoreSet, scorer: Scorer, seed: number): Promise<Identification | null> {
  const plan = planSearches(set);
  if (!plan) return null;
  const { recogniser } = scorer;
  const outcomes = await withScratchGallery({ recogniser }, (gallery) => searchIn(gallery, plan, scorer));
  return analyseSearches(plan, outcomes, seed);
}
