/** How often one search of the index puts the probe's own hand on the list. */
import type { Hand } from '../../db/names.js';
import { nearestReferences, referenceRowsOf } from '../../db/tables/references.js';
import { findSubject } from '../../db/tables/subjects.js';
import type { Vault } from '../../db/vault.js';
import type { Template } from '../../src/engine/types.js';
import { INDEX_REFERENCES } from '../../verify/limits.js';
import { timedEach, type Times, timesOf } from './timing.js';

export interface Recall {
  readonly probes: number;
  readonly listed: number;
  readonly times: Times;
}

export interface MatedProbe {
  readonly template: Template;
  readonly subject: string;
  readonly hand: Hand | null;
}

export async function measureRecall(vault: Vault, probes: readonly MatedProbe[]): Promise<Recall> {
  const runs = await timedEach(probes, ({ template }) => nearestReferences(vault, template, INDEX_REFERENCES));
  let listed = 0;
  for (const [index, { template, subject, hand }] of probes.entries()) {
    const record = await findSubject(vault, vault.store, subject);
    const own = await referenceRowsOf(vault.store, template.modelId, record ? [record.pseudonym] : []);
    if (own.some((row) => row.hand === hand && runs[index].value.includes(row.referenceId))) listed++;
  }
  return { probes: probes.length, listed, times: timesOf(runs) };
}
