import pMap from 'p-map';
import { recordEvents } from '../../db/tables/audit.js';
import { DamagedGalleryError } from '../../db/errors.js';
import { sampleRows, type TemplateRow, templateRows, vectorOf, vectorsFromTemplates } from '../../db/tables/rows.js';
import { openSample, type SampleKey, sealTemplate } from '../../db/crypto/encrypted.js';
import { idRanges } from '../../db/store.js';
import { namesOf } from '../../db/tables/subjects.js';
import { updateState } from '../../db/vault.js';
import { InputError, messageOf, UnusableCaptureError } from '../../src/util/errors.js';
import type { Progress } from '../../src/util/progress.js';
import type { DecisionContext } from '../../verify/hand-score.js';
import { CALLS_A_THREAD } from '../../enroll/batch.js';

export interface ReindexOptions {
  readonly actor?: string;
  readonly progress?: Progress;
}

export interface Reindexed {
  readonly model: { readonly name: string; readonly id: string };
  /** The gallery is now under this model. False if any sample failed, and then it stays under the old one. */
  readonly switched: boolean;
  /** Templates made in this run; those of an earlier run that was cut off are kept. */
  readonly made: number;
  readonly failed: { readonly subject: string | null; readonly sampleId: number; readonly error: string }[];
}

/** Samples between two commits: about a second's work, which is all that an interruption loses. */
const SAMPLES_A_COMMIT = 50;

function hasSoundTemplate({ vault, recogniser }: DecisionContext, row: TemplateRow): boolean {
  try {
    return Boolean(vectorOf(vault.keys, recogniser.model.id, row));
  } catch (error) {
    if (error instanceof DamagedGalleryError) return false;
    throw error;
  }
}

/** Makes the templates that a range of samples lacks, beside those of the model in use. */
async function fillRange(
  matcher: DecisionContext,
  range: [number, number],
  failed: Reindexed['failed'],
): Promise<number> {
  const { vault, recogniser } = matcher;
  const { keys, store } = vault;
  const rows = await templateRows(store, recogniser.model.id, ...range);
  const lacking = new Set(rows.filter((row) => !hasSoundTemplate(matcher, row)).map(({ id }) => id));
  if (lacking.size === 0) return 0;

  const made: (SampleKey & { sealed: Buffer })[] = [];
  await pMap(
    (await sampleRows(store, ...range)).filter(({ id }) => lacking.has(id)),
    async (row) => {
      try {
        const { fingerprint, sample } = openSample(keys, row);
        made.push({
          ...row,
          sealed: sealTemplate(keys, row, { fingerprint, template: await recogniser.restore(sample) }),
        });
      } catch (error) {
        if (![DamagedGalleryError, InputError, UnusableCaptureError].some((kind) => error instanceof kind)) throw error;
        const subject = (await namesOf(vault, [row.subject_id])).get(row.subject_id) ?? null;
        failed.push({ subject, sampleId: row.id, error: messageOf(error) });
      }
    },
    { concurrency: recogniser.threads * CALLS_A_THREAD },
  );
  await vault.change(async (tx) => {
    for (const { id, sealed } of made) {
      // Selecting from `samples` skips one that was erased meanwhile.
      await tx.query(
        `INSERT INTO templates (sample_id, model_id, sealed) SELECT id, $2, $3 FROM samples WHERE id = $1
         ON CONFLICT (sample_id, model_id) DO UPDATE SET sealed = excluded.sealed`,
        id,
        recogniser.model.id,
        sealed,
      );
    }
  });
  return made.length;
}

/** Replaces the vectors and drops the other models' templates, unless someone was enrolled after `lastSample`. */
function switchModel(
  { vault, recogniser: { model } }: DecisionContext,
  lastSample: number,
  { actor, progress }: ReindexOptions,
): Promise<boolean> {
  return vault.change(async (tx, state) => {
    if (state.last_sample !== lastSample) return false;
    const report = (upTo: number): void => progress?.('Indexing', upTo, lastSample);
    await tx.replaceVectors(model.embeddingSize, vectorsFromTemplates(tx, vault.keys, model.id, lastSample, report));
    for (const range of idRanges(lastSample)) {
      await tx.query(
        'DELETE FROM templates WHERE sample_id > $1 AND sample_id <= $2 AND model_id <> $3',
        ...range,
        model.id,
      );
    }
    await updateState(tx, { model_id: model.id, model_name: model.name, dimensions: model.embeddingSize });
    await recordEvents(tx, [{ action: 'reindex', outcome: 'done', detail: model.id, actor }]);
    return true;
  });
}

/**
 * Moves the gallery to the recogniser's model, from the stored samples. The old model goes on serving, and enrolling,
 * until one last transaction switches over. Under the same model it mends damaged templates and vectors.
 */
export async function reindex(matcher: DecisionContext, options: ReindexOptions = {}): Promise<Reindexed> {
  const { vault, recogniser } = matcher;
  const model = { name: recogniser.model.name, id: recogniser.model.id };
  const failed: Reindexed['failed'] = [];
  let made = 0;
  let done = 0;
  do {
    const last = (await vault.state()).last_sample;
    for (const range of idRanges(last, SAMPLES_A_COMMIT, done)) {
      made += await fillRange(matcher, range, failed);
      options.progress?.('Making templates', range[1], last);
    }
    if (failed.length > 0) return { model, switched: false, made, failed };
    done = last;
  } while (!(await switchModel(matcher, done, options)));
  await vault.store.scrub();
  await vault.store.prepareIndex();
  return { model, switched: true, made, failed };
}
