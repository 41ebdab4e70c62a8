/** A gallery's file that a restore is about to replace. No other process can open it until it is closed. */
import { existsSync, renameSync, rmSync } from 'node:fs';
import { type FileHandle, open, writeFile } from 'node:fs/promises';
import { DamagedGalleryError, isUnreadable } from '../errors.js';
import { OWNER_ONLY, syncFolderOf } from '../files.js';
import type { Sql } from '../store.js';
import { Connection } from './connection.js';
import { applyMigrations, schemaVersion } from './schema.js';

/** Long enough for a command that is just closing the gallery. */
const IN_USE_PATIENCE_MS = 500;

/** Where to keep a copy of what is replaced. It is written as `partial`, on the same disk, and then renamed. */
export interface KeptCopy {
  readonly file: string;
  readonly partial: string;
}

export class HeldFile {
  private connection?: Connection;
  /** They stay open until the end: closing any descriptor of a file drops the process's locks on it. */
  private readonly handles: FileHandle[] = [];

  constructor(private readonly file: string) {}

  /** Takes hold of the file, and reads it as if it had the present schema. The migration is rolled back. */
  async read<T>(job: (sql: Sql) => Promise<T>): Promise<T> {
    const connection = (this.connection = new Connection(this.file, { busyLimitMs: IN_USE_PATIENCE_MS }));
    await connection.keepOthersOut();
    if ((await schemaVersion(connection)) === 0) throw new DamagedGalleryError(`${this.file} is empty.`);
    await connection.run('BEGIN');
    try {
      await applyMigrations(connection);
      return await job(connection);
    } finally {
      // SQLite has rolled back by itself after some errors.
      await connection.run('ROLLBACK').catch(() => undefined);
    }
  }

  /** One rename replaces the gallery, so wherever this is cut off, a whole gallery is in place: the old or the new. */
  async replaceWith(restored: string, kept?: KeptCopy): Promise<void> {
    const { file } = this;
    await this.connection?.emptyLog().catch((error: unknown) => isUnreadable(error) || Promise.reject(error));
    if (kept) await this.keep(kept);
    // A log that stayed would be replayed into the restored file.
    for (const suffix of ['-wal', '-shm', '-journal', '.hnsw', '.hnsw.tmp']) rmSync(file + suffix, { force: true });
    renameSync(restored, file);
    if (existsSync(`${restored}.hnsw`)) renameSync(`${restored}.hnsw`, `${file}.hnsw`);
    syncFolderOf(file);
  }

  async close(): Promise<void> {
    await this.connection?.close();
    for (const handle of this.handles.splice(0)) await handle.close();
  }

  private async keep({ file, partial }: KeptCopy): Promise<void> {
    // Only a damaged database still has anything in its log.
    for (const suffix of ['-wal', ''].filter((suffix) => existsSync(this.file + suffix))) {
      const handle = await open(this.file + suffix);
      this.handles.push(handle);
      if (suffix && (await handle.stat()).size === 0) continue;
      try {
        await writeFile(partial, handle.createReadStream({ autoClose: false }), { mode: OWNER_ONLY, flush: true });
        renameSync(partial, file + suffix);
      } finally {
        rmSync(partial, { force: true });
      }
    }
    syncFolderOf(file);
  }
}
