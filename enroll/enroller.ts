import { addSamples } from '../db/tables/add-samples.js';
import { recordEvent } from '../db/tables/audit.js';
import { checkedHand, type Hand, normalName } from '../db/names.js';
import type { Reference } from '../db/tables/references.js';
import { Turns } from '../db/turns.js';
import type { GalleryState } from '../db/vault.js';
import type { Capture, ImageSource } from '../src/engine/types.js';
import type { DecisionContext } from '../verify/hand-score.js';
import { isImage } from '../verify/probe.js';
import { CaptureChecks } from './checks.js';
import { DuplicateHandError, EnrolmentConflictError } from './errors.js';
import { place } from './place.js';

export interface EnrolOptions {
  /** Without it, the sample joins whichever of the subject's hands it matches. */
  readonly hand?: Hand | null;
  /** Store the sample even if it is another subject's hand, or disagrees with this one's. */
  readonly force?: boolean;
  /** Who asks, for the audit trail. */
  readonly actor?: string;
}

export interface Enrolment {
  readonly subject: string;
  readonly hand: Hand | null;
  readonly sampleId: number;
  readonly quality: number;
  /** This image had been stored before, and nothing changed. */
  readonly alreadyStored: boolean;
}

/**
 * Enrols in two steps. `prepare` does the slow work, for many captures at once. What it returns decides and stores,
 * one at a time, and commits only if the gallery has not changed since it last looked: otherwise it looks at what
 * is new, and tries again. So no two writers, in this process or another, can miss each other's hands.
 */
export class Enroller {
  private readonly turns = new Turns();

  constructor(private readonly matcher: DecisionContext) {}

  async prepare(name: string, image: ImageSource | Capture, options: EnrolOptions): Promise<() => Promise<Enrolment>> {
    const { vault, recogniser } = this.matcher;
    const subject = normalName(name);
    const stated = checkedHand(options.hand);
    const capture = isImage(image) ? await recogniser.capture(image) : image;
    const checks = new CaptureChecks(this.matcher, subject, capture);
    const { force = false, actor } = options;
    const result = ({ hand, sampleId }: Pick<Reference, 'hand' | 'sampleId'>, alreadyStored: boolean): Enrolment => ({
      subject,
      hand,
      sampleId,
      quality: capture.template.quality,
      alreadyStored,
    });

    const attempt = async (state: GalleryState): Promise<Enrolment | null> => {
      const same = await checks.readOwn();
      if (same && stated && same.hand && same.hand !== stated) {
        throw new EnrolmentConflictError(
          'wrong-hand',
          `This image is already stored as the ${same.hand} hand of "${subject}".`,
        );
      }
      if (same) return result(same, true);
      if (!force) await checks.refuseDuplicate(state);
      const { hand, statesSide } = place(subject, stated, await checks.ownHands(), force);
      return vault.change(async (tx, now) => {
        if (now.revision !== state.revision) return null;
        if (statesSide) {
          await tx.query(
            'UPDATE samples SET hand = $1 WHERE subject_id = $2 AND hand IS NULL',
            hand,
            checks.pseudonym ?? null,
          );
        }
        const event = { outcome: force ? 'forced' : 'stored', actor };
        const [sampleId] = await addSamples(vault, tx, now, recogniser.model, [{ subject, hand, capture }], event);
        return result({ hand, sampleId }, false);
      }, recogniser.model);
    };

    const before = await vault.state(recogniser.model);
    if (!(await checks.readOwn())) {
      await checks.ownHands();
      // A duplicate found now is found again, and reported, in its turn.
      if (!force) await checks.refuseDuplicate(before).catch(unlessDuplicate);
    }
    return () =>
      this.turns.take(async () => {
        try {
          for (;;) {
            const enrolment = await attempt(await vault.state(recogniser.model));
            if (enrolment) return enrolment;
          }
        } catch (error) {
          if (error instanceof EnrolmentConflictError) {
            const { pseudonym } = checks;
            await recordEvent(vault, {
              action: 'enroll',
              outcome: 'refused',
              detail: error.reason,
              pseudonym,
              hand: stated,
              actor,
            });
          }
          throw error;
        }
      });
  }
}

function unlessDuplicate(error: unknown): void {
  if (!(error instanceof DuplicateHandError)) throw error;
}
