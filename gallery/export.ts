import type { Template } from '../src/engine/types.js';
import { type AuditEntry, readAudit, recordEvent } from '../db/tables/audit.js';
import { readSample, type SampleSummary, templatesOf } from '../db/tables/samples.js';
import { type SubjectDetails, subjectDetails } from '../db/tables/subject-list.js';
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
  const details = await subjectDetails(vault, vault.store, subject);
  const { pseudonym } = details;
  const samples: ExportedSample[] = [];
  for (const summary of details.samples) {
    const key = { sampleId: summary.id, pseudonym };
    samples.push({
      ...summary,
      sample: (await readSample(vault, key)).sample,
      templates: await templatesOf(vault, key),
    });
  }
  await recordEvent(vault, { action: 'export', outcome: 'done', pseudonym, actor });
  const { entries } = await readAudit(vault, { pseudonym, limit: Infinity });
  return { ...details, samples, audit: entries };
}
