/** The gallery that a restore replaces. It may be missing or damaged, which is often why it is being replaced. */
import { existsSync } from 'node:fs';
import { GalleryInUseError, isUnreadable, NoGalleryError } from '../../db/errors.js';
import { fileOf, openStore } from '../../db/open-store.js';
import { makeSelfContained } from '../../db/sqlite/database-files.js';
import { HeldFile } from '../../db/sqlite/held-file.js';
import type { GalleryIdentity, Sql, Store, StoreOptions } from '../../db/store.js';
import { continueAudit, type PresentAccess, readPresentAccess } from '../../db/tables/carry-over.js';
import { overwrite } from '../../db/tables/mirror.js';
import { replacedFile, replacedFiles } from '../../db/temporary-copies.js';
import { readState, type Vault } from '../../db/vault.js';
import { InputError, messageOf } from '../../src/util/errors.js';
import { writeBackup } from './backup.js';
import type { RestoreOptions } from '../types.js';

interface Target {
  /** Keeps other processes out until `close`. */
  read<T>(admit: StoreOptions['admit'], job: (present: Sql, label: string) => Promise<T>): Promise<T>;
  /** Returns where what was replaced is kept. */
  replaceWith(restored: Store, restoredFile: string): Promise<string | null>;
  close(): Promise<void>;
}

/**
 * Takes hold of the target, continues the backup's audit trail, and gives what else must be carried over. Where that
 * cannot be read it fails, or with `forgetErasures` gives the reason.
 */
export async function claim(target: Target, backup: Vault, options: RestoreOptions): Promise<PresentAccess | string> {
  const { id } = await backup.state();
  const admit = (present: GalleryIdentity, label: string): void => {
    // One in which nobody was ever enrolled may have been made by mistake, in the place of the one that was lost.
    if (present.id === id || present.last_subject === 0) return;
    throw new InputError(
      `${options.backup} is a backup of another gallery than ${label}, and nothing was restored. ` +
        'Restore it to a place of its own, with --db.',
    );
  };
  try {
    return await target.read(admit, async (present, label) => {
      const state = await readState(present);
      if (state) admit(state, label);
      const access = state?.id === id && (await readPresentAccess(present));
      if (!access) throw new NoGalleryError(`${label} does not hold the backup's gallery.`);
      try {
        await backup.store.write((tx) => continueAudit(tx, present));
      } catch (error) {
        // Damage to the trail is no reason to forget the erasures.
        if (!isUnreadable(error)) throw error;
        options.notify?.(`The audit trail since the backup is lost: ${messageOf(error)}`);
      }
      return access;
    });
  } catch (error) {
    if (error instanceof GalleryInUseError) {
      throw new GalleryInUseError(`${error.message} Stop its servers, and then restore it.`);
    }
    if (!(error instanceof NoGalleryError || isUnreadable(error))) throw error;
    if (options.forgetErasures) return messageOf(error);
    throw new InputError(
      `${messageOf(error)} So whoever was erased or suspended since the backup would match again, and nothing was ` +
        'restored. To restore all the same, give --forget-erasures, and repeat those changes afterwards.',
    );
  }
}

function keptFile(stem: string, file = replacedFile(stem)): string {
  if (existsSync(file)) throw new InputError(`${file} exists already, so the replaced gallery cannot be kept there.`);
  return file;
}

function fileTarget(file: string, { db, keep, discard }: RestoreOptions): Target {
  const held = new HeldFile(file);
  return {
    async read(_, job) {
      if (existsSync(file)) return held.read((present) => job(present, db));
      const kept = replacedFiles(file).at(-1);
      const hint = kept ? ` If a restore of version 0.2.0 was cut off, first give ${kept} that name again.` : '';
      throw new NoGalleryError(`There is no gallery at ${file}.${hint}`);
    },
    async replaceWith(restored, restoredFile) {
      const kept = existsSync(file) && !discard ? keptFile(file, keep) : null;
      await restored.prepareIndex();
      await restored.close();
      await makeSelfContained(restoredFile);
      const partial = `${keep ?? restoredFile}.partial`;
      await held.replaceWith(restoredFile, kept ? { file: kept, partial } : undefined);
      return kept;
    },
    close: () => held.close(),
  };
}

function databaseTarget({ db, keep, discard, forgetErasures, progress }: RestoreOptions): Target {
  let opened: Store | undefined;
  return {
    async read(admit, job) {
      opened = await openStore(db, { create: forgetErasures, exclusive: true, admit }).catch((error: unknown) => {
        throw isUnreadable(error) ? new InputError(`${messageOf(error)} Restore to a new database.`) : error;
      });
      return job(opened, opened.label);
    },
    async replaceWith(restored) {
      const store = opened as Store;
      const kept = !discard && (await readState(store)) ? keptFile('veingraph.db', keep) : null;
      if (kept) await writeBackup(store, kept, progress);
      await overwrite(restored, store, progress);
      return kept;
    },
    close: async () => opened?.close(),
  };
}

export function targetOf(options: RestoreOptions): Target {
  const file = fileOf(options.db);
  return file ? fileTarget(file, options) : databaseTarget(options);
}
