/** The gallery that a restore replaces. It may be missing or damaged, which is often why it is being replaced. */
import { existsSync, realpathSync, renameSync, rmSync } from 'node:fs';
import path from 'node:path';
import { DamagedGalleryError, GalleryInUseError } from '../../db/errors.js';
import { errorCode, syncFolderOf } from '../../db/files.js';
import { isAddress, openStore } from '../../db/open-store.js';
import { copyDatabase, makeSelfContained } from '../../db/sqlite/open.js';
import type { Store } from '../../db/store.js';
import { continueAudit, type Knowledge, readKnowledge } from '../../db/tables/carry-over.js';
import { overwrite } from '../../db/tables/mirror.js';
import { readState, type Vault } from '../../db/vault.js';
import { InputError, messageOf } from '../../src/util/errors.js';
import { writeBackup } from './backup.js';
import type { RestoreOptions } from './restore.js';

const isUnreadable = (error: unknown): boolean =>
  error instanceof DamagedGalleryError || errorCode((error as Error).cause) === 'SQLITE_NOTADB';

export abstract class Target {
  abstract readonly label: string;
  abstract readonly defaultKeyFile: string | undefined;
  /** Where the restored file must be made, to be moved into place. */
  abstract readonly folder: string | undefined;

  /** `present` is held exclusively, or says why it cannot be read. */
  constructor(
    protected readonly present: Store | string,
    protected readonly options: RestoreOptions,
  ) {}

  /** Continues the backup's audit trail, and gives what else is known; or the reason why nothing is. */
  async handOver(backup: Vault): Promise<Knowledge | string> {
    const { present, label } = this;
    if (typeof present === 'string') return present;
    try {
      const knowledge = await readKnowledge(present);
      if (!knowledge) return `There is no gallery in ${label}.`;
      if (knowledge.state.id !== (await backup.state()).id) return `${label} held another gallery than the backup.`;
      // Damage to the trail is no reason to forget the erasures.
      await backup.store
        .write((tx) => continueAudit(tx, present))
        .catch((error: unknown) => {
          if (!isUnreadable(error)) throw error;
          this.options.notify?.(`The audit trail since the backup is lost: ${messageOf(error)}`);
        });
      return knowledge;
    } catch (error) {
      if (isUnreadable(error)) return messageOf(error);
      throw error;
    }
  }

  /** Returns where what was replaced is kept. */
  abstract replaceWith(restored: Vault, file: string): Promise<string | null>;

  async close(): Promise<void> {
    if (typeof this.present !== 'string') await this.present.close();
  }

  protected keptFile(stem: string): string {
    const file = this.options.keep ?? `${stem}.replaced-${new Date().toISOString().replace(/[-:.]/g, '')}`;
    if (existsSync(file)) throw new InputError(`${file} exists already, so the replaced gallery cannot be kept there.`);
    return file;
  }
}

class FileTarget extends Target {
  readonly label = this.options.db;
  private readonly file = existsSync(this.label) ? realpathSync(this.label) : path.resolve(this.label);
  readonly defaultKeyFile = `${this.file}.key`;
  readonly folder = path.dirname(this.file);

  async replaceWith(restored: Vault, restoredFile: string): Promise<string | null> {
    const { file, options } = this;
    await restored.store.prepareIndex();
    await restored.store.close();
    await makeSelfContained(restoredFile);
    const kept = existsSync(file) && !options.discard ? this.keptFile(file) : null;
    await this.close();
    // Another place may lie on another disk.
    if (kept && options.keep) await copyDatabase(file, kept);
    else if (kept)
      for (const suffix of ['', '-wal']) if (existsSync(file + suffix)) renameSync(file + suffix, kept + suffix);
    // A log that stayed would be replayed into the restored file.
    for (const suffix of ['-wal', '-shm', '.hnsw']) rmSync(file + suffix, { force: true });
    for (const suffix of ['', '.hnsw'])
      if (existsSync(restoredFile + suffix)) renameSync(restoredFile + suffix, file + suffix);
    syncFolderOf(file);
    return kept;
  }
}

class DatabaseTarget extends Target {
  private readonly store = this.present as Store;
  readonly label = this.store.label;
  readonly defaultKeyFile = undefined;
  readonly folder = undefined;

  async replaceWith(restored: Vault): Promise<string | null> {
    const { store, options } = this;
    const state = await readState(store);
    const kept = state && !options.discard ? this.keptFile('veingraph.db') : null;
    if (kept) await writeBackup(store, kept, options.progress);
    await overwrite(restored.store, store, options.progress);
    return kept;
  }
}

/** Fails if the gallery is in use, and keeps others out until `close`. */
export async function claimTarget(options: RestoreOptions): Promise<Target> {
  const { db } = options;
  try {
    if (isAddress(db)) return new DatabaseTarget(await openStore(db, { create: true, exclusive: true }), options);
    if (!existsSync(path.dirname(db))) throw new InputError(`Cannot restore to ${db}: its folder does not exist.`);
    return new FileTarget(existsSync(db) ? await openStore(db, { exclusive: true }) : `There was no ${db}.`, options);
  } catch (error) {
    if (error instanceof GalleryInUseError) {
      throw new GalleryInUseError(`${error.message} Stop its servers, and then restore it.`);
    }
    if (isAddress(db) || !isUnreadable(error)) throw error;
    return new FileTarget(messageOf(error), options);
  }
}
