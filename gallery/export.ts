import type { Template } from '../src/engine/types.js';
import { type AuditEntry, readAudit, recordEvent } from '../db/tables/audit.js';
import { readSample } from '../db/tables/references.js';
import { openTemplate, type Sealed } from '../db/crypto/encrypted.js';
import { type SampleSummary, type SubjectDetails, subjectDetails } from '../db/tables/subjects.js';
import type { Vault } from '../db/vault.js';

export interface ExportedSample extends SampleSummary {
  /** The stored crop; `sampleImage` makes a JPEG file of it. */
  readonly sample: Uint8Array;
  /** One, or two during a reindex. */
  readonly templates: Template[];
}

/** All that a gallery holds on one person. */
export interface SubjectExport extends SubjectDetails {
  readonly samples: ExportedSample[];
  /** Newest first. */
  readonly audit: AuditEntry[];
}

export async function exportSubject(vault: Vault, subject: string, actor?: string): Promise<SubjectExport> {
  const details = await subjectDetails(vault, subject);
  const { pseudonym } = details;
  const samples: ExportedSample[] = [];
  for (const summary of details.samples) {
    const { id } = summary;
    const { sample } = await readSample(vault, pseudonym, id);
    const rows = await vault.store.query<Sealed & { model_id: string }>(
      'SELECT model_id, sealed FROM templates WHERE sample_id = $1',
      id,
    );
    const templates = rows.map(
      ({ model_id, sealed }) => openTemplate(vault.keys, { id, subject_id: pseudonym, sealed }, model_id).template,
    );
    samples.push({ ...summary, sample, templates });
  }
  await recordEvent(vault, { action: 'export', outcome: 'done', pseudonym, actor });
  const { entries } = await readAudit(vault, { pseudonym, limit: Infinity });
  return { ...details, samples, audit: entries };
}
