import { addSamples } from '../db/tables/add-samples.js';
import { checkedHand, type Hand, normalName } from '../db/names.js';
import type { Capture } from '../src/engine/types.js';
import type { DecisionContext } from '../verify/hand-score.js';

export interface UncheckedItem {
  readonly subject: string;
  readonly hand?: Hand | null;
  readonly capture: Capture;
}

/** Keeps a transaction to some tens of megabytes, and its lists of ids short. */
const SAMPLES_A_COMMIT = 1000;

export async function addUnchecked(
  { vault, recogniser: { model } }: DecisionContext,
  items: readonly UncheckedItem[],
): Promise<number[]> {
  const samples = items.map(({ subject, hand, capture }) => ({
    subject: normalName(subject),
    hand: checkedHand(hand),
    capture,
  }));
  const ids: number[] = [];
  for (let start = 0; start < samples.length; start += SAMPLES_A_COMMIT) {
    const batch = samples.slice(start, start + SAMPLES_A_COMMIT);
    ids.push(
      ...(await vault.change(
        (tx, state) => addSamples(vault, tx, state, model, batch, { outcome: 'unchecked' }),
        model,
      )),
    );
  }
  return ids;
}
