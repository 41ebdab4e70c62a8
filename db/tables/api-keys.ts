import { z } from 'zod';
import { checked } from '../../src/util/arguments.js';
import { InputError } from '../../src/util/errors.js';
import { likenessOf } from '../names.js';
import { insertRows, type Sql, type SqlValue, type Store, updateRows } from '../store.js';
import { plainText, typedGroups } from '../texts.js';
import { updateState } from '../vault.js';
import { groupResolver } from './groups.js';

export interface ApiKey {
  readonly id: string;
  readonly role: string;
  readonly label: string | null;
  readonly groups: string[];
  /** In ISO 8601. */
  readonly createdAt: string;
  readonly revokedAt: string | null;
}

const keyLabel = plainText
  .trim()
  .refine((text) => likenessOf(text) !== '', 'expected a label that is not blank')
  .nullable();

const newKey = z.strictObject({
  /** Public: shown in lists and in the audit trail. */
  id: plainText,
  /** A hash of the secret, which itself is never stored. */
  hash: plainText,
  role: plainText,
  label: keyLabel.default(null),
  /** The groups whose members it may let in. With none, everyone. */
  groups: typedGroups.readonly().default([]),
});

export type NewApiKey = Readonly<z.input<typeof newKey>>;

/** What is left out stays as it is. */
export type KeyChanges = Pick<NewApiKey, 'label' | 'groups'>;

const keyChanges = z.strictObject({ label: keyLabel, groups: typedGroups }).partial();

type KeyRow = Pick<ApiKey, 'id' | 'role' | 'label'> & {
  group_names: string;
  created_at: number;
  revoked_at: number | null;
};

async function select(sql: Sql, where: string, ...values: SqlValue[]): Promise<ApiKey[]> {
  const rows = await sql.query<KeyRow>(
    `SELECT key_id AS id, role, label, group_names, created_at, revoked_at FROM api_keys WHERE ${where} ORDER BY api_keys.id`,
    ...values,
  );
  return rows.map(({ group_names, created_at, revoked_at, ...key }) => ({
    ...key,
    groups: JSON.parse(group_names),
    createdAt: new Date(created_at).toISOString(),
    revokedAt: revoked_at === null ? null : new Date(revoked_at).toISOString(),
  }));
}

async function groupColumn(sql: Sql, groups: readonly string[]): Promise<string> {
  return JSON.stringify(groups.length > 0 ? (await groupResolver(sql))(groups) : []);
}

/** Lists, filters and exports tell doors apart by their labels. A revoked key's is free again. */
async function refuseTakenLabel(sql: Sql, id: string, label?: string | null): Promise<void> {
  if (!label) return;
  const others = await select(sql, 'revoked_at IS NULL AND key_id <> $1', id);
  const other = others.find((key) => key.label && likenessOf(key.label) === likenessOf(label));
  if (other)
    throw new InputError(
      `The key ${other.id} has the label "${other.label}". Choose another, or revoke that key first.`,
    );
}

async function insert(sql: Sql, key: NewApiKey): Promise<ApiKey> {
  const { id, groups, ...columns } = checked('An API key', newKey, key);
  await refuseTakenLabel(sql, id, columns.label);
  await insertRows(sql, 'api_keys', [
    { key_id: id, ...columns, group_names: await groupColumn(sql, groups), created_at: Date.now() },
  ]);
  return (await select(sql, 'key_id = $1', id))[0];
}

/** The keys of the HTTP service, kept in the gallery so that every server on it knows them at once. */
export class ApiKeys {
  constructor(private readonly store: Store) {}

  add(key: NewApiKey): Promise<ApiKey> {
    return this.change((tx) => insert(tx, key));
  }

  /** Adds the key only if there has never been one, and else returns null. Of two at once, one succeeds. */
  addFirst(key: NewApiKey): Promise<ApiKey | null> {
    return this.change(async (tx) => {
      return (await tx.query('SELECT id FROM api_keys LIMIT 1')).length > 0 ? null : insert(tx, key);
    });
  }

  /** Finds revoked keys too: see `revokedAt`. */
  async findByHash(hash: string): Promise<ApiKey | null> {
    return (await select(this.store, 'hash = $1', checked("A key's hash", plainText, hash)))[0] ?? null;
  }

  list(): Promise<ApiKey[]> {
    return select(this.store, 'TRUE');
  }

  /** Null if there is no such key. Revoking one twice keeps the first time. */
  async revoke(id: string): Promise<ApiKey | null> {
    checked("A key's id", plainText, id);
    return this.change(async (tx) => {
      await tx.query('UPDATE api_keys SET revoked_at = $2 WHERE key_id = $1 AND revoked_at IS NULL', id, Date.now());
      return (await select(tx, 'key_id = $1', id))[0] ?? null;
    });
  }

  /** Null if there is no such key. */
  async update(id: string, changes: KeyChanges): Promise<ApiKey | null> {
    checked("A key's id", plainText, id);
    const { label, groups } = checked("A key's changes", keyChanges, changes);
    return this.change(async (tx) => {
      await refuseTakenLabel(tx, id, label);
      if (label !== undefined) await updateRows(tx, 'api_keys', { label }, { key_id: id });
      if (groups) await updateRows(tx, 'api_keys', { group_names: await groupColumn(tx, groups) }, { key_id: id });
      return (await select(tx, 'key_id = $1', id))[0] ?? null;
    });
  }

  /** A new revision, so that a copy under way cannot finish without it. */
  private change<T>(job: (tx: Sql) => Promise<T>): Promise<T> {
    return this.store.write(async (tx) => {
      await tx.lock();
      await updateState(tx, {});
      return job(tx);
    });
  }
}
