/** Which subjects are in which groups. A group exists while it has a member. */
import type { Hand } from '../names.js';
import { insertRows, queryIn, type Sql } from '../store.js';
import { handKey } from './samples.js';

export interface GroupSummary {
  readonly group: string;
  readonly subjects: number;
}

/** The part of a gallery that some groups make up. */
export interface Scope {
  readonly references: ReadonlySet<number>;
  readonly hands: number;
}

export async function groupsOf(sql: Sql, pseudonyms: readonly number[]): Promise<Map<number, string[]>> {
  const groups = new Map<number, string[]>(pseudonyms.map((pseudonym) => [pseudonym, []]));
  const rows = await queryIn<{ pseudonym: number; name: string }>(
    sql,
    'SELECT pseudonym, name FROM memberships WHERE pseudonym IN (…) ORDER BY pseudonym, name',
    pseudonyms,
  );
  for (const { pseudonym, name } of rows) groups.get(pseudonym)?.push(name);
  return groups;
}

export async function setGroups(tx: Sql, pseudonym: number, groups: readonly string[]): Promise<void> {
  await tx.query('DELETE FROM memberships WHERE pseudonym = $1', pseudonym);
  await insertRows(
    tx,
    'memberships',
    groups.map((name) => ({ pseudonym, name })),
  );
}

export function listGroups(sql: Sql): Promise<GroupSummary[]> {
  return sql.query('SELECT name AS "group", count(*) AS subjects FROM memberships GROUP BY name ORDER BY name');
}

export async function readScope(sql: Sql, modelId: string, groups: readonly string[]): Promise<Scope> {
  const rows = await queryIn<{ id: number; pseudonym: number; hand: Hand | null }>(
    sql,
    `SELECT r.id, s.pseudonym, s.hand FROM memberships m JOIN samples s ON s.pseudonym = m.pseudonym
     JOIN hand_references r ON r.sample_id = s.id AND r.model_id = $1 WHERE m.name IN (…)`,
    groups,
    modelId,
  );
  return { references: new Set(rows.map(({ id }) => id)), hands: new Set(rows.map(handKey)).size };
}
