import { randomUUID } from 'node:crypto';
import { InputError } from '../src/util/errors.js';
import { GalleryKeyError } from './errors.js';
import { parseKey, pendingKeyFile, readKeyFile, readOrMakeKeyFile, throughLink } from './crypto/key-file.js';
import { Keyring } from './crypto/keyring.js';
import { openStore } from './open-store.js';
import type { Store, StoreOptions } from './store.js';
import { type GalleryState, readState, Vault } from './vault.js';

/** Where a gallery and its key are. */
export interface GalleryPlace extends Pick<StoreOptions, 'notify'> {
  /** A SQLite file, or a `postgres://` address. */
  readonly db: string;
  /** The file that holds the key. For SQLite it is `<db>.key` unless given. */
  readonly keyFile?: string;
  /** The key itself, as 64 hexadecimal digits. `keyFile` comes first if both are given. */
  readonly key?: string;
}

export type VaultOptions = GalleryPlace & StoreOptions;

/** The file that the key is read from, or undefined where the key is given directly. */
export function keyFileOf(store: Pick<Store, 'label' | 'defaultKeyFile'>, options: VaultOptions): string | undefined {
  if (options.keyFile === undefined && options.key !== undefined) return undefined;
  const file = options.keyFile ?? store.defaultKeyFile;
  if (file) return throughLink(file);
  throw new GalleryKeyError(`${store.label} needs its key: give --key-file, VEINGRAPH_KEY_FILE or VEINGRAPH_KEY.`);
}

const GIVEN_KEY = 'The key given';

function initialise(store: Store, options: VaultOptions): Promise<GalleryState> {
  return store.write(async (tx) => {
    await tx.lock();
    if (!(await readState(tx))) {
      const file = keyFileOf(store, options);
      const { key, made } = file ? readOrMakeKeyFile(file) : { key: parseKey(options.key ?? '', GIVEN_KEY) };
      if (made)
        options.notify?.(
          `Made the gallery's key, ${file}. Keep a copy apart from the backups: without it, nothing can be read.`,
        );
      const id = randomUUID();
      await tx.query('INSERT INTO gallery (id, key_id) VALUES ($1, $2)', id, new Keyring(key, id).id);
    }
    return (await readState(tx)) as GalleryState;
  });
}

function unlock(store: Store, state: GalleryState, options: VaultOptions): Keyring {
  const file = keyFileOf(store, options);
  const fitting = (key: Buffer | null): Keyring | undefined => {
    const keys = key && new Keyring(key, state.id);
    return keys?.id === state.key_id ? keys : undefined;
  };
  const key = file ? readKeyFile(file) : parseKey(options.key ?? '', GIVEN_KEY);
  // A rekey that was cut off after its commit has left the right key in the pending file.
  const pending = file && !fitting(key) ? fitting(readKeyFile(pendingKeyFile(file))) : undefined;
  if (file && pending)
    options.notify?.(`A rekey was cut off, and left the key in ${pendingKeyFile(file)}. Run it again.`);
  const keys = pending ?? fitting(key);
  if (keys) return keys;
  throw new GalleryKeyError(
    key
      ? `${file ? `The key in ${file}` : GIVEN_KEY} is not the key of ${store.label}.`
      : `The key file ${file} is missing, and ${store.label} cannot be read without it. ` +
          'Put it back, or say where it is with --key-file.',
  );
}

export async function openVault(options: VaultOptions): Promise<Vault> {
  const store = await openStore(options.db, options);
  try {
    const state = (await readState(store)) ?? (options.create ? await initialise(store, options) : undefined);
    if (!state) throw new InputError(`There is no gallery in ${store.label} yet.`);
    if (state.copying) throw new InputError(`${store.label} is an unfinished copy. Run "veingraph copy" again.`);
    return new Vault(store, unlock(store, state, options));
  } catch (error) {
    await store.close();
    throw error;
  }
}
