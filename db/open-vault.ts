import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { InputError } from '../src/util/errors.js';
import { GalleryKeyError, NoGalleryError, unlessUnavailable } from './errors.js';
import { parseKey, pendingKeyFile, readKeyFile, readOrMakeKeyFile, throughLink } from './crypto/key-file.js';
import { Keyring, keyringIfFitting } from './crypto/keyring.js';
import { fileOf, openStore } from './open-store.js';
import { type GalleryIdentity, type Notify, settingUp, type Store, type StoreOptions } from './store.js';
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

export type VaultOptions = GalleryPlace & Pick<StoreOptions, 'create' | 'threaded' | 'readOnly'>;

const GIVEN_KEY = 'The key given';

function namedKeyFile({ db, keyFile, key }: GalleryPlace): string | undefined {
  const file = fileOf(db);
  return keyFile ?? (key === undefined && file ? `${file}.key` : undefined);
}

/** The file that the key is read from, or undefined where the key is given directly. */
export function keyFileOf(place: GalleryPlace): string | undefined {
  const file = namedKeyFile(place);
  if (file) return throughLink(file);
  if (place.key !== undefined) return undefined;
  throw new GalleryKeyError(
    'A gallery in PostgreSQL needs its key: give --key-file, VEINGRAPH_KEY_FILE or VEINGRAPH_KEY.',
  );
}

/** A key file is made together with its gallery, so one that is there shows that there has been a gallery. */
export function hasKeyFile(place: GalleryPlace): boolean {
  return existsSync(namedKeyFile(place) ?? '');
}

/** The key as the place gives it, or null if its file is missing. */
export function readKey(place: GalleryPlace): Buffer | null {
  const file = keyFileOf(place);
  return file ? readKeyFile(file) : parseKey(place.key ?? '', GIVEN_KEY);
}

/** Under the lock, since another process may be making the gallery just now. */
function awaitOrMakeState(store: Store, place: GalleryPlace, create: boolean): Promise<GalleryState | undefined> {
  const state = store.write(async (tx) => {
    await tx.lock();
    if (create && !(await readState(tx))) {
      const file = keyFileOf(place);
      const { key, made } = file ? readOrMakeKeyFile(file) : { key: parseKey(place.key ?? '', GIVEN_KEY) };
      if (made)
        place.notify?.(
          `Made the gallery's key, ${file}. Keep a copy apart from the backups: without it, nothing can be read.`,
        );
      const id = randomUUID();
      await tx.query('INSERT INTO gallery (id, key_id) VALUES ($1, $2)', id, new Keyring(key, id).id);
    }
    return readState(tx);
  });
  return create ? state : state.catch(unlessUnavailable);
}

function unlock(label: string, state: GalleryIdentity, place: GalleryPlace, notify?: Notify): Keyring {
  if (state.copying) throw new InputError(`${label} is an unfinished copy. Run "veingraph copy" again.`);
  const file = keyFileOf(place);
  const key = readKey(place);
  const keys = keyringIfFitting(key, state);
  if (keys) return keys;
  // A rekey that was cut off after its commit has left the right key in the pending file.
  const pending = file && keyringIfFitting(readKeyFile(pendingKeyFile(file)), state);
  if (pending) {
    notify?.(`A rekey was cut off, and left the key in ${pendingKeyFile(file)}. Run it again.`);
    return pending;
  }
  throw new GalleryKeyError(
    key
      ? `${file ? `The key in ${file}` : GIVEN_KEY} is not the key of ${label}.`
      : `The key file ${file} is missing, and ${label} cannot be read without it. ` +
          'Put it back, or say where it is with --key-file.',
  );
}

async function openOrMake(options: VaultOptions, create: boolean): Promise<Vault> {
  const admit: StoreOptions['admit'] = (gallery, label) => unlock(label, gallery, options);
  return settingUp(await openStore(options.db, { ...options, create, admit }), async (store) => {
    const state = (await readState(store)) ?? (await awaitOrMakeState(store, options, create));
    if (!state) throw new NoGalleryError(`There is no gallery in ${store.label}.`);
    return new Vault(store, unlock(store.label, state, options, options.notify));
  });
}

export async function openVault(options: VaultOptions): Promise<Vault> {
  if (options.create && options.readOnly) throw new InputError('Give "create" or "readOnly", not both.');
  // A key that the caller names may be meant for a new gallery. One that lies at `<db>.key` unasked has lost its own.
  const create = Boolean(options.create) && !(options.keyFile === undefined && hasKeyFile(options));
  try {
    return await openOrMake(options, create);
  } catch (error) {
    if (!(error instanceof NoGalleryError)) throw error;
    const keyFile = namedKeyFile(options);
    throw new NoGalleryError(
      hasKeyFile(options)
        ? `${error.message} But the key file ${keyFile} exists, so a gallery may be lost. Check --db and its disk, or ` +
            'use "veingraph restore". For an empty gallery, move the key file away, or name it to "veingraph keys ' +
            'create --key-file".'
        : `${error.message} Check --db, or enrol someone to make one.`,
    );
  }
}
