// An API key is `vg_<id>_<secret>`. The gallery keeps its id and its hash, so a copy of the gallery opens no door.
import { createHash, randomBytes } from 'node:crypto';
import type { ApiKey, KeyChanges, NewApiKey } from '../../db/tables/api-keys.js';
import type { Acting } from '../../gallery/types.js';
import { InputError } from '../../src/util/errors.js';
import type { Gallery } from '../../gallery/gallery.js';

export const ROLES = ['admin', 'terminal', 'monitor', 'reader'] as const;

/** An admin may do everything. A terminal only decides, a monitor reads the metrics, and a reader the audit trail. */
export type Role = (typeof ROLES)[number];

/** Who is asking. Only the members of their groups can match; with none, everyone can. */
export type Caller = Pick<ApiKey, 'id' | 'label' | 'groups'> & { readonly role: Role };

const ID_BYTES = 6;
/** Too many to guess or to search for, so a fast hash is as safe as a slow one. */
const SECRET_BYTES = 32;
const KEY_FORM = /^vg_([0-9a-f]{12})_[0-9a-f]{64}$/;

export interface IssuedKey extends ApiKey {
  /** What the client sends. It cannot be had again. */
  readonly key: string;
}

export interface KeyOptions extends Acting {
  /** What the key is for. It is stored unencrypted. */
  readonly label?: string;
  /** For a terminal: only members of these groups match. */
  readonly groups?: readonly string[];
}

const hashOf = (key: string): string => createHash('sha256').update(key).digest('hex');

function mint(role: Role, { label, groups }: KeyOptions): { key: string; record: NewApiKey } {
  const id = randomBytes(ID_BYTES).toString('hex');
  const key = `vg_${id}_${randomBytes(SECRET_BYTES).toString('hex')}`;
  return { key, record: { id, hash: hashOf(key), role, label, groups } };
}

function recordChange(gallery: Gallery, outcome: string, { id, role, groups }: ApiKey, actor?: string): Promise<void> {
  const limit = outcome === 'changed' ? `, groups [${groups.join(', ')}]` : '';
  return gallery.record({ action: 'key', outcome, actor, detail: `${role} ${id}${limit}` });
}

/** An admin can change anyone's groups, so groups on their key would restrict nothing. */
export function refuseGroupsOf(role: string, groups: readonly string[] = []): void {
  if (role !== 'terminal' && groups.length > 0) throw new InputError('Only a terminal key can be limited to groups.');
}

export async function createKey(gallery: Gallery, role: Role, options: KeyOptions = {}): Promise<IssuedKey> {
  if (!ROLES.includes(role)) throw new InputError(`The role must be one of ${ROLES.join(', ')}.`);
  refuseGroupsOf(role, options.groups);
  const { key, record } = mint(role, options);
  const stored = await gallery.apiKeys.add(record);
  await recordChange(gallery, 'created', stored, options.actor);
  return { key, ...stored };
}

/** Null if the gallery has ever had a key: revoking them all must not make a restart hand out a new one. */
export async function createFirstKey(gallery: Gallery): Promise<IssuedKey | null> {
  const { key, record } = mint('admin', { label: 'first start' });
  const stored = await gallery.apiKeys.addFirst(record);
  if (!stored) return null;
  await recordChange(gallery, 'created', stored);
  return { key, ...stored };
}

/** Takes a key's id, or the whole key as it was found lying about. */
async function requireKey(gallery: Gallery, idOrKey: string): Promise<ApiKey> {
  const given = idOrKey.trim();
  const wanted = KEY_FORM.exec(given)?.[1] ?? given;
  const key = (await gallery.apiKeys.list()).find(({ id }) => id === wanted);
  if (key) return key;
  // What was given may be a secret, so it is not repeated.
  throw new InputError(`${gallery.label} has no such key. "veingraph keys list" shows the ids.`);
}

/** Changes a key's label or groups. The change holds from its next request on. */
export async function updateKey(
  gallery: Gallery,
  idOrKey: string,
  { actor, ...changes }: KeyChanges & Acting,
): Promise<ApiKey> {
  if (Object.values(changes).every((value) => value === undefined)) {
    throw new InputError("Say what to change: the key's groups or its label.");
  }
  const { id, role, revokedAt } = await requireKey(gallery, idOrKey);
  if (revokedAt) throw new InputError(`The key ${id} is revoked. Make a new one.`);
  refuseGroupsOf(role, changes.groups);
  const changed = (await gallery.apiKeys.update(id, changes)) as ApiKey;
  await recordChange(gallery, 'changed', changed, actor);
  return changed;
}

type Described<Key> = Key & { emptyGroups: string[] };

/** Adds to each key those of its groups that have no member, which often means that one is misspelt. */
export async function withEmptyGroups<Key extends ApiKey>(gallery: Gallery, keys: Key[]): Promise<Described<Key>[]> {
  const filled = new Set((await gallery.groups()).map(({ group }) => group));
  return keys.map((key) => ({ ...key, emptyGroups: key.groups.filter((group) => !filled.has(group)) }));
}

export async function revokeKey(gallery: Gallery, idOrKey: string, { actor }: Acting = {}): Promise<ApiKey> {
  const revoked = (await gallery.apiKeys.revoke((await requireKey(gallery, idOrKey)).id)) as ApiKey;
  await recordChange(gallery, 'revoked', revoked, actor);
  return revoked;
}

/** Asks the store every time, so that a revocation holds at once on every server. */
export async function authenticate(gallery: Gallery, key: string): Promise<Caller | null> {
  const found = KEY_FORM.test(key) ? await gallery.apiKeys.findByHash(hashOf(key)) : null;
  const role = ROLES.find((known) => known === found?.role);
  return found?.revokedAt === null && role ? { id: found.id, role, label: found.label, groups: found.groups } : null;
}
