/** A database's files, as files. */
import { chmodSync, closeSync, existsSync, openSync, statSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { InputError } from '../../src/util/errors.js';
import { errorCode, OWNER_ONLY } from '../files.js';
import { withConnection } from './connection.js';

/** SQLite gives its log and shared-memory files the database's permissions. */
export function createPrivately(file: string): void {
  try {
    closeSync(openSync(file, 'wx', OWNER_ONLY));
  } catch (error) {
    const code = errorCode(error);
    if (code === 'EEXIST') return;
    throw new InputError(`Cannot make the gallery ${file}: ${code === 'ENOENT' ? 'its folder does not exist' : code}.`);
  }
}

/** For a gallery that was copied or restored with looser permissions. One that is not ours stays as it is. */
export function makePrivate(file: string): void {
  for (const name of ['', '-wal', '-shm', '.hnsw', '.key'].map((suffix) => file + suffix)) {
    try {
      if (statSync(name).mode & 0o077) chmodSync(name, OWNER_ONLY);
    } catch (error) {
      if (!['ENOENT', 'EPERM', 'EROFS'].includes(errorCode(error))) throw error;
    }
  }
}

/** Copies a database that nothing writes to, with its log if it has one. */
export async function copyDatabase(from: string, to: string): Promise<void> {
  for (const suffix of ['', '-wal'].filter((suffix) => existsSync(from + suffix))) {
    createPrivately(to + suffix);
    await copyFile(from + suffix, to + suffix);
    chmodSync(to + suffix, OWNER_ONLY);
  }
}

/** Moves the log of a closed database into it for good, so that it can be read where nothing can be written. */
export function makeSelfContained(file: string): Promise<void> {
  return withConnection(file, {}, (connection) =>
    connection.run('PRAGMA fullfsync = ON; PRAGMA journal_mode = DELETE'),
  );
}
