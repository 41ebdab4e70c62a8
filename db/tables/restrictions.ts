/**
 * A restore gives no subject more access than they last had. That must hold through one restore after another, so the
 * access of those whom a backup lacks is kept too, in `absent_subjects`.
 */
import { isDeepStrictEqual } from 'node:util';
import { insertRows, type Sql, updateRows } from '../store.js';

/** Names and cards appear as their keyed hashes, in hexadecimal. */
interface SubjectAccess {
  readonly id: number;
  readonly name: string;
  readonly suspended: number;
  readonly valid_from: number | null;
  readonly valid_until: number | null;
  readonly groups: string[];
  readonly cards: string[];
}

export interface KnownAccess {
  readonly enrolled: SubjectAccess[];
  readonly absent: SubjectAccess[];
}

export const hexOf = (bytes: Uint8Array): string => Buffer.from(bytes).toString('hex');

type Tagged = { readonly pseudonym: number; readonly tag: Uint8Array };

async function readEnrolled(sql: Sql): Promise<SubjectAccess[]> {
  const rows = await sql.query<Tagged & Pick<SubjectAccess, 'suspended' | 'valid_from' | 'valid_until'>>(
    'SELECT id AS pseudonym, tag, suspended, valid_from, valid_until FROM subjects ORDER BY id',
  );
  const subjects = new Map<number, SubjectAccess>(
    rows.map(({ pseudonym: id, tag, ...limits }) => [id, { id, name: hexOf(tag), ...limits, groups: [], cards: [] }]),
  );
  for (const { pseudonym, name } of await sql.query<{ pseudonym: number; name: string }>('SELECT * FROM memberships'))
    subjects.get(pseudonym)?.groups.push(name);
  for (const { pseudonym, tag } of await sql.query<Tagged>('SELECT pseudonym, tag FROM cards'))
    subjects.get(pseudonym)?.cards.push(hexOf(tag));
  return [...subjects.values()];
}

export async function readKnownAccess(sql: Sql): Promise<KnownAccess> {
  const rows = await sql.query<Tagged & { access: string }>(
    'SELECT pseudonym, name_tag AS tag, access FROM absent_subjects ORDER BY pseudonym',
  );
  const absent = rows.map(({ pseudonym, tag, access }) => ({ id: pseudonym, name: hexOf(tag), ...JSON.parse(access) }));
  return { enrolled: await readEnrolled(sql), absent };
}

/** Takes away what `last` does not have. False if that is nothing. */
async function narrow(tx: Sql, own: SubjectAccess, last: SubjectAccess): Promise<boolean> {
  const stricter = (column: 'suspended' | 'valid_from' | 'valid_until', pick: typeof Math.max): number | null =>
    own[column] === null || last[column] === null ? (own[column] ?? last[column]) : pick(own[column], last[column]);
  const limits = {
    suspended: stricter('suspended', Math.max),
    valid_from: stricter('valid_from', Math.max),
    valid_until: stricter('valid_until', Math.min),
  };
  const isLimited = !isDeepStrictEqual(own, { ...own, ...limits });
  if (isLimited) await updateRows(tx, 'subjects', limits, { id: own.id });
  const groups = own.groups.filter((group) => !last.groups.includes(group));
  for (const group of groups)
    await tx.query('DELETE FROM memberships WHERE pseudonym = $1 AND name = $2', own.id, group);
  const cards = own.cards.filter((card) => !last.cards.includes(card));
  for (const card of cards) await tx.query('DELETE FROM cards WHERE tag = $1', Buffer.from(card, 'hex'));
  return isLimited || groups.length + cards.length > 0;
}

/** Keeps suspensions, narrower dates, departures from groups and withdrawn cards. Returns how many that restricts. */
export async function restrictAgain(tx: Sql, { enrolled, absent }: KnownAccess): Promise<number> {
  // Someone whom an earlier restore left out may have enrolled again, under the same name and a later number.
  const latestByName = new Map([...absent, ...enrolled].map((access) => [access.name, access]));
  const lastAccess = new Map([
    ...absent.map(({ id, name }) => [id, latestByName.get(name)] as const),
    ...enrolled.map((access) => [access.id, access] as const),
  ]);
  let restricted = 0;
  for (const own of await readEnrolled(tx)) {
    const last = lastAccess.get(own.id);
    if (last && (await narrow(tx, own, last))) restricted++;
    lastAccess.delete(own.id);
  }
  const rows = [...absent, ...enrolled]
    .filter(({ id }) => lastAccess.has(id))
    .map(({ id, name, ...access }) => ({
      pseudonym: id,
      name_tag: Buffer.from(name, 'hex'),
      access: JSON.stringify(access),
    }));
  await tx.query('DELETE FROM absent_subjects');
  await insertRows(tx, 'absent_subjects', rows);
  return restricted;
}
