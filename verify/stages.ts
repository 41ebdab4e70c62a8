/** The first two stages of a search: the index's wide list, and its cheap ranking. */
import { readScope, type Scope } from '../db/tables/groups.js';
import { readSketches, referenceIdsAfter, referenceRowsOf } from '../db/tables/references.js';
import { byHand } from '../db/tables/samples.js';
import type { GalleryState, Vault } from '../db/vault.js';
import type { Recogniser, Template } from '../src/engine/types.js';
import type { DecisionContext } from './hand-score.js';
import { INDEX_REFERENCES } from './limits.js';

export interface SearchLimits {
  /** Only the members of these groups. With none, everyone. */
  readonly groups?: readonly string[];
  /** The pseudonym of a subject to leave out. */
  readonly except?: number;
}

/** The references that a search may find, and the number of their hands. */
export interface Field {
  /** Undefined for all. */
  readonly among?: ReadonlySet<number>;
  readonly excepted: ReadonlySet<number>;
  readonly hands: number;
}

/** A door asks for the same groups all day, and a large one takes long to read. */
const scopes = new WeakMap<Vault, { revision: number; byGroups: Map<string, Scope> }>();

async function scopeOf({ vault, model }: DecisionContext, revision: number, groups: readonly string[]): Promise<Scope> {
  let known = scopes.get(vault);
  if (known?.revision !== revision) scopes.set(vault, (known = { revision, byGroups: new Map() }));
  const key = JSON.stringify(groups);
  const scope = known.byGroups.get(key) ?? (await readScope(vault.store, model.id, groups));
  known.byGroups.set(key, scope);
  return scope;
}

export async function fieldOf(context: DecisionContext, state: GalleryState, limits: SearchLimits): Promise<Field> {
  const { groups = [], except } = limits;
  const scope = groups.length > 0 ? await scopeOf(context, state.revision, groups) : undefined;
  const own = await referenceRowsOf(context.vault.store, context.model.id, except === undefined ? [] : [except]);
  const excepted = own.filter(({ referenceId }) => scope?.references.has(referenceId) ?? true);
  return {
    among: scope?.references,
    excepted: new Set(excepted.map(({ referenceId }) => referenceId)),
    hands: (scope ?? state).hands - byHand(excepted).size,
  };
}

export function within({ among, excepted }: Field, ids: readonly number[]): number[] {
  return ids.filter((id) => !excepted.has(id) && (among?.has(id) ?? true));
}

/** The references with the nearest embeddings, nearest first. */
export async function nearest(
  { vault }: DecisionContext,
  probe: Template,
  field: Field,
  count: number,
  thorough: boolean,
): Promise<number[]> {
  if (field.hands === 0) return [];
  const vector = vault.keys.rotate(probe.modelId, probe.embedding);
  const found = await vault.store.nearest(vector, count + field.excepted.size, { among: field.among, thorough });
  return within(field, found).slice(0, count);
}

/** Stage 1. */
export async function wideList(
  context: DecisionContext,
  probe: Template,
  field: Field,
  thorough: boolean,
): Promise<number[]> {
  if (field.hands > INDEX_REFERENCES) return nearest(context, probe, field, INDEX_REFERENCES, thorough);
  return within(
    field,
    field.among ? [...field.among] : await referenceIdsAfter(context.vault.store, context.model.id, 0),
  );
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
