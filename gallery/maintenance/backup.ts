import { existsSync, renameSync, rmSync } from 'node:fs';
import type { Counts, GalleryState, Vault } from '../../db/vault.js';
import { InputError } from '../../src/util/errors.js';
import type { Progress } from '../../src/util/progress.js';
import { recordEvent } from '../../db/tables/audit.js';
import { unlessUnavailable } from '../../db/errors.js';
import { syncFolderOf } from '../../db/files.js';
import { isAddress, openStore } from '../../db/open-store.js';
import { makeSelfContained } from '../../db/sqlite/database-files.js';
import type { Store } from '../../db/store.js';
import { markFinished, mirroring } from '../../db/tables/mirror.js';
import type { LongJob } from '../types.js';

export interface Backup extends Counts {
  readonly file: string;
}

function refuseExisting(file: string): void {
  // A stray log would be replayed into the new file.
  const taken = [file, `${file}-wal`].find((name) => existsSync(name));
  if (taken) throw new InputError(`${taken} exists already, and a backup replaces nothing.`);
}

async function writeWhole(store: Store, file: string, progress?: Progress): Promise<GalleryState> {
  const copy = await openStore(file, { create: true });
  const state = await mirroring(store, copy, progress, async (mirror) => {
    const state = await mirror.fillAndVerify();
    await markFinished(copy);
    return state;
  }).finally(() => copy.close());
  await makeSelfContained(file);
  return state;
}

/** Writes the gallery as it is at one moment to a SQLite file, verified, which gets its name only when complete. */
export async function writeBackup(store: Store, file: string, progress?: Progress): Promise<Backup> {
  if (isAddress(file) || file.trim() === '')
    throw new InputError('A backup goes to a file. For a database, use "veingraph copy".');
  refuseExisting(file);
  const partial = `${file}.partial`;
  const { subjects, hands, samples } = await writeWhole(store, partial, progress).catch((error: unknown) => {
    // An `InputError` means that the file is not this run's to delete.
    if (!(error instanceof InputError))
      for (const suffix of ['', '-wal', '-shm']) rmSync(partial + suffix, { force: true });
    throw error;
  });
  refuseExisting(file);
  renameSync(partial, file);
  syncFolderOf(file);
  return { file, subjects, hands, samples };
}

export async function backupGallery(vault: Vault, file: string, options: LongJob): Promise<Backup> {
  await vault.state();
  const backup = await writeBackup(vault.store, file, options.progress);
  // Not recorded where the gallery was opened only for reading, nor on a full disk, when a backup is wanted most.
  await recordEvent(vault, { action: 'backup', outcome: 'done', actor: options.actor }).catch(unlessUnavailable);
  return backup;
}
