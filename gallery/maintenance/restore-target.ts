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

type Reading<T> = (present: Sql, label: string) => Promise<T>;

export abstract class Target {
  constructor(protected readonly options: RestoreOptions) {}

  /**
   * Keeps other processes out until `close`, continues the backup's audit trail, and gives what else must be carried
   * over. Where that cannot be read it fails, or with `forgetErasures` gives the reason.
   */
  async claim(backup: Vault): Promise<PresentAccess | string> {
    const { id } = await backup.state();
    const admit = (present: GalleryIdentity, label: string): void => {
      // One in which nobody was ever enrolled may have been made by mistake, in the place of the one that was lost.
      if (present.id === id || present.last_subject === 0) return;
      throw new InputError(
        `${this.options.backup} is a backup of another gallery than ${label}, and nothing was restored. ` +
          'Restore it to a place of its own, with --db.',
      );
    };
    try {
      return await this.read(admit, async (present, label) => {
        const state = await readState(present);
        if (state) admit(state, label);
        const access = state?.id === id && (await readPresentAccess(present));
        if (!access) throw new NoGalleryError(`${label} does not hold the backup's gallery.`);
        await this.handOverAudit(present, backup);
        return access;
      });
    } catch (error) {
      if (error instanceof GalleryInUseError) {
        throw new GalleryInUseError(`${error.message} Stop its servers, and then restore it.`);
      }
      if (!(error instanceof NoGalleryError || isUnreadable(error))) throw error;
      if (this.options.forgetErasures) return messageOf(error);
      throw new InputError(
        `${messageOf(error)} So whoever was erased or suspended since the backup would match again, and nothing was ` +
          'restored. To restore all the same, give --forget-erasures, and repeat those changes afterwards.',
      );
    }
  }

  /** Returns where what was replaced is kept. */
  abstract replaceWith(restored: Vault, file: string): Promise<string | null>;

  abstract close(): Promise<void>;

  protected abstract read<T>(admit: StoreOptions['admit'], job: Reading<T>): Promise<T>;

  protected keptFile(stem: string): string {
    const file = this.options.keep ?? replacedFile(stem);
    if (existsSync(file)) throw new InputError(`${file} exists already, so the replaced gallery cannot be kept there.`);
    return file;
  }

  /** Damage to the trail is no reason to forget the erasures. */
  private async handOverAudit(present: Sql, backup: Vault): Promise<void> {
    try {
      await backup.store.write((tx) => continueAudit(tx, present));
    } catch (error) {
      if (!isUnreadable(error)) throw error;
      this.options.notify?.(`The audit trail since the backup is lost: ${messageOf(error)}`);
    }
  }
}

class FileTarget extends Target {
  private readonly held: HeldFile;

  constructor(
    options: RestoreOptions,
    private readonly file: string,
  ) {
    super(options);
    this.held = new HeldFile(file);
  }

  async replaceWith(restored: Vault, restoredFile: string): Promise<string | null> {
    const { file, options } = this;
    const kept = existsSync(file) && !options.discard ? this.keptFile(file) : null;
    await restored.store.prepareIndex();
    await restored.store.close();
    await makeSelfContained(restoredFile);
    const partial = `${options.keep ?? restoredFile}.partial`;
    await this.held.replaceWith(restoredFile, kept ? { file: kept, partial } : undefined);
    return kept;
  }

  close(): Promise<void> {
    return this.held.close();
  }

  protected async read<T>(_: unknown, job: Reading<T>): Promise<T> {
    const { db } = this.options;
    if (existsSync(this.file)) return this.held.read((present) => job(present, db));
    const kept = replacedFiles(this.file).at(-1);
    const hint = kept ? ` If a restore of version 0.2.0 was cut off, first give ${kept} that name again.` : '';
    throw new NoGalleryError(`There is no gallery at ${this.file}.${hint}`);
  }
}

class DatabaseTarget extends Target {
  private store?: Store;

  async replaceWith(restored: Vault): Promise<string | null> {
    const store = this.store as Store;
    const { discard, progress } = this.options;
    const kept = !discard && (await readState(store)) ? this.keptFile('veingraph.db') : null;
    if (kept) await writeBackup(store, kept, progress);
    await overwrite(restored.store, store, progress);
    return kept;
  }

  async close(): Promise<void> {
    await this.store?.close();
  }

  protected async read<T>(admit: StoreOptions['admit'], job: Reading<T>): Promise<T> {
    const { db, forgetErasures } = this.options;
    this.store = await openStore(db, { create: forgetErasures, exclusive: true, admit }).catch((error: unknown) => {
      throw isUnreadable(error) ? new InputError(`${messageOf(error)} Restore to a new database.`) : error;
    });
    return job(this.store, this.store.label);
  }
}

export function targetOf(options: RestoreOptions): Target {
  const file = fileOf(options.db);
  return file ? new FileTarget(options, file) : new DatabaseTarget(options);
}
