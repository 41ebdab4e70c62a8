import type { Hand } from '../db/names.js';
import { referenceRowsById } from '../db/tables/references.js';
import { byHand } from '../db/tables/samples.js';
import { findSubject, recordsOf } from '../db/tables/subjects.js';
import type { Template } from '../src/engine/types.js';
import type { DecisionContext } from './hand-score.js';
import { INDEX_REFERENCES } from './limits.js';
import { requireModel } from './probe.js';
import { fieldOf, nearest, ranked, wideList } from './stages.js';

export interface ShortlistOptions {
  /** The order of the second stage, in the place of the index's. */
  readonly ranked?: boolean;
  /** A subject to leave out. */
  readonly except?: string;
}

/** The first hands after the first stage of a search, or the second. For experiments: this is no decision. */
export async function shortlist(
  context: DecisionContext,
  probe: Template,
  count: number,
  options: ShortlistOptions,
): Promise<{ subject: string; hand: Hand | null }[]> {
  const { vault, model } = context;
  requireModel(context, probe);
  const except = options.except === undefined ? undefined : await findSubject(vault, vault.store, options.except);
  const field = await fieldOf(context, await vault.state(model), { except: except?.pseudonym });
  const ids = options.ranked
    ? await ranked(context, probe, await wideList(context, probe, field, true))
    : await nearest(context, probe, field, Math.max(count, INDEX_REFERENCES), true);
  const hands = [...byHand(await referenceRowsById(vault.store, model.id, ids)).values()].slice(0, count);
  const records = await recordsOf(
    vault,
    hands.map(([{ pseudonym }]) => pseudonym),
  );
  return hands.flatMap(([{ pseudonym, hand }]) => {
    const record = records.get(pseudonym);
    return record ? { subject: record.subject, hand } : [];
  });
}
