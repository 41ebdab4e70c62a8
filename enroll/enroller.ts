import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import { type Hand, soundName } from '../db/names.js';
import type { Transaction } from '../db/store.js';
import { recordEvent, recordEvents } from '../db/tables/audit.js';
import { writeRecord } from '../db/tables/subjects.js';
import { type GalleryState, updateState } from '../db/vault.js';
import type { Capture, ExtractOptions, Presentation } from '../src/engine/types.js';
import { ENROLMENT_QUALITY } from '../src/image/quality.js';
import { UnusableCaptureError } from '../src/util/errors.js';
import type { DecisionContext } from '../verify/hand-score.js';
import { isPresentation } from '../verify/inputs.js';
import { WELL_ENROLLED_SAMPLES } from '../verify/limits.js';
import { requireModel } from '../verify/probe.js';
import { planAddition } from './addition.js';
import { CaptureChecks } from './checks.js';
import { EnrolmentConflictError } from './errors.js';
import { place } from './place.js';
import { type DetailChanges, refuseSimilarName, withEnrolled } from './record.js';

export interface EnrolOptions extends ExtractOptions {
  /** Without it, the sample joins whichever of the subject's hands it matches. */
  readonly hand?: Hand | null;
  /** Store the sample in spite of a conflict with another subject's hand or name, or this one's samples or details. */
  readonly force?: boolean;
  /** The least quality to accept, from 0 to 100. */
  readonly minQuality?: number;
  /** Short texts to add to the subject's record. */
  readonly details?: DetailChanges;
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
  /** How many of this hand's samples match one another. */
  readonly samples: number;
  /** Those are enough, and a further capture would add little. */
  readonly wellEnrolled: boolean;
}

/** One capture on its way into the gallery. */
class Application {
  private readonly checks: CaptureChecks;

  constructor(
    private readonly context: DecisionContext,
    private readonly subject: string,
    private readonly capture: Capture,
    private readonly options: EnrolOptions,
  ) {
    this.checks = new CaptureChecks(context, subject, capture);
  }

  /** Makes the comparisons that `decide` will need. What they find is reported only then, in its turn. */
  async prepare(): Promise<void> {
    await this.context.vault.state(this.context.model);
    if (await this.checks.readOwn()) return;
    await this.checks.ownHands();
    if (!this.options.force) await this.checks.duplicate();
  }

  async decide(): Promise<Enrolment> {
    const { vault, model } = this.context;
    try {
      return await vault.planChange<Enrolment>(model, (state) => vault.decrypting(model, () => this.plan(state)));
    } catch (error) {
      if (error instanceof EnrolmentConflictError) {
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
  }

  private async plan(state: GalleryState): Promise<Enrolment | ((tx: Transaction) => Promise<Enrolment>)> {
    const { context, subject, capture, checks } = this;
    const { vault } = context;
    const { hand: stated = null, force = false, actor } = this.options;
    const same = await checks.readOwn();
    const { record } = checks;
    const details = withEnrolled(record, this.options.details ?? {}, force);
    const newDetails = !isDeepStrictEqual(details, record?.details ?? {});
    const storeDetails = (tx: Transaction, pseudonym: number): Promise<void> =>
      writeRecord(vault, tx, { subject, until: null, suspended: false, ...record, pseudonym, details });

    if (same) {
      if (stated && same.hand && same.hand !== stated) {
        const message = `This image is already stored as the ${same.hand} hand of "${subject}".`;
        throw new EnrolmentConflictError('wrong-hand', message);
      }
      const enrolment = this.result(same.hand, same.sampleId, await checks.fusedSamples(same.hand), true);
      if (!newDetails) return enrolment;
      return async (tx) => {
        await storeDetails(tx, same.pseudonym);
        await updateState(tx, {});
        await recordEvents(tx, [
          { action: 'update', outcome: 'done', detail: 'details', pseudonym: same.pseudonym, actor },
        ]);
        return enrolment;
      };
    }

    if (!force && !record) await refuseSimilarName(vault, vault.store, subject);
    const duplicate = force ? undefined : await checks.duplicate();
    if (duplicate) throw duplicate;
    const destination = place(subject, stated, await checks.ownHands(), force);
    const addition = await planAddition(context, state, [{ subject, capture, ...destination }]);
    const [{ sampleId, pseudonym }] = addition.samples;
    return async (tx) => {
      await addition.write(tx, { outcome: force ? 'forced' : 'stored', actor });
      if (newDetails) await storeDetails(tx, pseudonym);
      return this.result(destination.hand, sampleId, addition.fused, false);
    };
  }

  private result(hand: Hand | null, sampleId: number, samples: number, alreadyStored: boolean): Enrolment {
    const { quality } = this.capture.template;
    const wellEnrolled = samples >= WELL_ENROLLED_SAMPLES;
    return { subject: this.subject, hand, sampleId, quality, alreadyStored, samples, wellEnrolled };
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

  async prepare(name: string, image: Presentation | Capture, options: EnrolOptions): Promise<() => Promise<Enrolment>> {
    const { context } = this;
    const subject = soundName(name);
    const capture = isPresentation(image) ? await context.recogniser.capture(image, { roi: options.roi }) : image;
    if (requireModel(context, capture.template).quality < (options.minQuality ?? ENROLMENT_QUALITY)) {
      throw new UnusableCaptureError('low-quality', typeof image === 'string' ? image : undefined);
    }
    const application = new Application(context, subject, capture, options);
    await application.prepare();
    return () => this.turns(() => application.decide());
  }
}
