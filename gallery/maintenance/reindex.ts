import pMap from 'p-map';
import { DamagedGalleryError, UnknownSampleError, unlessDamaged } from '../../db/errors.js';
import type { Hand } from '../../db/names.js';
import { chunksOf } from '../../db/store.js';
import { recordEvents } from '../../db/tables/audit.js';
import { rememberModel } from '../../db/tables/model.js';
import {
  intactHands,
  keepOnlyModel,
  remakeVectors,
  replaceReferences,
  subjectsLackingReferences,
} from '../../db/tables/references.js';
import {
  byHand,
  type EnrolledSample,
  enrolledSample,
  handKey,
  type Owner,
  ownersOf,
  putTemplate,
  readSample,
  type TemplateRow,
  templateRows,
} from '../../db/tables/samples.js';
import { addLikenesses, recordsOf } from '../../db/tables/subjects.js';
import { updateState } from '../../db/vault.js';
import { CALLS_PER_THREAD } from '../../enroll/batch.js';
import { referencesOfHands } from '../../enroll/fusion.js';
import { InputError, messageOf, UnusableCaptureError } from '../../src/util/errors.js';
import type { DecisionContext } from '../../verify/hand-score.js';
import type { LongJob } from '../types.js';

export interface Reindexed {
  readonly model: { readonly name: string; readonly id: string };
  /** The gallery is now under this model. False if any sample failed, and then it stays under the old one. */
  readonly switched: boolean;
  /** Templates made in this run; those of an earlier run that was cut off are kept. */
  readonly made: number;
  readonly failed: { readonly subject: string | null; readonly sampleId: number; readonly error: string }[];
  /** Hands fused in this run whose samples do not all match. One of them may be another person's. */
  readonly disagreeing: { readonly subject: string | null; readonly hand: Hand | null }[];
}

/** Subjects between two commits: some seconds' work, which is all that an interruption loses. */
const SUBJECTS_PER_COMMIT = 50;

/** Makes what subjects lack under a model, beside what they have under the one in use. */
class TemplateMaker {
  made = 0;
  readonly failed: Reindexed['failed'] = [];
  readonly disagreeing: Reindexed['disagreeing'] = [];

  constructor(private readonly context: DecisionContext) {}

  async subjects(pseudonyms: readonly number[]): Promise<void> {
    const { vault, recogniser, model } = this.context;
    const rows = await templateRows(vault.store, model.id, pseudonyms);
    const fresh: EnrolledSample[] = [];
    const samples = await pMap(rows, (row) => this.withTemplate(row, fresh), {
      concurrency: recogniser.threads * CALLS_PER_THREAD,
    });
    const incomplete = new Set(rows.filter((_, index) => !samples[index]).map(handKey));
    const intact = await intactHands(vault, model.id, pseudonyms);
    const due = samples
      .flatMap((sample) => sample ?? [])
      .filter((sample) => !intact.has(handKey(sample)) && !incomplete.has(handKey(sample)));
    if (due.length + fresh.length === 0) return;
    const references = await referencesOfHands(recogniser, due);

    await vault.change(async (tx, state) => {
      for (const sample of fresh) await putTemplate(vault, tx, sample);
      // A hand that has changed meanwhile is left to a later pass.
      const then = byHand(due);
      const now = byHand(await ownersOf(tx, pseudonyms));
      const idsOf = (own?: Owner[]): string | undefined => own?.map(({ sampleId }) => sampleId).join();
      const unchanged = (of: Owner): boolean => idsOf(then.get(handKey(of))) === idsOf(now.get(handKey(of)));
      const made = references.filter(unchanged);
      const last_reference = await replaceReferences(vault, tx, state, made, due.filter(unchanged), model.id);
      await updateState(tx, { last_reference });
    });
    this.made += fresh.length;
    for (const [first, second] of byHand(references).values()) {
      if (second) this.disagreeing.push({ subject: await this.nameOf(first), hand: first.hand });
    }
  }

  /** Undefined if no template can be made. One that is made now is added to `fresh`. */
  private async withTemplate(row: TemplateRow, fresh: EnrolledSample[]): Promise<EnrolledSample | undefined> {
    const { vault, recogniser, model } = this.context;
    const stored = await unlessDamaged(() => enrolledSample(vault, model.id, row));
    if (stored) return stored;
    const { sampleId, pseudonym, hand } = row;
    try {
      const { fingerprint, sample } = await readSample(vault, row);
      const made = { sampleId, pseudonym, hand, fingerprint, template: await recogniser.restore(sample) };
      fresh.push(made);
      return made;
    } catch (error) {
      if (![DamagedGalleryError, InputError, UnusableCaptureError].some((kind) => error instanceof kind)) throw error;
      const erasedMeanwhile = error instanceof UnknownSampleError;
      if (!erasedMeanwhile) this.failed.push({ subject: await this.nameOf(row), sampleId, error: messageOf(error) });
      return undefined;
    }
  }

  private async nameOf({ pseudonym }: Owner): Promise<string | null> {
    return (await recordsOf(this.context.vault, [{ pseudonym }])).get(pseudonym)?.subject ?? null;
  }
}

/** Replaces the vectors and drops what other models made, unless some subjects are not ready: it returns those. */
function switchModel({ vault, model }: DecisionContext, { actor, progress }: LongJob): Promise<number[]> {
  return vault.change(async (tx, state) => {
    const lacking = await subjectsLackingReferences(tx, model.id);
    if (lacking.length > 0) return lacking;
    const adopted = await rememberModel(vault, tx, state, model);
    await remakeVectors(vault, tx, { ...state, ...adopted }, progress);
    await keepOnlyModel(tx, state, model.id);
    await addLikenesses(vault, tx);
    await updateState(tx, adopted);
    await recordEvents(tx, [{ action: 'reindex', outcome: 'done', detail: model.id, actor }]);
    return [];
  });
}

/**
 * Moves the gallery to the context's model, from the stored samples. The old model goes on serving, and enrolling,
 * until one last transaction switches over. Under the same model it repairs damaged templates, references and vectors.
 */
export async function reindex(context: DecisionContext, options: LongJob): Promise<Reindexed> {
  const { vault, model } = context;
  const maker = new TemplateMaker(context);
  const result = (switched: boolean): Reindexed => {
    const { made, failed, disagreeing } = maker;
    return { model: { name: model.name, id: model.id }, switched, made, failed, disagreeing };
  };
  let due = Array.from({ length: (await vault.state()).last_subject }, (_, index) => index + 1);
  do {
    let done = 0;
    for (const pseudonyms of chunksOf(due, SUBJECTS_PER_COMMIT)) {
      await maker.subjects(pseudonyms);
      options.progress?.('Making templates', (done += pseudonyms.length), due.length);
    }
    if (maker.failed.length > 0) return result(false);
    due = await switchModel(context, options);
  } while (due.length > 0);
  await vault.store.scrub();
  await vault.store.prepareIndex();
  return result(true);
}
