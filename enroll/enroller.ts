import pLimit from 'p-limit';
import { type Hand, validName } from '../db/names.js';
import type { Transaction } from '../db/store.js';
import { recordEvent } from '../db/tables/audit.js';
import { type EditableRecord, versionOf } from '../db/tables/subjects.js';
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
import { recordOnEnrolment, type RecordRequest, storeRecord, type SubjectChanges, type Versions } from './record.js';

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

type EnrolRequest = EnrolOptions<number> & RecordRequest;

/**
 * Decides and stores. `secondHand` is as in the options. With `mayRetry`, a refusal for want of it is not final, and
 * is not recorded.
 */
export type Commit = (turn?: { secondHand?: boolean; mayRetry?: boolean }) => Promise<Enrolment>;

function enrolmentOf(
  { subject, capture }: CaptureChecks,
  record: EditableRecord,
  stored: Omit<Enrolment, 'subject' | 'quality' | 'wellEnrolled' | 'version'>,
): Enrolment {
  const wellEnrolled = stored.presentations >= WELL_ENROLLED_SAMPLES;
  return { subject, ...stored, quality: capture.template.quality, wellEnrolled, version: versionOf(record) };
}

/** For `Vault.planChange`. Throws all that speaks against the enrolment. */
async function plan(
  checks: CaptureChecks,
  options: EnrolRequest,
  state: GalleryState,
): Promise<Enrolment | ((tx: Transaction) => Promise<Enrolment>)> {
  const { context, subject, capture } = checks;
  const { vault } = context;
  const { hand: stated = null, force = false, secondHand, actor } = options;
  const same = await checks.readOwn();
  const { after, changes, conflicts } = await recordOnEnrolment(vault, subject, checks.record, options);

  if (same) {
    const { hand, sampleId } = same;
    if (stated && hand && hand !== stated) {
      const message = `This image is already stored as the ${hand} hand of "${subject}".`;
      conflicts.push(new EnrolmentConflictError('wrong-hand', message, false));
    }
    refuseAll(conflicts);
    const counts = { samples: checks.samplesOf(hand), presentations: (await checks.poses(hand)).separate };
    const remarks = { samePose: false, weak: false };
    const enrolment = enrolmentOf(checks, after, { hand, sampleId, alreadyStored: true, ...counts, ...remarks });
    if (changes.length === 0) return enrolment;
    return async (tx) => {
      await storeRecord(vault, tx, after, changes, actor);
      await updateState(tx, {});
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
  const audited = changes.some(({ field }) => field !== 'details') ? changes : [];
  // One transaction holds the sample and the record, so a suspended subject cannot match in between.
  return async (tx) => {
    await addition.write(tx, { outcome: force ? 'forced' : 'stored', actor });
    if (changes.length > 0) await storeRecord(vault, tx, record, audited, actor);
    return enrolmentOf(checks, record, { hand, sampleId, alreadyStored: false, ...counts, ...remarks });
  };
}

async function decide(checks: CaptureChecks, options: EnrolRequest, mayRetry?: boolean): Promise<Enrolment> {
  const { vault, model } = checks.context;
  try {
    return await vault.planChange<Enrolment>(model, (state) =>
      vault.decrypting(model, () => plan(checks, options, state)),
    );
  } catch (error) {
    if (error instanceof EnrolmentConflictError && !(mayRetry && error.reason === 'second-hand')) {
      const { hand, actor } = options;
      const pseudonym = checks.record?.pseudonym;
      await recordEvent(vault, { action: 'enroll', outcome: 'refused', detail: error.reason, pseudonym, hand, actor });
    }
    throw error;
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
    const checks = new CaptureChecks(context, subject, capture);
    await context.vault.state(context.model);
    // Makes the comparisons that `decide` will need. What they find is reported only then, in its turn.
    if (!(await checks.readOwn())) {
      await checks.ownHands();
      if (!options.force) await checks.duplicates();
    }
    return ({ secondHand, mayRetry } = {}) =>
      this.turns(() => decide(checks, { ...options, secondHand: secondHand || options.secondHand }, mayRetry));
  }
}
