/** Which subjects are in which groups. A group exists while it has a member. */
import { insertRows, queryIn, type Sql } from '../store.js';

export interface GroupSummary {
  readonly group: string;
  readonly subjects: number;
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
