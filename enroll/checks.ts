import type { Hand } from '../db/names.js';
import { byHand, type EnrolledSample, enrolledSample, templateRows } from '../db/tables/samples.js';
import { findSubject, recordsOf, type SubjectRecord } from '../db/tables/subjects.js';
import type { Capture } from '../src/engine/types.js';
import { type DecisionContext, SAME_HAND } from '../verify/hand-score.js';
import { Search } from '../verify/search.js';
import { standingInSearch } from '../verify/standing.js';
import { passes, thresholdOf } from '../verify/verdict.js';
import { referencesOfSubject, scoreAgainst } from '../verify/verify.js';
import { DuplicateHandError, type EnrolmentConflictError, sharedPatternError } from './errors.js';
import { type Poses, posesIn } from './fusion.js';
import type { OwnHand } from './place.js';

/** The chance that a new person is taken for someone enrolled. Below a search's, since a refusal needs an operator. */
const FALSE_DUPLICATE_RATE = 1e-4;

/**
 * Compares one capture with the gallery. It is brought up to date as others enrol, and compares no reference twice, so
 * the slow part needs no lock.
 */
export class CaptureChecks {
  /** Of the subject, if they are enrolled. */
  record: SubjectRecord | undefined;
  private own: EnrolledSample[] = [];
  /** By the id of the hand's first reference, which changes whenever the hand does. */
  private readonly ownScores = new Map<number, Pick<OwnHand, 'score' | 'sharedPattern'>>();
  private readonly search: Search;

  constructor(
    readonly context: DecisionContext,
    readonly subject: string,
    readonly capture: Capture,
  ) {
    this.search = new Search(context, capture.template, { fpir: FALSE_DUPLICATE_RATE });
  }

  /** Reads the subject's samples, and returns the one that was made from this very image, if any. */
  readOwn(): Promise<EnrolledSample | undefined> {
    const { vault, model } = this.context;
    return vault.decrypting(model, async () => {
      this.record = await findSubject(vault, vault.store, this.subject);
      const rows = await templateRows(vault.store, model.id, this.record ? [this.record.pseudonym] : []);
      this.own = rows.map((row) => enrolledSample(vault, model.id, row));
      return this.own.find(({ fingerprint }) => fingerprint === this.capture.fingerprint);
    });
  }

  samplesOf(hand: Hand | null): number {
    return this.own.filter((sample) => sample.hand === hand).length;
  }

  async ownHands(): Promise<OwnHand[]> {
    const references = this.record ? await referencesOfSubject(this.context, this.record.pseudonym) : [];
    const hands = [];
    for (const own of byHand(references).values()) {
      const [{ referenceId, hand }] = own;
      const { score, sharedPattern } =
        this.ownScores.get(referenceId) ?? (await scoreAgainst(this.context, this.capture.template, own, SAME_HAND));
      this.ownScores.set(referenceId, { score, sharedPattern });
      hands.push({ hand, score, sharedPattern, samples: this.samplesOf(hand) });
    }
    return hands;
  }

  async poses(hand: Hand | null): Promise<Poses> {
    const references = this.record ? await referencesOfSubject(this.context, this.record.pseudonym) : [];
    return posesIn(references.filter((reference) => reference.hand === hand));
  }

  /** A conflict for each other subject whose hand this is, active or not, or one if the cohort finds that it resembles many. */
  async duplicates(): Promise<EnrolmentConflictError[]> {
    const except = this.record?.pseudonym;
    const { hands, policy } = await this.search.run(except);
    const rivals = hands.filter(({ score, pseudonym }) => passes(score, thresholdOf(policy)) && pseudonym !== except);
    if ((await standingInSearch(this.search, { hands: rivals, policy }, except)).sharedPattern)
      return [sharedPatternError()];
    const records = await recordsOf(this.context.vault, rivals);
    return rivals.flatMap(({ pseudonym, hand, score }) => {
      const subject = records.get(pseudonym)?.subject ?? this.subject;
      return subject === this.subject ? [] : new DuplicateHandError('duplicate', { subject, hand }, score);
    });
  }
}
