import { type Hand, normalName } from '../db/names.js';
import { chunksOf } from '../db/store.js';
import type { Capture } from '../src/engine/types.js';
import type { DecisionContext } from '../verify/hand-score.js';
import { requireModel } from '../verify/probe.js';
import { planAddition } from './addition.js';

export interface UncheckedItem {
  readonly subject: string;
  readonly hand?: Hand | null;
  readonly capture: Capture;
}

/** Keeps a transaction to some tens of megabytes. */
const SAMPLES_PER_COMMIT = 1000;

export async function addUnchecked(context: DecisionContext, items: readonly UncheckedItem[]): Promise<number[]> {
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
