/** What a restore takes over from the gallery that it replaces, so that a backup lets in nobody who was shut out. */
import { idRanges, insertRows, type Row, type Sql, type Transaction } from '../store.js';
import { type GalleryState, readState, updateState } from '../vault.js';
import { hexOf, type KnownAccess, readKnownAccess, restrictAgain } from './restrictions.js';

/** Who is erased or shut out in the gallery that is replaced. All of it can be read without the key. */
export interface PresentAccess {
  readonly state: GalleryState;
  readonly erasures: { readonly pseudonym: number; readonly sample_id: number }[];
  readonly revokedKeys: Row[];
  readonly validKeys: { readonly id: string; readonly label: string | null }[];
  /** With those of the keys that an earlier restore left out. */
  readonly keyGroups: { readonly key_id: string; readonly group_names: string }[];
  readonly subjects: KnownAccess;
  /** The subjects who have a hand, with their encrypted names. */
  readonly withHands: { readonly id: number; readonly tag: Uint8Array; readonly encrypted: Uint8Array }[];
}

const WITH_HANDS = 'FROM subjects WHERE id IN (SELECT pseudonym FROM samples) ORDER BY id';

export async function readPresentAccess(sql: Sql): Promise<PresentAccess | undefined> {
  const state = await readState(sql);
  if (!state || state.copying) return undefined;
  return {
    state,
    erasures: await sql.query('SELECT pseudonym, sample_id FROM erasures ORDER BY pseudonym, sample_id'),
    revokedKeys: await sql.query(
      'SELECT key_id, hash, role, label, group_names, created_at, revoked_at FROM api_keys WHERE revoked_at IS NOT NULL',
    ),
    validKeys: await sql.query(
      'SELECT key_id AS id, label FROM api_keys WHERE revoked_at IS NULL ORDER BY api_keys.id',
    ),
    keyGroups: await sql.query(
      'SELECT key_id, group_names FROM api_keys UNION ALL SELECT key_id, group_names FROM absent_keys',
    ),
    subjects: await readKnownAccess(sql),
    withHands: await sql.query(`SELECT id, tag, encrypted ${WITH_HANDS}`),
  };
}

/** Those who have a hand in the present gallery and none in the restored one, under their number or their name. */
export async function withHandsLost(restored: Sql, { withHands }: PresentAccess): Promise<PresentAccess['withHands']> {
  const rows = await restored.query<{ id: number; tag: Uint8Array }>(`SELECT id, tag ${WITH_HANDS}`);
  const kept = new Set(rows.flatMap(({ id, tag }) => [id, hexOf(tag)]));
  return withHands.filter(({ id, tag }) => !kept.has(id) && !kept.has(hexOf(tag)));
}

/** Returns how many keys were valid until now. One that the backup lacks is added, for a later restore to find. */
async function revokeAgain(tx: Sql, { revokedKeys }: PresentAccess): Promise<number> {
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

/**
 * Gives each key the groups that it has now, so that a key that was narrowed since the backup stays so. The groups of
 * one that the backup lacks are kept for a later restore. Returns those of them that were in use.
 */
async function keepKeyGroups(tx: Sql, { keyGroups, validKeys }: PresentAccess): Promise<PresentAccess['validKeys']> {
  const absent: Row[] = [];
  for (const { key_id, group_names } of keyGroups) {
    const update = 'UPDATE api_keys SET group_names = $2 WHERE key_id = $1 RETURNING id';
    if ((await tx.query(update, key_id, group_names)).length === 0)
      absent.push({ id: absent.length + 1, key_id, group_names });
  }
  await tx.query('DELETE FROM absent_keys');
  await insertRows(tx, 'absent_keys', absent);
  return validKeys.filter(({ id }) => absent.some(({ key_id }) => key_id === id));
}

/** Goes on numbering where the present gallery stands, and keeps its list of erasures. */
async function continueNumbers(tx: Transaction, state: GalleryState, present: PresentAccess): Promise<void> {
  for (const { pseudonym, sample_id } of present.erasures) {
    const insert = 'INSERT INTO erasures (pseudonym, sample_id) VALUES ($1, $2) ON CONFLICT DO NOTHING';
    await tx.query(insert, pseudonym, sample_id);
  }
  await tx.query('UPDATE gallery SET revision = $1 WHERE revision < $1', present.state.revision);
  await updateState(tx, {
    last_subject: Math.max(state.last_subject, present.state.last_subject),
    last_sample: Math.max(state.last_sample, present.state.last_sample),
    last_reference: Math.max(state.last_reference, present.state.last_reference),
    clock_accepted: Math.max(state.clock_accepted, present.state.clock_accepted),
  });
}

export interface CarriedOver {
  /** How many API keys were revoked again. */
  readonly revokedKeys: number;
  /** Subjects who stay suspended, keep narrower dates, stay out of a group or stay without a card. */
  readonly restricted: number;
  /** The API keys that were made since the backup, and work no more. */
  readonly lostKeys: PresentAccess['validKeys'];
}

/** All but the erasures and the audit trail. Where nothing is known of the present gallery, every key is revoked. */
export async function carryOver(tx: Transaction, state: GalleryState, present?: PresentAccess): Promise<CarriedOver> {
  if (!present) {
    const revokeAll = 'UPDATE api_keys SET revoked_at = $1 WHERE revoked_at IS NULL RETURNING id';
    return { revokedKeys: (await tx.query(revokeAll, Date.now())).length, restricted: 0, lostKeys: [] };
  }
  await continueNumbers(tx, state, present);
  const revokedKeys = await revokeAgain(tx, present);
  const lostKeys = await keepKeyGroups(tx, present);
  return { revokedKeys, lostKeys, restricted: await restrictAgain(tx, present.subjects) };
}

/** Adds the events since the backup, and leaves out those that were pruned since. */
export async function continueAudit(tx: Sql, present: Sql): Promise<void> {
  const span =
    'SELECT coalesce((SELECT min(id) FROM audit), 0) AS first, coalesce((SELECT max(id) FROM audit), 0) AS last';
  const [ours] = await tx.query<{ first: number; last: number }>(span);
  const [theirs] = await present.query<typeof ours>(span);
  for (const range of idRanges(theirs.last, undefined, Math.max(ours.last, theirs.first - 1))) {
    await insertRows(tx, 'audit', await present.query('SELECT * FROM audit WHERE id > $1 AND id <= $2', ...range));
  }
  const prunings = await present.query("SELECT id FROM audit WHERE action = 'prune' LIMIT 1");
  if (prunings.length > 0) await tx.query('DELETE FROM audit WHERE id < $1', theirs.first);
}
