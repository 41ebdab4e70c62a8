// The 1:N experiment through a real gallery: its index, its shortlist, its scores and its threshold.
import { randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { handOf } from '../datasets/labels.js';
import type { Hand } from '../../db/names.js';
import type { Recogniser, Template } from '../../src/engine/types.js';
import { bestScore, type ImageScore, mateAmong, planSearches, type SearchOutcome } from './searches.js';
import type { Progress } from '../../src/util/progress.js';
import { SHORTLIST_HANDS } from '../../verify/limits.js';
import { type Gallery, openGallery } from '../../gallery/gallery.js';
import type { Extractions } from './extraction.js';
import { analyseSearches, type Identification } from './identification.js';
import type { ScoreSet } from './score-set.js';
import { recalling, type Scored } from './recalling.js';

interface Owner {
  readonly subject: string;
  readonly hand: Hand | null;
}

interface Found {
  /** The whole shortlist. */
  readonly candidates: readonly ImageScore[];
  /** The gallery's decision. */
  readonly match: string | null;
  readonly anyPassed: boolean;
}

const NOTHING: Found = { candidates: [], match: null, anyPassed: false };

/** The gallery gets no names, no pictures and no key on disk, so even a killed run leaves nothing to read. */
async function withScratchGallery<T>(recogniser: Recogniser, job: (gallery: Gallery) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(path.join(tmpdir(), 'veingraph-evaluate-'));
  try {
    const key = randomBytes(32).toString('hex');
    const gallery = await openGallery({ db: path.join(folder, 'scratch.db'), key, create: true, recogniser });
    return await job(gallery).finally(() => gallery.close());
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

class Searcher {
  private readonly enrolled: (Owner & { image: number; template: Template })[];
  private readonly imageOf: Map<string, number>;

  constructor(
    private readonly gallery: Gallery,
    private readonly scored: Scored,
  ) {
    const { set, plan, extractions } = scored;
    this.enrolled = plan.enrolled.flatMap((image) => {
      const template = extractions[image]?.template;
      return template
        ? { subject: String(set.personOf[image]), hand: handOf(set.images[image].id), image, template }
        : [];
    });
    this.imageOf = new Map(this.enrolled.map(({ subject, hand, image }) => [`${subject}/${hand}`, image]));
  }

  /** Labels are taken as given, so the checks that would refuse a doubtful or repeated image are left out. */
  async enrol(only?: string): Promise<void> {
    const entries = this.enrolled.filter(({ subject }) => only === undefined || subject === only);
    await this.gallery.addUnchecked(
      entries.map(({ subject, hand, image, template }) => {
        const fingerprint = image.toString(16).padStart(64, '0');
        return { subject, hand, capture: { template, fingerprint, sample: new Uint8Array() } };
      }),
    );
  }

  async without<T>(subject: string, job: () => Promise<T>): Promise<T> {
    if (!this.enrolled.some((entry) => entry.subject === subject)) return job();
    await this.gallery.remove(subject);
    const result = await job();
    await this.enrol(subject);
    return result;
  }

  async search(probes: readonly number[]): Promise<Found[]> {
    const found = [];
    for (const probe of probes) {
      const template = this.scored.extractions[probe]?.template;
      if (!template) found.push(NOTHING);
      else found.push(await this.identify(template));
    }
    return found;
  }

  private imageAt({ subject, hand }: Owner): number {
    return this.imageOf.get(`${subject}/${hand}`) as number;
  }

  private async identify(template: Template): Promise<Found> {
    const { match, ambiguous, candidates } = await this.gallery.identify({ template }, { top: SHORTLIST_HANDS });
    const scored = candidates.map((candidate) => ({ image: this.imageAt(candidate), score: candidate.score }));
    return { candidates: scored, match, anyPassed: ambiguous || match !== null };
  }
}

export async function searchThroughIndex(
  set: ScoreSet,
  extractions: Extractions,
  recogniser: Recogniser,
  { seed, progress }: { seed: number; progress?: Progress },
): Promise<Identification | null> {
  const plan = planSearches(set);
  if (!plan) return null;
  const scored = { set, plan, extractions, recogniser };
  const enrolledHands = new Set(plan.enrolled.map((image) => set.handOf[image]));
  const outcomeOf = (probe: number, mated: Found, stranger: Found): SearchOutcome => ({
    person: set.personOf[probe],
    mate: enrolledHands.has(set.handOf[probe]) ? mateAmong(set, probe, mated.candidates) : null,
    nonMatedScore: bestScore(stranger.candidates),
    decided: {
      shortlisted: mated.candidates.some(({ image }) => set.handOf[image] === set.handOf[probe]),
      named: mated.match === String(set.personOf[probe]),
      falsePositive: stranger.anyPassed,
    },
  });

  return withScratchGallery(recalling(scored), async (gallery) => {
    const searcher = new Searcher(gallery, scored);
    await searcher.enrol();
    const outcomes: SearchOutcome[] = [];
    for (const person of new Set(plan.probes.map((probe) => set.personOf[probe]))) {
      const probes = plan.probes.filter((probe) => set.personOf[probe] === person);
      const mated = await searcher.search(probes);
      const asStranger = await searcher.without(String(person), () => searcher.search(probes));
      outcomes.push(...probes.map((probe, at) => outcomeOf(probe, mated[at], asStranger[at])));
      progress?.('Searching', outcomes.length, plan.probes.length);
    }
    return analyseSearches(set, plan, outcomes, { seed, calibrated: true });
  });
}
