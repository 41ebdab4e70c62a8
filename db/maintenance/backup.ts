import { existsSync, renameSync } from 'node:fs';
import { InputError } from '../../src/errors.js';
import type { Progress } from '../../src/progress.js';
import { recordEvent } from '../audit.js';
import { unlessUnavailable } from '../errors.js';
import { syncFolderOf } from '../files.js';
import { isAddress, openStore } from '../open-store.js';
import type { Vault } from '../vault.js';
import { markFinished, Mirror } from './mirror.js';

export interface Backup {
  readonly file: string;
  readonly subjects: number;
  readonly hands: number;
  readonly samples: number;
}

function refuseExisting(file: string): void {
  // A stray log would be replayed into the new file.
  const taken = [file, `${file}-wal`].find((name) => existsSync(name));
  if (taken) throw new InputError(`${taken} exists already, and a backup replaces nothing.`);
}

/** Writes the gallery as it is at one moment to a SQLite file, verified, which gets its name only when complete. */
export async function backupGallery(
  vault: Vault,
  file: string,
  options: { actor?: string; progress?: Progress },
): Promise<Backup> {
  if (isAddress(file) || file.trim() === '')
    throw new InputError('A backup goes to a file. For a database, use "veingraph copy".');
  refuseExisting(file);
  const partial = `${file}.partial`;
  const copy = await openStore(partial, { create: true });
  const { subjects, hands, samples } = await vault.store
    .snapshot(async (moment) => {
      const state = await vault.state(undefined, moment);
      await new Mirror(vault.store, moment, state, copy, options.progress).fillAndVerify();
      await markFinished(copy);
      return state;
    })
    .finally(() => copy.close());
  refuseExisting(file);
  renameSync(partial, file);
  syncFolderOf(file);
  // A full disk is when a backup is wanted most, so it must not depend on writing to the gallery.
  await recordEvent(vault, { action: 'backup', outcome: 'done', actor: options.actor }).catch(unlessUnavailable);
  return { file, subjects, hands, samples };
}
