/** Stores samples as they are, and makes their hands' references anew. */
import type { Hand } from '../db/names.js';
import type { Transaction } from '../db/store.js';
import { type AuditEvent, recordEvents } from '../db/tables/audit.js';
import { adoptModel } from '../db/tables/model.js';
import { replaceReferences } from '../db/tables/references.js';
import { byHand, enrolledSample, handKey, insertSamples, stateSide, templateRows } from '../db/tables/samples.js';
import { findSubjects, insertSubjects, pseudonymsOf } from '../db/tables/subjects.js';
import { type GalleryState, updateState } from '../db/vault.js';
import type { Capture } from '../src/engine/types.js';
import type { DecisionContext } from '../verify/hand-score.js';
import { type Poses, posesIn, referencesOfHands } from './fusion.js';

export interface NewSample {
  /** In normal form. */
  readonly subject: string;
  readonly hand: Hand | null;
  /** The sample joins the subject's hand without a side, which gets this one. */
  readonly statesSide?: boolean;
  readonly capture: Capture;
}

export interface Addition {
  readonly samples: readonly { readonly sampleId: number; readonly pseudonym: number }[];
  /** Of the new references. */
  readonly poses: Poses;
  /** Call within `Vault.planChange`, with the gallery still in the state that this was planned for. */
  write(tx: Transaction, event: Pick<AuditEvent, 'outcome' | 'actor'>): Promise<void>;
}

export async function planAddition(
  { vault, recogniser, model }: DecisionContext,
  state: GalleryState,
  items: readonly NewSample[],
): Promise<Addition> {
  const names = [...new Set(items.map(({ subject }) => subject))];
  const known = [...(await findSubjects(vault, vault.store, names)).values()];
  const pseudonyms = new Map(known.map(({ subject, pseudonym }) => [subject, pseudonym]));
  const subjects = names
    .filter((name) => !pseudonyms.has(name))
    .map((subject, index) => ({ subject, pseudonym: state.last_subject + index + 1 }));
  for (const { subject, pseudonym } of subjects) pseudonyms.set(subject, pseudonym);

  const samples = items.map(({ subject, hand, capture }, index) => ({
    ...capture,
    sampleId: state.last_sample + index + 1,
    pseudonym: pseudonyms.get(subject) as number,
    hand,
  }));
  const sided = samples.filter((_, index) => items[index].statesSide);
  const hands = byHand(samples);
  const rows = await templateRows(vault.store, model.id, pseudonymsOf(known));
  const earlier = rows
    .map((row) => ({
      ...row,
      hand: row.hand ?? sided.find(({ pseudonym }) => pseudonym === row.pseudonym)?.hand ?? null,
    }))
    .filter((row) => hands.has(handKey(row)))
    .map((row) => enrolledSample(vault, model.id, row));
  const references = await referencesOfHands(recogniser, [...earlier, ...samples]);

  return {
    samples,
    poses: posesIn(references),
    async write(tx, event) {
      // The first enrolment settles the gallery's model.
      const adopted = state.samples === 0 ? await adoptModel(vault, tx, state, model) : {};
      await insertSubjects(vault, tx, subjects);
      for (const { pseudonym, hand } of sided) await stateSide(tx, pseudonym, hand);
      await insertSamples(vault, tx, samples);
      await updateState(tx, {
        ...adopted,
        last_subject: state.last_subject + subjects.length,
        last_sample: state.last_sample + samples.length,
        last_reference: await replaceReferences(vault, tx, { ...state, ...adopted }, references, earlier),
        subjects: state.subjects + subjects.length,
        hands: state.hands + hands.size - byHand(earlier).size,
        samples: state.samples + samples.length,
      });
      await recordEvents(
        tx,
        samples.map(({ sampleId, pseudonym, hand }) => ({ ...event, action: 'enroll', pseudonym, hand, sampleId })),
      );
    },
  };
}
