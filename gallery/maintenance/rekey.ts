import { renameSync } from 'node:fs';
import { InputError } from '../../src/util/errors.js';
import type { Progress } from '../../src/util/progress.js';
import { recordEvents } from '../../db/tables/audit.js';
import { syncFolderOf, writeNewFile } from '../../db/files.js';
import { keyText, pendingKeyFile, readKeyFile, readOrMakeKeyFile } from '../../db/crypto/key-file.js';
import { Keyring } from '../../db/crypto/keyring.js';
import { keyFileOf, openVault, type VaultOptions } from '../../db/open-vault.js';
import {
  openName,
  openSample,
  openTemplate,
  type SampleKey,
  type Sealed,
  sealName,
  sealSample,
  sealTemplate,
} from '../../db/crypto/encrypted.js';
import { idRanges, type Transaction } from '../../db/store.js';
import { type GalleryState, updateState, Vault } from '../../db/vault.js';
import { sampleRows, vectorsFromTemplates } from '../../db/tables/rows.js';

export interface RekeyOptions extends Omit<VaultOptions, 'create'> {
  /** Use the key in this file, made if it is missing, and leave the old file alone. */
  readonly newKeyFile?: string;
  readonly actor?: string;
  readonly progress?: Progress;
}

export interface Rekeyed {
  readonly keyFile: string;
  /** Where the old key is now, which earlier backups still need. Null if it was never in a file. */
  readonly oldKeyFile: string | null;
  readonly samples: number;
}

async function reseal(
  tx: Transaction,
  state: GalleryState,
  old: Keyring,
  next: Keyring,
  progress?: Progress,
): Promise<void> {
  for (const range of idRanges(state.last_subject)) {
    for (const row of await tx.query<{ id: number } & Sealed>(
      'SELECT id, sealed FROM subjects WHERE id > $1 AND id <= $2',
      ...range,
    )) {
      const { tag, sealed } = sealName(next, row.id, openName(old, row.id, row.sealed));
      await tx.query('UPDATE subjects SET tag = $2, sealed = $3 WHERE id = $1', row.id, tag, sealed);
    }
  }
  for (const range of idRanges(state.last_sample)) {
    for (const row of await sampleRows(tx, ...range)) {
      await tx.query(
        'UPDATE samples SET sealed = $2 WHERE id = $1',
        row.id,
        sealSample(next, row, openSample(old, row)),
      );
    }
    // Of every model, since a reindex may be half done.
    const templates = await tx.query<SampleKey & Sealed & { model_id: string }>(
      `SELECT s.id, s.subject_id, t.model_id, t.sealed FROM samples s JOIN templates t ON t.sample_id = s.id
       WHERE s.id > $1 AND s.id <= $2`,
      ...range,
    );
    for (const row of templates) {
      const sealed = sealTemplate(next, row, openTemplate(old, row, row.model_id));
      await tx.query(
        'UPDATE templates SET sealed = $3 WHERE sample_id = $1 AND model_id = $2',
        row.id,
        row.model_id,
        sealed,
      );
    }
    progress?.('Encrypting', range[1], state.last_sample);
  }
  if (state.model_id && state.dimensions) {
    await tx.replaceVectors(state.dimensions, vectorsFromTemplates(tx, next, state.model_id, state.last_sample));
  }
  await tx.query('DELETE FROM attempts');
}

/** If the gallery is under the pending key, moves that into place. Returns where the key that it replaced is kept. */
function promotePendingKey(keyFile: string, state: GalleryState): string | null {
  const pending = readKeyFile(pendingKeyFile(keyFile));
  if (!pending || new Keyring(pending, state.id).id !== state.key_id) return null;
  const old = readKeyFile(keyFile);
  const kept = old && `${keyFile}.${new Keyring(old, state.id).id.slice(0, 8)}.old`;
  if (old && kept) writeNewFile(kept, keyText(old));
  renameSync(pendingKeyFile(keyFile), keyFile);
  syncFolderOf(keyFile);
  return kept;
}

/**
 * Encrypts everything anew in one transaction. The new key is on disk before that begins, and the old one is never
 * destroyed, so wherever this is cut off, the gallery opens.
 */
export async function rekeyGallery(options: RekeyOptions): Promise<Rekeyed> {
  const vault = await openVault({ ...options, create: false });
  try {
    const keyFile = keyFileOf(vault.store, options);
    const target = options.newKeyFile ?? (keyFile && pendingKeyFile(keyFile));
    if (!target) throw new InputError('The key is not in a file, so say where the new one goes, with --new-key-file.');

    const { next, samples } = await vault.change(async (tx, state) => {
      if (keyFile) promotePendingKey(keyFile, state);
      const next = new Keyring(readOrMakeKeyFile(target).key, state.id);
      if (next.id === state.key_id) throw new InputError(`${target} holds the key that the gallery has now.`);
      await reseal(tx, state, vault.keys, next, options.progress);
      await updateState(tx, { key_id: next.id });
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
