/** Which subjects are in which groups. A group exists while it has a member. */
import { checked } from '../../src/util/arguments.js';
import { likenessOf } from '../names.js';
import { bySubject, insertRows, queryIn, type Sql } from '../store.js';
import { groupNames, listItems } from '../texts.js';

export interface GroupSummary {
  readonly group: string;
  readonly subjects: number;
}

export async function groupsOf(sql: Sql, pseudonyms: readonly number[]): Promise<Map<number, string[]>> {
  const select = 'SELECT pseudonym, name FROM memberships WHERE pseudonym IN (…) ORDER BY pseudonym, name';
  return bySubject(await queryIn<{ pseudonym: number; name: string }>(sql, select, pseudonyms), ({ name }) => name);
}

export async function setGroups(tx: Sql, pseudonym: number, groups: readonly string[]): Promise<void> {
  await tx.query('DELETE FROM memberships WHERE pseudonym = $1', pseudonym);
  const rows = groups.map((name) => ({ pseudonym, name }));
  await insertRows(tx, 'memberships', rows);
}

export function listGroups(sql: Sql): Promise<GroupSummary[]> {
  return sql.query('SELECT name AS "group", count(*) AS subjects FROM memberships GROUP BY name ORDER BY name');
}

/**
 * Reads groups as people type them. "lab,staff" is two groups, and "Lab" is the "lab" that a subject or a key has
 * already. A name that is in use exactly as given is left alone. New names are remembered from one call to the next.
 */
export async function groupResolver(sql: Sql): Promise<(typed: readonly string[]) => string[]> {
  const keys = await sql.query<{ group_names: string }>('SELECT group_names FROM api_keys WHERE revoked_at IS NULL');
  const inUse = new Set<string>([
    ...keys.flatMap(({ group_names }) => JSON.parse(group_names)),
    ...(await listGroups(sql)).map(({ group }) => group),
  ]);
  const spellings = new Map([...inUse].map((name) => [likenessOf(name), name]));
  const spelled = (name: string): string => {
    if (inUse.has(name)) return name;
    const spelling = spellings.get(likenessOf(name)) ?? name;
    spellings.set(likenessOf(name), spelling);
    return spelling;
  };
  const partsOf = (text: string): string[] => {
    const whole = text.trim().normalize('NFC');
    const parts = inUse.has(whole) ? [whole] : listItems(whole);
    // A text with no name in it is refused below. Dropping it could leave a key with no groups, which admits everyone.
    return parts.length > 0 ? parts : [''];
  };
  return (typed) => [...new Set(checked('The groups', groupNames, typed.flatMap(partsOf)).map(spelled))].sort();
}
