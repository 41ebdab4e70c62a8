// The 1:N experiment through a real gallery: its fused references, its stages, its scores and its threshold.
import pMap from 'p-map';
import type { SearchResult } from '../../../verify/identify.js';
import { handOf } from '../../datasets/labels.js';
import { addUnchecked, type TrialOptions, trialSearch } from '../../../gallery/experiments.js';
import type { Gallery } from '../../../gallery/gallery.js';
import { withScratchGallery } from '../../../gallery/scratch.js';
import type { Template } from '../../../src/engine/types.js';
import type { Progress } from '../../../src/util/progress.js';
import { SHORTLIST_HANDS } from '../../../verify/limits.js';
import type { KnownScores } from '../../../verify/search.js';
import { concurrencyOf, type Extracted } from './extraction.js';
import { analyseSearches, type Identification } from '../figures/identification.js';
import type { ScoreSet } from '../scores/score-set.js';
import { type ImageScore, outcomeOf, planSearches, type SearchOutcome, type SearchPlan } from '../figures/searches.js';
import type { Scorer } from './scoring.js';

interface Enrolled {
  readonly gallery: Gallery;
  readonly sampleOfImage: ReadonlyMap<number, number>;
  readonly imageOfHand: ReadonlyMap<string, number>;
  readonly knownScoresOf: (sampleId: number) => KnownScores;
}

type Found = Pick<SearchResult, 'candidates' | 'match' | 'ambiguous'>;

/** What a refused probe finds. */
const NOTHING: Found = { candidates: [], match: null, ambiguous: false };

/** Labels are taken as given, so the checks that would refuse a doubtful or repeated image are left out. */
async function enrol(gallery: Gallery, { set, enrolled }: SearchPlan, scorer: Scorer): Promise<Enrolled> {
  const extractions = await scorer.extract(set);
  const items = enrolled.flatMap((image) => {
    const template = extractions[image]?.template;
    if (!template) return [];
    // The gallery gets numbers for names, and no pictures.
    const capture = { template, fingerprint: image.toString(16).padStart(64, '0'), sample: new Uint8Array() };
    return { image, subject: String(set.personOf[image]), hand: handOf(set.images[image].id), capture };
  });
  const sampleIds = await addUnchecked(gallery, items);
  const extracted = new Map(items.map(({ image }, at) => [sampleIds[at], extractions[image] as Extracted]));
  const rememberedOf = (own: Extracted): KnownScores =>
    new Map(
      [...extracted]
        .map(([sampleId, other]) => [sampleId, scorer.rememberedScore(own, other, 'full')] as const)
        .filter(([, score]) => !Number.isNaN(score)),
    );
  const known: KnownScores[] = [];
  return {
    gallery,
    knownScoresOf: (sampleId) => (known[sampleId] ??= rememberedOf(extracted.get(sampleId) as Extracted)),
    sampleOfImage: new Map(items.map(({ image }, at) => [image, sampleIds[at]])),
    imageOfHand: new Map(items.map(({ image, subject, hand }) => [`${subject}/${hand}`, image])),
  };
}

async function search(plan: SearchPlan, among: Enrolled, probe: number, template?: Template): Promise<SearchOutcome> {
  const { set } = plan;
  const { gallery, sampleOfImage, imageOfHand, knownScoresOf } = among;
  const subject = String(set.personOf[probe]);
  // The matcher need not be symmetric, so a score the other way round does not count. Each search adds what it learns.
  const pairs = [...plan.pairsOf(probe)].filter((at) => set.probes[at] === probe && !Number.isNaN(set.scores[at]));
  const knownScores = new Map(pairs.map((pair) => [sampleOfImage.get(set.references[pair]) ?? -1, set.scores[pair]]));
  const identify = async (options?: TrialOptions): Promise<Found> =>
    template ? trialSearch(gallery, template, { ...options, knownScores, knownScoresOf }) : NOTHING;
  const imagesIn = ({ candidates }: Found): ImageScore[] =>
    candidates.map((one) => ({ image: imageOfHand.get(`${one.subject}/${one.hand}`) as number, score: one.score }));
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
}

/** `set` has the full matcher's scores before the cohort, or NaN where one is not known. Null where its pairs make no 1:N experiment. */
export async function searchThroughIndex(
  set: ScoreSet,
  scorer: Scorer,
  { seed, progress }: { seed: number; progress?: Progress },
): Promise<Identification | null> {
  const plan = planSearches(set);
  if (!plan) return null;
  const { recogniser } = scorer;
  const extractions = await scorer.extract(set);
  return withScratchGallery({ recogniser }, async (gallery) => {
    const enrolled = await enrol(gallery, plan, scorer);
    let done = 0;
    const advance = (): void => progress?.('Searching', ++done, plan.probes.length);
    const run = (probe: number): Promise<SearchOutcome> =>
      search(plan, enrolled, probe, extractions[probe]?.template).finally(advance);
    return analyseSearches(plan, await pMap(plan.probes, run, { concurrency: concurrencyOf(recogniser) }), seed);
  });
}
