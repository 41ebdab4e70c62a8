/** What a restore takes over from the gallery that it replaces, so that a backup lets in nobody who was shut out. */
import { idRanges, insertRows, type Sql, type SqlValue, type Transaction } from '../store.js';
import { type GalleryState, readState, updateState } from '../vault.js';

type Row = Record<string, SqlValue>;

/** Who is erased or shut out in the gallery that is replaced. All of it is in the clear, so it can be read without the key. */
export interface PresentAccess {
  readonly state: GalleryState;
  readonly erasures: { readonly pseudonym: number; readonly sample_id: number }[];
  readonly revokedKeys: Row[];
  readonly keyGroups: { readonly key_id: string; readonly group_names: string }[];
  readonly subjects: { readonly id: number; readonly suspended: number; readonly valid_until: number | null }[];
  readonly memberships: { readonly pseudonym: number; readonly name: string }[];
}

export async function readPresentAccess(sql: Sql): Promise<PresentAccess | undefined> {
  const state = await readState(sql);
  if (!state || state.copying) return undefined;
  return {
    state,
    erasures: await sql.query('SELECT pseudonym, sample_id FROM erasures ORDER BY pseudonym, sample_id'),
    revokedKeys: await sql.query(
      'SELECT key_id, hash, role, label, group_names, created_at, revoked_at FROM api_keys WHERE revoked_at IS NOT NULL',
    ),
    keyGroups: await sql.query('SELECT key_id, group_names FROM api_keys'),
    subjects: await sql.query('SELECT id, suspended, valid_until FROM subjects'),
    memberships: await sql.query('SELECT pseudonym, name FROM memberships'),
  };
}

/** Returns how many keys were valid until now. */
export async function revokeAllKeys(tx: Sql): Promise<number> {
  return (await tx.query('UPDATE api_keys SET revoked_at = $1 WHERE revoked_at IS NULL RETURNING id', Date.now()))
    .length;
}

/** Returns how many keys were valid until now. One that the backup lacks is added, for a later restore to find. */
export async function revokeAgain(tx: Sql, { revokedKeys }: PresentAccess): Promise<number> {
  let revoked = 0;
  for (const key of revokedKeys) {
    const [known] = await tx.query<Row>('SELECT revoked_at FROM api_keys WHERE key_id = $1', key.key_id);
    if (!known) await insertRows(tx, 'api_keys', [key]);
    if (known?.revoked_at !== null) continue;
    await tx.query('UPDATE api_keys SET revoked_at = $2 WHERE key_id = $1', key.key_id, key.revoked_at);
    revoked++;
  }
  return revoked;
}

/** Gives each key the groups that it has now, so that a key that was narrowed since the backup stays so. */
export async function keepKeyGroups(tx: Sql, { keyGroups }: PresentAccess): Promise<void> {
  for (const { key_id, group_names } of keyGroups) {
    await tx.query('UPDATE api_keys SET group_names = $2 WHERE key_id = $1', key_id, group_names);
  }
}

/** Keeps suspensions, earlier end dates and departures from groups. Returns how many subjects that restricts. */
export async function restrictAgain(tx: Sql, { subjects, memberships }: PresentAccess): Promise<number> {
  const restricted = new Set<number>();
  for (const { id, suspended, valid_until } of subjects) {
    const changes = [
      suspended &&
        (await tx.query('UPDATE subjects SET suspended = 1 WHERE id = $1 AND suspended = 0 RETURNING id', id)),
      valid_until !== null &&
        (await tx.query(
          'UPDATE subjects SET valid_until = $2 WHERE id = $1 AND (valid_until IS NULL OR valid_until > $2) RETURNING id',
          id,
          valid_until,
        )),
    ];
    if (changes.some((rows) => rows && rows.length > 0)) restricted.add(id);
  }
  const enrolled = new Set(subjects.map(({ id }) => id));
  const kept = new Set(memberships.map(({ pseudonym, name }) => `${pseudonym} ${name}`));
  const earlier = await tx.query<PresentAccess['memberships'][number]>('SELECT pseudonym, name FROM memberships');
  for (const { pseudonym, name } of earlier) {
    if (!enrolled.has(pseudonym) || kept.has(`${pseudonym} ${name}`)) continue;
    await tx.query('DELETE FROM memberships WHERE pseudonym = $1 AND name = $2', pseudonym, name);
    restricted.add(pseudonym);
  }
  return restricted.size;
}

/** Goes on numbering where the present gallery stands, and keeps its list of erasures. */
export async function continueNumbers(tx: Transaction, state: GalleryState, present: PresentAccess): Promise<void> {
  for (const { pseudonym, sample_id } of present.erasures) {
    const insert = 'INSERT INTO erasures (pseudonym, sample_id) VALUES ($1, $2) ON CONFLICT DO NOTHING';
    await tx.query(insert, pseudonym, sample_id);
  }
  await tx.query('UPDATE gallery SET revision = $1 WHERE revision < $1', present.state.revision);
  await updateState(tx, {
    last_subject: Math.max(state.last_subject, present.state.last_subject),
    last_sample: Math.max(state.last_sample, present.state.last_sample),
    last_reference: Math.max(state.last_reference, present.state.last_reference),
  });
}

/** Adds the events since the backup, and leaves out those that were pruned since. */
export async function continueAudit(tx: Sql, present: Sql): Promise<void> {
  const span = async (sql: Sql): Promise<{ first: number; last: number }> =>
    (
      await sql.query<{ first: number; last: number }>(
        'SELECT coalesce((SELECT min(id) FROM audit), 0) AS first, coalesce((SELECT max(id) FROM audit), 0) AS last',
      )
    )[0];
  const [ours, theirs] = [await span(tx), await span(present)];
  for (const range of idRanges(theirs.last, undefined, Math.max(ours.last, theirs.first - 1))) {
    await insertRows(tx, 'audit', await present.query('SELECT * FROM audit WHERE id > $1 AND id <= $2', ...range));
  }
  const prunings = await present.query("SELECT id FROM audit WHERE action = 'prune' LIMIT 1");
  if (prunings.length > 0) await tx.query('DELETE FROM audit WHERE id < $1', theirs.first);
}
