import type { Hand } from '../db/names.js';
import { type Reference, referencesBetween, referencesOfSubject } from '../db/tables/references.js';
import { findSubject, namesOf } from '../db/tables/subjects.js';
import type { GalleryState } from '../db/vault.js';
import type { Capture } from '../src/engine/types.js';
import { DEFAULT_FMR } from '../src/match/score.js';
import {
  type Compared,
  compareWith,
  type DecisionContext,
  scoreOfSamples,
  thresholdFor,
} from '../verify/hand-score.js';
import { SHORTLIST_HANDS } from '../verify/limits.js';
import { search } from '../verify/search.js';
import { DuplicateHandError } from './errors.js';
import type { OwnHand } from './place.js';

/** The chance that a new person is taken for someone enrolled. Below a search's, since a refusal needs an operator. */
const FALSE_DUPLICATE_RATE = 1e-4;

/**
 * What one capture is to the gallery. It is brought up to date as others enrol, and compares no sample twice, so the
 * slow part needs no lock.
 */
export class CaptureChecks {
  /** The subject's id, if they are enrolled. */
  pseudonym: number | undefined;
  private own: Reference[] = [];
  private readonly ownCompared = new Map<number, Compared>();
  private rivals: { reference: Reference; score: number }[] = [];
  private searchedUpTo: number | undefined;

  constructor(
    private readonly matcher: DecisionContext,
    private readonly subject: string,
    private readonly capture: Capture,
  ) {}

  /** Reads the subject's samples, and returns the one that was made from this very image, if any. */
  async readOwn(): Promise<Reference | undefined> {
    const { vault, recogniser } = this.matcher;
    this.pseudonym = await findSubject(vault, vault.store, this.subject);
    this.own = this.pseudonym === undefined ? [] : await referencesOfSubject(vault, recogniser.model, this.pseudonym);
    return this.own.find(({ fingerprint }) => fingerprint === this.capture.fingerprint);
  }

  async ownHands(): Promise<OwnHand[]> {
    const fresh = this.own.filter(({ sampleId }) => !this.ownCompared.has(sampleId));
    for (const compared of await compareWith(this.matcher.recogniser, this.capture.template, fresh)) {
      this.ownCompared.set(compared.reference.sampleId, compared);
    }
    return [...new Set<Hand | null>(this.own.map(({ hand }) => hand))].map((hand) => {
      const compared = this.own.flatMap(
        (sample) => (sample.hand === hand && this.ownCompared.get(sample.sampleId)) || [],
      );
      return { hand, samples: compared.length, ...scoreOfSamples(compared) };
    });
  }

  /** Throws if the hand is another subject's, among all samples up to those of `state`. */
  async refuseDuplicate(state: GalleryState): Promise<void> {
    this.rivals.push(...(await this.newRivals(state)));
    this.searchedUpTo = state.last_sample;
    const threshold = Math.max(thresholdFor(DEFAULT_FMR), thresholdFor(FALSE_DUPLICATE_RATE, state.hands));
    this.rivals = this.rivals.filter(
      ({ reference, score }) => score >= threshold && reference.subjectId !== this.pseudonym,
    );
    this.rivals.sort((a, b) => b.score - a.score);
    const names = await namesOf(
      this.matcher.vault,
      this.rivals.map(({ reference }) => reference.subjectId),
    );
    for (const { reference, score } of this.rivals) {
      const subject = names.get(reference.subjectId);
      if (subject !== undefined && subject !== this.subject)
        throw new DuplicateHandError('duplicate', { subject, hand: reference.hand }, score);
    }
  }

  /** The few samples that came since the last look are all compared; for more, the index is asked again. */
  private async newRivals({ last_sample }: GalleryState): Promise<{ reference: Reference; score: number }[]> {
    const { vault, recogniser } = this.matcher;
    const { template } = this.capture;
    if (this.searchedUpTo === undefined || last_sample - this.searchedUpTo > SHORTLIST_HANDS) {
      return search(this.matcher, template, SHORTLIST_HANDS, this.pseudonym);
    }
    if (last_sample === this.searchedUpTo) return [];
    const newer = await referencesBetween(vault, recogniser.model, this.searchedUpTo, last_sample);
    const compared = await compareWith(
      recogniser,
      template,
      newer.filter(({ subjectId }) => subjectId !== this.pseudonym),
    );
    return compared.map(({ reference, comparison }) => ({ reference, score: comparison.score }));
  }
}
