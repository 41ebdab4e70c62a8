/** For evaluations and benches. These skip checks and the audit trail, so the package does not export them. */
import { type Hand, normalName } from '../db/names.js';
import { chunksOf } from '../db/store.js';
import { referenceRowsById } from '../db/tables/references.js';
import { byHand } from '../db/tables/samples.js';
import { findSubject, recordsOf } from '../db/tables/subjects.js';
import { planAddition } from '../enroll/addition.js';
import type { Capture, Template } from '../src/engine/types.js';
import { searchAndDecide, type SearchResult } from '../verify/identify.js';
import { listLengthFor, SHORTLIST_HANDS } from '../verify/limits.js';
import { requireModel } from '../verify/probe.js';
import type { SearchOptions } from '../verify/search.js';
import { nearest, ranked, scopeOf, wideList } from '../verify/stages.js';
import { contextOf, type Gallery } from './gallery.js';

export interface UncheckedItem {
  readonly subject: string;
  readonly hand?: Hand | null;
  readonly capture: Capture;
}

export interface TrialOptions extends Pick<SearchOptions, 'knownScores' | 'knownScoresOf'> {
  readonly top?: number;
  /** A subject to search without. */
  readonly except?: string;
}

/** Keeps a transaction to some tens of megabytes. */
const SAMPLES_PER_COMMIT = 1000;

/** Stores captures with none of enrolment's checks. Returns the samples' ids. */
export async function addUnchecked(gallery: Gallery, items: readonly UncheckedItem[]): Promise<number[]> {
  const context = await contextOf(gallery);
  for (const { capture } of items) requireModel(context, capture.template);
  const samples = items.map(({ subject, hand = null, capture }) => ({ subject: normalName(subject), hand, capture }));
  const ids: number[] = [];
  for (const batch of chunksOf(samples, SAMPLES_PER_COMMIT)) {
    const added = await context.vault.planChange<number[]>(context.model, async (state) => {
      const addition = await planAddition(context, state, batch);
      return async (tx) => {
        await addition.write(tx, { outcome: 'unchecked' });
        return addition.samples.map(({ sampleId }) => sampleId);
      };
    });
    ids.push(...added);
  }
  return ids;
}

/** What `identify` would decide at the default rates. */
export async function trialSearch(
  gallery: Gallery,
  probe: Template,
  options: TrialOptions = {},
): Promise<SearchResult> {
  const context = await contextOf(gallery);
  const { vault } = context;
  const except = options.except === undefined ? undefined : await findSubject(vault, vault.store, options.except);
  return (await searchAndDecide(context, requireModel(context, probe), { ...options, except: except?.pseudonym }))
    .result;
}

/** The first hands after the first stage of a search, or with `ranked` after the second. */
export async function shortlist(
  gallery: Gallery,
  probe: Template,
  count = SHORTLIST_HANDS,
  options: { readonly ranked?: boolean } = {},
): Promise<{ subject: string; hand: Hand | null }[]> {
  const context = await contextOf(gallery);
  const { vault, model } = context;
  requireModel(context, probe);
  const scope = await scopeOf(context, await vault.state(model));
  const ids = options.ranked
    ? await ranked(context, probe, await wideList(context, probe, scope, listLengthFor(probe)))
    : await nearest(context, probe, scope, Math.max(count, listLengthFor(probe)));
  const hands = [...byHand(await referenceRowsById(vault.store, model.id, ids)).values()].slice(0, count);
  const records = await recordsOf(vault, hands.flat());
  return hands.flatMap(([{ pseudonym, hand }]) => {
    const record = records.get(pseudonym);
    return record ? { subject: record.subject, hand } : [];
  });
}
