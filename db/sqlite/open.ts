import { chmodSync, closeSync, existsSync, mkdtempSync, openSync, realpathSync, rmSync, statSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { InputError } from '../../src/util/errors.js';
import { DamagedGalleryError, GalleryInUseError, StoreUnavailableError, unlessUnavailable } from '../errors.js';
import { errorCode, OWNER_ONLY } from '../files.js';
import type { Store, StoreOptions } from '../store.js';
import { Connection, withConnection } from './connection.js';
import { FileWatch } from './file-watch.js';
import { migrate, MIGRATIONS, schemaVersion } from './schema.js';
import { type Frozen, SqliteStore, type Writable } from './store.js';

/** Long enough for a command that is just closing the gallery. */
const IN_USE_PATIENCE_MS = 500;

/** With the locks to itself, a connection keeps the log's index in memory, and needs no room on the disk. */
const KEEP_LOCKS = 'PRAGMA locking_mode = EXCLUSIVE';

/** SQLite gives its log and shared-memory files the database's permissions. */
function createPrivately(file: string): void {
  try {
    closeSync(openSync(file, 'wx', OWNER_ONLY));
  } catch (error) {
    const code = errorCode(error);
    if (code === 'EEXIST') return;
    throw new InputError(`Cannot make the gallery ${file}: ${code === 'ENOENT' ? 'its folder does not exist' : code}.`);
  }
}

/** For a gallery that was copied or restored with looser permissions. One that is not ours stays as it is. */
function makePrivate(file: string): void {
  for (const name of ['', '-wal', '-shm', '.hnsw', '.key'].map((suffix) => file + suffix)) {
    try {
      if (statSync(name).mode & 0o077) chmodSync(name, OWNER_ONLY);
    } catch (error) {
      if (!['ENOENT', 'EPERM', 'EROFS'].includes(errorCode(error))) throw error;
    }
  }
}

/** Closes the connection if the job that sets it up fails. */
async function settingUp<T>(connection: Connection, job: (connection: Connection) => Promise<T>): Promise<T> {
  try {
    return await job(connection);
  } catch (error) {
    await connection.close();
    throw error;
  }
}

function openWritable(file: string, { create = false, threaded }: StoreOptions): Promise<Writable> {
  return settingUp(new Connection(file, { threaded }), async (writer) => {
    await migrate(writer, create);
    makePrivate(file);
    return settingUp(new Connection(file, { readonly: true }), async (reader) => {
      return { reader, writer, watch: await FileWatch.start(file, reader) };
    });
  });
}

/** Fails if any other connection has the database open. */
function openExclusively(file: string): Promise<Frozen> {
  return settingUp(new Connection(file, { busyLimitMs: IN_USE_PATIENCE_MS }), async (reader) => {
    await reader.run(`${KEEP_LOCKS}; BEGIN EXCLUSIVE; COMMIT`);
    if ((await schemaVersion(reader)) === 0) throw new DamagedGalleryError(`${file} is empty.`);
    await migrate(reader, false);
    return { reader, refusal: new GalleryInUseError(`${file} is being restored.`) };
  });
}

/** Copies a database that nothing writes to, with its log if it has one. */
export async function copyDatabase(from: string, to: string): Promise<void> {
  for (const suffix of ['', '-wal'].filter((suffix) => existsSync(from + suffix))) {
    createPrivately(to + suffix);
    await copyFile(from + suffix, to + suffix);
    chmodSync(to + suffix, OWNER_ONLY);
  }
}

/**
 * For a full disk or a read-only folder. SQLite cannot read a database there that lacks its log, nor migrate one:
 * such a database is read from a temporary copy.
 */
async function openReadOnly(file: string, refusal: Error): Promise<Frozen> {
  const inPlace = await settingUp(new Connection(file), async (reader) => {
    await reader.run(KEEP_LOCKS);
    if ((await schemaVersion(reader)) < MIGRATIONS.length) throw refusal;
    return reader;
  }).catch(unlessUnavailable);
  if (inPlace) return { reader: inPlace, refusal };

  const folder = mkdtempSync(path.join(tmpdir(), 'veingraph-read-'));
  const afterClosing = (): void => rmSync(folder, { recursive: true, force: true });
  try {
    const copy = path.join(folder, path.basename(file));
    await copyDatabase(file, copy).catch(() => Promise.reject(refusal));
    const reader = new Connection(copy);
    await settingUp(reader, () => migrate(reader, false));
    return { reader, refusal, afterClosing };
  } catch (error) {
    afterClosing();
    throw error;
  }
}

export async function openSqlite(name: string, options: StoreOptions): Promise<Store> {
  if (options.create) createPrivately(name);
  if (!existsSync(name))
    throw new InputError(`There is no gallery at ${path.resolve(name)}. Check --db, or enrol someone to make one.`);
  if (!statSync(name).isFile()) throw new InputError(`${name} is not a file, so it cannot be a gallery.`);
  // Through a link too, every process must find the same key and index.
  const file = realpathSync(name);
  const access = options.exclusive
    ? await openExclusively(file)
    : await openWritable(file, options).catch((error: unknown) => {
        // Whoever may make a gallery means to write to it.
        if (options.create || !(error instanceof StoreUnavailableError) || error instanceof GalleryInUseError)
          throw error;
        return openReadOnly(file, error);
      });
  const store = new SqliteStore(name, file, access, options.notify);
  try {
    // Finishes an erasure that was cut off.
    await store.scrubWithin(0).catch(unlessUnavailable);
    return store;
  } catch (error) {
    await store.close();
    throw error;
  }
}

/** Moves the log of a closed database into it for good, so that it can be read where nothing can be written. */
export function makeSelfContained(file: string): Promise<void> {
  return withConnection(file, {}, (connection) =>
    connection.run('PRAGMA fullfsync = ON; PRAGMA journal_mode = DELETE'),
  );
}
