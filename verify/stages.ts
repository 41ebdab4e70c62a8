/** The first two stages of a search: the index's wide list, and its cheap ranking. */
import { nearestReferences, readSketches, referenceIdsAfter, referenceRowsOf } from '../db/tables/references.js';
import { byHand } from '../db/tables/samples.js';
import type { GalleryState } from '../db/vault.js';
import type { Recogniser, Template } from '../src/engine/types.js';
import type { DecisionContext } from './hand-score.js';
import { INDEX_REFERENCES } from './limits.js';

/** What a search covers: every reference but those left out, and the number of hands that remain. */
export interface SearchScope {
  readonly leftOut: ReadonlySet<number>;
  readonly hands: number;
}

/** `except` is the pseudonym of a subject to leave out. */
export async function scopeOf(context: DecisionContext, state: GalleryState, except?: number): Promise<SearchScope> {
  const own = await referenceRowsOf(context.vault.store, context.model.id, except === undefined ? [] : [except]);
  return { leftOut: new Set(own.map(({ referenceId }) => referenceId)), hands: state.hands - byHand(own).size };
}

/** The references that were stored after the one with this id. */
export async function storedAfter(
  { vault, model }: DecisionContext,
  scope: SearchScope,
  after: number,
): Promise<number[]> {
  return (await referenceIdsAfter(vault.store, model.id, after)).filter((id) => !scope.leftOut.has(id));
}

/** The references with the nearest embeddings, nearest first. */
export async function nearest(
  { vault }: DecisionContext,
  probe: Template,
  { leftOut, hands }: SearchScope,
  count: number,
): Promise<number[]> {
  if (hands === 0) return [];
  const found = await nearestReferences(vault, probe, count + leftOut.size);
  return found.filter((id) => !leftOut.has(id)).slice(0, count);
}

/** Stage 1. */
export function wideList(
  context: DecisionContext,
  probe: Template,
  scope: SearchScope,
  length = INDEX_REFERENCES,
): Promise<number[]> {
  return scope.hands > length ? nearest(context, probe, scope, length) : storedAfter(context, scope, 0);
}

export async function bestFirst<T extends { sketch: Uint8Array }>(
  recogniser: Recogniser,
  probe: Template,
  items: readonly T[],
): Promise<T[]> {
  if (items.length < 2) return [...items];
  const ranks = await recogniser.rank(
    probe,
    items.map(({ sketch }) => sketch),
  );
  return [...items.keys()].sort((a, b) => ranks[b] - ranks[a]).map((index) => items[index]);
}

/** Stage 2: those of the references that still exist, likeliest first. */
export async function ranked(context: DecisionContext, probe: Template, ids: readonly number[]): Promise<number[]> {
  const sketches = await readSketches(context.vault, context.model.id, ids);
  return (await bestFirst(context.recogniser, probe, sketches)).map(({ id }) => id);
}
