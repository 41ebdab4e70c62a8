// The 1:N experiment through a real gallery: its fused references, its stages, its scores and its threshold.
import pMap from 'p-map';
import { handOf } from '../../datasets/labels.js';
import { addUnchecked, type TrialOptions, trialSearch } from '../../../gallery/experiments.js';
import type { Gallery } from '../../../gallery/gallery.js';
import { withScratchGallery } from '../../../gallery/scratch.js';
import type { Recogniser } from '../../../src/engine/types.js';
import type { Progress } from '../../../src/util/progress.js';
import { SHORTLIST_HANDS } from '../../../verify/limits.js';
import { concurrencyOf, type Extractions } from './extraction.js';
import { analyseSearches, type Identification } from '../figures/identification.js';
import type { ScoreSet } from '../scores/score-set.js';
import {
  bestScore,
  type ImageScore,
  mateAmong,
  planSearches,
  type SearchOutcome,
  type SearchPlan,
} from '../figures/searches.js';

interface Found {
  readonly candidates: readonly ImageScore[];
  /** The gallery's decision. */
  readonly match: string | null;
  readonly anyPassed: boolean;
}

const NOTHING: Found = { candidates: [], match: null, anyPassed: false };

/** The gallery gets numbers for names, and no pictures. */
class Searcher {
  private readonly sampleOfImage = new Map<number, number>();
  private readonly imageOfHand = new Map<string, number>();
  private readonly enrolledHands: Set<number>;

  constructor(
    private readonly gallery: Gallery,
    private readonly set: ScoreSet,
    private readonly plan: SearchPlan,
    private readonly extractions: Extractions,
  ) {
    this.enrolledHands = new Set(plan.enrolled.map((image) => set.handOf[image]));
  }

  /** Labels are taken as given, so the checks that would refuse a doubtful or repeated image are left out. */
  async enrol(): Promise<void> {
    const { set, plan, extractions } = this;
    const entries = plan.enrolled.flatMap((image) => {
      const template = extractions[image]?.template;
      if (!template) return [];
      const capture = { template, fingerprint: image.toString(16).padStart(64, '0'), sample: new Uint8Array() };
      return { image, item: { subject: String(set.personOf[image]), hand: handOf(set.images[image].id), capture } };
    });
    const sampleIds = await addUnchecked(
      this.gallery,
      entries.map(({ item }) => item),
    );
    for (const [at, { image, item }] of entries.entries()) {
      this.sampleOfImage.set(image, sampleIds[at]);
      this.imageOfHand.set(`${item.subject}/${item.hand}`, image);
    }
  }

  async outcomeOf(probe: number): Promise<SearchOutcome> {
    const { set } = this;
    const person = set.personOf[probe];
    const hasMate = ({ candidates }: Found): boolean =>
      candidates.some(({ image }) => set.handOf[image] === set.handOf[probe]);
    const known = this.scoresKnownOf(probe);
    const mated = await this.identify(probe, known);
    // The decision is the one at the default depth. Only the ranks beyond it need a longer list.
    const listed = hasMate(mated) ? mated : await this.identify(probe, known, { top: SHORTLIST_HANDS });
    const nonMated = await this.identify(probe, known, { except: String(person) });
    return {
      person,
      mate: this.enrolledHands.has(set.handOf[probe]) ? mateAmong(set, probe, listed.candidates) : null,
      nonMatedScore: bestScore(nonMated.candidates),
      decided: {
        shortlisted: hasMate(listed),
        named: mated.match === String(person),
        falsePositive: nonMated.anyPassed,
      },
    };
  }

  /** The probe's scores by sample. The matcher need not be symmetric, so the other way round does not count. */
  private scoresKnownOf(probe: number): Map<number, number> {
    const { set, plan } = this;
    const pairs = [...plan.pairsOf(probe)].filter(
      (pair) => set.probes[pair] === probe && !Number.isNaN(set.scores[pair]),
    );
    return new Map(pairs.map((pair) => [this.sampleOfImage.get(set.references[pair]) ?? -1, set.scores[pair]]));
  }

  /** Adds to `known` what it learns, for the probe's next search. */
  private async identify(probe: number, known: Map<number, number>, options: TrialOptions = {}): Promise<Found> {
    const template = this.extractions[probe]?.template;
    if (!template) return NOTHING;
    const found = await trialSearch(this.gallery, template, { ...options, knownScores: known });
    const candidates = found.candidates.map(({ subject, hand, score }) => ({
      image: this.imageOfHand.get(`${subject}/${hand}`) as number,
      score,
    }));
    return { candidates, match: found.match, anyPassed: found.ambiguous || found.match !== null };
  }
}

/** `set` has the full matcher's scores before the cohort, or NaN where one is not known. Null where its pairs make no 1:N experiment. */
export async function searchThroughIndex(
  set: ScoreSet,
  extractions: Extractions,
  recogniser: Recogniser,
  { seed, progress }: { seed: number; progress?: Progress },
): Promise<Identification | null> {
  const plan = planSearches(set);
  if (!plan) return null;
  return withScratchGallery({ recogniser }, async (gallery) => {
    const searcher = new Searcher(gallery, set, plan, extractions);
    await searcher.enrol();
    let done = 0;
    const outcomes = await pMap(
      plan.probes,
      (probe) => searcher.outcomeOf(probe).finally(() => progress?.('Searching', ++done, plan.probes.length)),
      { concurrency: concurrencyOf(recogniser) },
    );
    return analyseSearches(set, plan, outcomes, { seed, calibrated: true });
  });
}
