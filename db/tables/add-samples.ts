import type { Capture, ModelInfo } from '../../src/engine/types.js';
import { InputError } from '../../src/util/errors.js';
import { type AuditEvent, recordEvents } from './audit.js';
import type { Hand } from '../names.js';
import { sealName, sealSample, sealTemplate } from '../crypto/encrypted.js';
import { insertRows, type Transaction } from '../store.js';
import { findSubject, handsOf } from './subjects.js';
import { type GalleryState, updateState, type Vault } from '../vault.js';

export interface NewSample {
  /** In normal form. */
  readonly subject: string;
  readonly hand: Hand | null;
  readonly capture: Capture;
}

/** Stores samples as they are, within `Vault.change`, and returns their ids. */
export async function addSamples(
  vault: Vault,
  tx: Transaction,
  state: GalleryState,
  model: ModelInfo,
  samples: readonly NewSample[],
  event: Pick<AuditEvent, 'outcome' | 'actor'>,
): Promise<number[]> {
  const { keys } = vault;
  if (samples.some(({ capture }) => capture.template.modelId !== model.id)) {
    throw new InputError(`A capture was made by another model than ${model.name} (${model.id}).`);
  }
  if (state.model_id !== model.id) await tx.replaceVectors(model.embeddingSize, []);

  const subjectIds = new Map<string, number>();
  const newSubjects = [];
  for (const name of new Set(samples.map(({ subject }) => subject))) {
    const known = await findSubject(vault, tx, name);
    const id: number = known ?? state.last_subject + newSubjects.length + 1;
    if (known === undefined) newSubjects.push({ id, ...sealName(keys, id, name) });
    subjectIds.set(name, id);
  }
  const countHands = async (): Promise<number> =>
    [...(await handsOf(tx, [...subjectIds.values()])).values()].flat().length;
  const handsBefore = await countHands();

  const rows = samples.map(({ subject, hand, capture }, index) => ({
    key: { id: state.last_sample + index + 1, subject_id: subjectIds.get(subject) as number },
    hand,
    capture,
  }));
  await insertRows(tx, 'subjects', newSubjects);
  await insertRows(
    tx,
    'samples',
    rows.map(({ key, hand, capture }) => ({
      ...key,
      hand,
      quality: capture.template.quality,
      enrolled_at: Date.now(),
      sealed: sealSample(keys, key, capture),
    })),
  );
  await insertRows(
    tx,
    'templates',
    rows.map(({ key, capture }) => ({
      sample_id: key.id,
      model_id: model.id,
      sealed: sealTemplate(keys, key, capture),
    })),
  );
  await tx.addVectors(
    rows.map(({ key, capture }) => ({ sampleId: key.id, vector: keys.rotate(model.id, capture.template.embedding) })),
  );
  await recordEvents(
    tx,
    rows.map(({ key, hand }) => ({ ...event, action: 'enroll', pseudonym: key.subject_id, hand, sampleId: key.id })),
  );
  await updateState(tx, {
    model_id: model.id,
    model_name: model.name,
    dimensions: model.embeddingSize,
    last_subject: state.last_subject + newSubjects.length,
    last_sample: state.last_sample + rows.length,
    subjects: state.subjects + newSubjects.length,
    hands: state.hands + (await countHands()) - handsBefore,
    samples: state.samples + rows.length,
  });
  return rows.map(({ key }) => key.id);
}
