import { recordEvents } from '../db/tables/audit.js';
import { UnknownSampleError } from '../db/errors.js';
import { handsOf, requireSubject, samplesOf } from '../db/tables/subjects.js';
import { updateState, type Vault } from '../db/vault.js';

export interface Removal {
  readonly subject: string;
  /** The number under which the audit trail keeps the subject's events, no longer tied to any name. */
  readonly pseudonym: number;
  readonly samplesRemoved: number;
  /** With none left, the name is gone too. */
  readonly samplesLeft: number;
}

/** Erases a subject, or one of their samples. Templates and vectors go with their sample. */
export async function remove(vault: Vault, subject: string, sampleId?: number, actor?: string): Promise<Removal> {
  const removal = await vault.change(async (tx, state) => {
    const pseudonym = await requireSubject(vault, tx, subject);
    const countHands = async (): Promise<number> => (await handsOf(tx, [pseudonym])).get(pseudonym)?.length ?? 0;
    const samples = await samplesOf(tx, pseudonym);
    const handsBefore = await countHands();
    if (sampleId !== undefined && !samples.some(({ id }) => id === sampleId)) throw new UnknownSampleError(sampleId);

    const samplesLeft = sampleId === undefined ? 0 : samples.length - 1;
    if (samplesLeft === 0) await tx.query('DELETE FROM subjects WHERE id = $1', pseudonym);
    else await tx.query('DELETE FROM samples WHERE id = $1', sampleId ?? null);
    const samplesRemoved = samples.length - samplesLeft;
    await updateState(tx, {
      subjects: state.subjects - (samplesLeft === 0 ? 1 : 0),
      hands: state.hands - handsBefore + (await countHands()),
      samples: state.samples - samplesRemoved,
    });
    const outcome = samplesLeft === 0 ? 'subject-erased' : 'sample-erased';
    await recordEvents(tx, [{ action: 'remove', outcome, pseudonym, sampleId, actor }]);
    return { subject, pseudonym, samplesRemoved, samplesLeft };
  });
  await vault.store.scrub();
  return removal;
}
