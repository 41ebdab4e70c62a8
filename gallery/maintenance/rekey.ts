import { renameSync, writeFileSync } from 'node:fs';
import { InputError } from '../../src/util/errors.js';
import type { Progress } from '../../src/util/progress.js';
import { recordEvents } from '../../db/tables/audit.js';
import { OWNER_ONLY, removePartialFiles, syncFolderOf } from '../../db/files.js';
import { keyText, oldKeyFile, pendingKeyFile, readKeyFile, readOrMakeKeyFile } from '../../db/crypto/key-file.js';
import { Keyring, keyringIfFitting } from '../../db/crypto/keyring.js';
import { type GalleryPlace, keyFileOf, openVault } from '../../db/open-vault.js';
import type { Transaction } from '../../db/store.js';
import { forgetAttempts } from '../../db/tables/attempts.js';
import { encryptedRows } from '../../db/tables/encrypted-columns.js';
import { remakeVectors } from '../../db/tables/references.js';
import { type GalleryState, updateState, Vault } from '../../db/vault.js';
import { checked } from '../../src/util/arguments.js';
import { OPTIONS } from '../arguments.js';
import type { LongJob } from '../types.js';

export interface RekeyOptions extends GalleryPlace, LongJob {
  /** Use the key in this file, made if it is missing, and leave the old file alone. */
  readonly newKeyFile?: string;
}

export interface Rekeyed {
  readonly keyFile: string;
  /** Where the old key is now, which earlier backups still need. Null if it was never in a file. */
  readonly oldKeyFile: string | null;
  readonly samples: number;
}

/** Puts the gallery under another key, within `Vault.change`. */
export async function encryptAnew(
  { store, keys }: Vault,
  tx: Transaction,
  state: GalleryState,
  next: Keyring,
  progress?: Progress,
): Promise<void> {
  const steps = encryptedRows(state);
  for (const [done, rows] of steps.entries()) {
    await rows.encryptAnew(tx, keys, next);
    progress?.('Encrypting', done + 1, steps.length);
  }
  await remakeVectors(new Vault(store, next), tx, state);
  await forgetAttempts(tx);
  await updateState(tx, { key_id: next.id });
}

/** If the gallery is under the pending key, moves that into place. Returns where the key that it replaced is kept. */
function promotePendingKey(keyFile: string, state: GalleryState): string | null {
  if (!keyringIfFitting(readKeyFile(pendingKeyFile(keyFile)), state)) return null;
  const old = readKeyFile(keyFile);
  const kept = old && oldKeyFile(keyFile, new Keyring(old, state.id).id);
  // Straight to its name, since a temporary copy would outlast a kill. Until the rename, a rerun writes it again.
  if (old && kept) writeFileSync(kept, keyText(old), { mode: OWNER_ONLY, flush: true });
  removePartialFiles(keyFile);
  syncFolderOf(keyFile);
  renameSync(pendingKeyFile(keyFile), keyFile);
  syncFolderOf(keyFile);
  return kept;
}

/**
 * Encrypts everything anew in one transaction. The new key is on disk before that begins, and the old one is never
 * destroyed, so wherever this is cut off, the gallery opens.
 */
export async function rekeyGallery(options: RekeyOptions): Promise<Rekeyed> {
  const vault = await openVault(checked('The options of rekeyGallery', OPTIONS.rekeyGallery, options));
  try {
    const keyFile = keyFileOf(options);
    const target = options.newKeyFile ?? (keyFile && pendingKeyFile(keyFile));
    if (!target) throw new InputError('The key is not in a file, so say where the new one goes, with --new-key-file.');

    const { next, samples } = await vault.change(async (tx, state) => {
      if (keyFile) promotePendingKey(keyFile, state);
      const next = new Keyring(readOrMakeKeyFile(target).key, state.id);
      if (next.id === state.key_id) throw new InputError(`${target} holds the key that the gallery has now.`);
      await encryptAnew(vault, tx, state, next, options.progress);
      await recordEvents(tx, [{ action: 'rekey', outcome: 'done', actor: options.actor }]);
      return { next, samples: state.samples };
    });
    const inPlace = options.newKeyFile === undefined ? keyFile : undefined;
    const kept =
      inPlace && (await new Vault(vault.store, next).change(async (_, state) => promotePendingKey(inPlace, state)));
    await vault.store.scrub();
    await vault.store.prepareIndex();
    return { keyFile: inPlace ?? target, oldKeyFile: (inPlace ? kept : keyFile) ?? null, samples };
  } finally {
    await vault.store.close();
  }
}
