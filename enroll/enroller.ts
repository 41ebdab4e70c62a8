import pLimit from 'p-limit';
import { type Hand, validName } from '../db/names.js';
import type { Transaction } from '../db/store.js';
import { recordEvent, recordEvents } from '../db/tables/audit.js';
import { groupResolver } from '../db/tables/groups.js';
import { type EditableRecord, editableRecords, versionOf } from '../db/tables/subjects.js';
import { type GalleryState, updateState } from '../db/vault.js';
import type { Capture, ExtractOptions, Presentation } from '../src/engine/types.js';
import { ENROLMENT_QUALITY } from '../src/image/quality.js';
import { UnusableCaptureError } from '../src/util/errors.js';
import { type DecisionContext, SAME_HAND } from '../verify/hand-score.js';
import { isPresentation } from '../verify/inputs.js';
import { WELL_ENROLLED_SAMPLES } from '../verify/limits.js';
import { requireModel } from '../verify/probe.js';
import { planAddition } from './addition.js';
import { CaptureChecks } from './checks.js';
import { conflictsOf, EnrolmentConflictError, refuseAll } from './errors.js';
import { type Destination, place } from './place.js';
import {
  blankRecord,
  differences,
  holdersIn,
  refuseIfChanged,
  refuseOtherDetails,
  refuseSimilarName,
  refuseTakenCards,
  refuseWiderAccess,
  storeRecord,
  type SubjectChanges,
  updateEvent,
  type Versions,
  withEnrolled,
} from './record.js';

/**
 * Samples of one sitting agree far better than a later visit will, so they should pass with room to spare.
 */
const FIRM_AGREEMENT = SAME_HAND + 30;

export interface EnrolOptions<Time = string | Date> extends ExtractOptions, SubjectChanges<Time> {
  /** Without it, the sample joins whichever of the subject's hands it matches. */
  readonly hand?: Hand | null;
  /** Store the sample in spite of a conflict with another subject's hand or name, or this one's samples or details. */
  readonly force?: boolean;
  /** The least quality to accept, from 0 to 100. */
  readonly minQuality?: number;
  /** The capture shows the other hand of a subject who is enrolled already. `force` does not imply this. */
  readonly secondHand?: boolean;
  /** Enrol only if the subject exists, and their record still has this version. */
  readonly ifVersion?: Versions;
  /** Who asks, for the audit trail. */
  readonly actor?: string;
}

export interface Enrolment {
  readonly subject: string;
  readonly hand: Hand | null;
  readonly sampleId: number;
  readonly quality: number;
  /** This image had been stored before. */
  readonly alreadyStored: boolean;
  /** How many samples this hand has. */
  readonly samples: number;
  /** How many of them match one another and show a pose of their own. */
  readonly presentations: number;
  /** Those are enough, and a further capture would add little. */
  readonly wellEnrolled: boolean;
  /** This sample adds no presentation, because the hand lay as in an earlier one. */
  readonly samePose: boolean;
  /** This sample agrees only weakly with the hand's others, so the hand may often be rejected. */
  readonly weak: boolean;
  /** Of the subject's record, for `ifVersion`. */
  readonly version: string;
}

export interface EnrolRequest extends EnrolOptions<number> {
  /** The groups, cards, dates and suspension come from a list, and so may only narrow an enrolled subject's access. */
  readonly listed?: boolean;
}

/**
 * Decides and stores. `secondHand` is as in the options. With `mayRetry`, a refusal for want of it is not final, and
 * is not recorded.
 */
export type Commit = (turn?: { secondHand?: boolean; mayRetry?: boolean }) => Promise<Enrolment>;

/** One capture on its way into the gallery. */
class PendingEnrolment {
  private readonly checks: CaptureChecks;

  constructor(
    private readonly context: DecisionContext,
    private readonly subject: string,
    private readonly capture: Capture,
    private readonly options: EnrolRequest,
  ) {
    this.checks = new CaptureChecks(context, subject, capture);
  }

  /** Makes the comparisons that `decide` will need. What they find is reported only then, in its turn. */
  async prepare(): Promise<void> {
    await this.context.vault.state(this.context.model);
    if (await this.checks.readOwn()) return;
    await this.checks.ownHands();
    if (!this.options.force) await this.checks.duplicates();
  }

  readonly decide: Commit = async (turn = {}) => {
    const { vault, model } = this.context;
    const secondHand = turn.secondHand || this.options.secondHand;
    try {
      return await vault.planChange<Enrolment>(model, (state) =>
        vault.decrypting(model, () => this.plan(state, secondHand)),
      );
    } catch (error) {
      if (error instanceof EnrolmentConflictError && !(turn.mayRetry && error.reason === 'second-hand')) {
        const { hand, actor } = this.options;
        const pseudonym = this.checks.record?.pseudonym;
        await recordEvent(vault, {
          action: 'enroll',
          outcome: 'refused',
          detail: error.reason,
          pseudonym,
          hand,
          actor,
        });
      }
      throw error;
    }
  };

  /** The subject's record before and after this enrolment, and what speaks against the change. */
  private async records(): Promise<{
    before: EditableRecord;
    after: EditableRecord;
    conflicts: EnrolmentConflictError[];
  }> {
    const { subject, checks, options } = this;
    const { vault } = this.context;
    const { store } = vault;
    const [enrolled] = checks.record ? await editableRecords(vault, store, [checks.record]) : [];
    refuseIfChanged(subject, enrolled, options.ifVersion);
    const before = enrolled ?? blankRecord(subject);
    const groups = options.groups?.length ? (await groupResolver(store))(options.groups) : [];
    const after = withEnrolled(before, { ...options, groups });
    const conflicts = await conflictsOf(
      () => options.force || refuseOtherDetails(before, after),
      () => options.force || (enrolled && options.listed && refuseWiderAccess(before, after)),
      () => refuseTakenCards(after, holdersIn(vault, store)),
      () => options.force || enrolled || refuseSimilarName(vault, store, subject),
    );
    return { before, after, conflicts };
  }

  private async plan(
    state: GalleryState,
    secondHand?: boolean,
  ): Promise<Enrolment | ((tx: Transaction) => Promise<Enrolment>)> {
    const { context, subject, capture, checks } = this;
    const { vault } = context;
    const { hand: stated = null, force = false, actor } = this.options;
    const same = await checks.readOwn();
    const { before, after, conflicts } = await this.records();
    const changes = differences(before, after);

    if (same) {
      const { hand, sampleId } = same;
      if (stated && hand && hand !== stated) {
        const message = `This image is already stored as the ${hand} hand of "${subject}".`;
        conflicts.push(new EnrolmentConflictError('wrong-hand', message, false));
      }
      refuseAll(conflicts);
      const counts = { samples: checks.samplesOf(hand), presentations: (await checks.poses(hand)).separate };
      const enrolment = this.result(after, {
        hand,
        sampleId,
        alreadyStored: true,
        ...counts,
        samePose: false,
        weak: false,
      });
      if (changes.length === 0) return enrolment;
      return async (tx) => {
        await storeRecord(vault, tx, after);
        await updateState(tx, {});
        await recordEvents(tx, [updateEvent(after, changes, actor)]);
        return enrolment;
      };
    }

    const own = await checks.ownHands();
    const placed = (forced: boolean): Destination => place(subject, stated, own, { force: forced, secondHand });
    // What would stop a forced sample too is told now, so that no override is offered in vain.
    const misplaced = await conflictsOf(
      () => placed(force),
      () => placed(true),
    );
    refuseAll([...conflicts, ...(force ? [] : await checks.duplicates()), ...misplaced]);
    const destination = placed(force);
    const { hand } = destination;
    const joined = own.find((one) => one.hand === (destination.statesSide ? null : hand));
    const addition = await planAddition(context, state, [{ subject, capture, ...destination }]);
    const [{ sampleId, pseudonym }] = addition.samples;
    const earlier = await checks.poses(joined ? joined.hand : hand);
    const remarks = {
      samePose: addition.poses.repeated > earlier.repeated,
      weak: (joined?.score ?? Infinity) < FIRM_AGREEMENT,
    };
    const counts = { samples: (joined?.samples ?? 0) + 1, presentations: addition.poses.separate };
    const record = { ...after, pseudonym };
    // One transaction holds the sample and the record, so a suspended subject cannot match in between.
    return async (tx) => {
      await addition.write(tx, { outcome: force ? 'forced' : 'stored', actor });
      if (changes.length > 0) await storeRecord(vault, tx, record);
      if (changes.some(({ field }) => field !== 'details'))
        await recordEvents(tx, [updateEvent(record, changes, actor)]);
      return this.result(record, { hand, sampleId, alreadyStored: false, ...counts, ...remarks });
    };
  }

  private result(
    record: EditableRecord,
    stored: Omit<Enrolment, 'subject' | 'quality' | 'wellEnrolled' | 'version'>,
  ): Enrolment {
    const { quality } = this.capture.template;
    const wellEnrolled = stored.presentations >= WELL_ENROLLED_SAMPLES;
    return { subject: this.subject, ...stored, quality, wellEnrolled, version: versionOf(record) };
  }
}

/**
 * Enrols in two steps. `prepare` does the slow work, for many captures at once. What it returns decides and stores,
 * one at a time, and commits only if the gallery has not changed since it last looked: otherwise it looks at what
 * is new, and tries again. So no two writers, in this process or another, can miss each other's hands.
 */
export class Enroller {
  private readonly turns = pLimit(1);

  constructor(private readonly context: DecisionContext) {}

  async prepare(name: string, image: Presentation | Capture, options: EnrolRequest): Promise<Commit> {
    const { context } = this;
    const subject = validName(name);
    const capture = isPresentation(image) ? await context.recogniser.capture(image, { roi: options.roi }) : image;
    if (requireModel(context, capture.template).quality < (options.minQuality ?? ENROLMENT_QUALITY)) {
      throw new UnusableCaptureError('low-quality', typeof image === 'string' ? image : undefined);
    }
    const pending = new PendingEnrolment(context, subject, capture, options);
    await pending.prepare();
    return (turn) => this.turns(() => pending.decide(turn));
  }
}
