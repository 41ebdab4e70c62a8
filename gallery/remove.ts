import { ModelMismatchError, UnknownSampleError } from '../db/errors.js';
import type { Transaction } from '../db/store.js';
import { recordEvents } from '../db/tables/audit.js';
import { type NewReference, replaceReferences } from '../db/tables/references.js';
import { byHand, enrolledSample, erase, type Owner, ownersOf, templateRows } from '../db/tables/samples.js';
import { type GalleryState, updateState, type Vault } from '../db/vault.js';
import { referencesOfHands } from '../enroll/fusion.js';
import { requireUnchanged } from '../enroll/record.js';
import type { DecisionContext } from '../verify/hand-score.js';
import type { Conditional } from './types.js';

export interface Removal {
  readonly subject: string;
  /** The number under which the audit trail keeps the subject's events, no longer tied to any name. */
  readonly pseudonym: number;
  readonly samplesRemoved: number;
  /** With none left, the name is gone too. */
  readonly samplesLeft: number;
}

export interface Erasure extends Conditional {
  /** Without it, the whole subject. */
  readonly sampleId?: number;
  /** The subject stays, even without a sample. */
  readonly keepSubject?: boolean;
  /** Called only if a hand keeps other samples, which must be fused anew. */
  readonly context: () => Promise<DecisionContext>;
}

/** Undefined if the gallery awaits a reindex. That may have stopped at this very sample, so it must still be erased. */
async function fuseAnew(state: GalleryState, kept: Owner[], { context }: Erasure): Promise<NewReference[] | undefined> {
  if (kept.length === 0) return [];
  if (state.dimensions === null) return undefined;
  const { vault, recogniser, model } = await context();
  try {
    await vault.state(model);
  } catch (error) {
    const isUpgrade = !model.chosen && model.name === state.model_name && model.id !== state.model_id;
    if (error instanceof ModelMismatchError && isUpgrade) return undefined;
    throw error;
  }
  const rows = await templateRows(vault.store, model.id, [kept[0].pseudonym]);
  const samples = rows
    .filter((row) => kept.some(({ sampleId }) => sampleId === row.sampleId))
    .map((row) => enrolledSample(vault, model.id, row));
  return referencesOfHands(recogniser, samples);
}

async function plan(
  vault: Vault,
  state: GalleryState,
  subject: string,
  erasure: Erasure,
): Promise<(tx: Transaction) => Promise<Removal>> {
  const { sampleId, actor } = erasure;
  const { pseudonym } = await requireUnchanged(vault, vault.store, subject, erasure.ifVersion);
  const samples = await ownersOf(vault.store, [pseudonym]);
  const erased = samples.find((sample) => sample.sampleId === sampleId);
  if (sampleId !== undefined && !erased) throw new UnknownSampleError(sampleId);
  const left = erased ? samples.filter((sample) => sample !== erased) : [];
  const ofSameHand = left.filter(({ hand }) => hand === erased?.hand);
  const references = await fuseAnew(state, ofSameHand, erasure);

  return async (tx) => {
    const whole = left.length === 0 && !erasure.keepSubject;
    await erase(tx, pseudonym, whole ? undefined : sampleId);
    await updateState(tx, {
      last_reference: await replaceReferences(vault, tx, state, references ?? [], ofSameHand),
      dimensions: references ? state.dimensions : null,
      subjects: state.subjects - Number(whole),
      hands: state.hands - byHand(samples).size + byHand(left).size,
      samples: state.samples - samples.length + left.length,
    });
    const outcome = whole ? 'subject-erased' : 'sample-erased';
    await recordEvents(tx, [{ action: 'remove', outcome, pseudonym, sampleId, actor }]);
    return { subject, pseudonym, samplesRemoved: samples.length - left.length, samplesLeft: left.length };
  };
}

/** Erases a subject, or one of their samples, with all that was derived from it. */
export async function remove(vault: Vault, subject: string, erasure: Erasure): Promise<Removal> {
  const removal = await vault.planChange<Removal>(undefined, (state) => plan(vault, state, subject, erasure));
  await vault.store.scrub();
  return removal;
}
