/** Opens a gallery's file: for writing, for reading alone, or as a copy where it cannot be read in place. */
import { existsSync, realpathSync, statSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError } from '../../src/util/errors.js';
import { GalleryInUseError, NoGalleryError, StoreUnavailableError, unlessUnavailable } from '../errors.js';
import { admitGallery, earlierProgramError, readOnlyError } from '../opening.js';
import { settingUp, type Store, type StoreOptions } from '../store.js';
import { makeWorkFolder } from '../temporary-copies.js';
import { Connection, type ConnectionOptions, KEEP_LOCKS, withConnection } from './connection.js';
import { copyDatabase, createPrivately, makePrivate } from './database-files.js';
import { FileWatch } from './file-watch.js';
import { migrate, MIGRATIONS, schemaVersion } from './schema.js';
import { type ReadOnly, SqliteStore, type Writable } from './store.js';

/** Processes of this version that start together get in one another's way, and try again at uneven intervals. */
const UPGRADE = { tries: 20, longestPauseMs: 100 };

/**
 * For a connection that leaves all files as they are. The last one that can write moves a log into the database as it
 * closes; one that cannot write makes a log if there is none, and leaves it behind.
 */
const leavingNoTrace = (file: string): ConnectionOptions => ({ readonly: existsSync(`${file}-wal`) });

/** Has the file to itself meanwhile, so it fails if a server of the earlier version is still running. */
async function upgrade(file: string): Promise<void> {
  for (let tries = 0; tries < UPGRADE.tries; tries++) {
    try {
      return await withConnection(file, { busyLimitMs: 0 }, async (connection) => {
        await connection.keepOthersOut();
        await migrate(connection, false);
      });
    } catch (error) {
      if (!(error instanceof GalleryInUseError)) throw error;
    }
    await sleep(Math.random() * UPGRADE.longestPauseMs);
    if ((await withConnection(file, leavingNoTrace(file), schemaVersion)) === MIGRATIONS.length) return;
  }
  throw earlierProgramError(file);
}

async function openWritable(label: string, file: string, options: StoreOptions): Promise<Writable> {
  const isEarlier = await withConnection(file, leavingNoTrace(file), async (sql) =>
    admitGallery(sql, { label, version: await schemaVersion(sql), latest: MIGRATIONS.length }, options),
  );
  if (isEarlier) await upgrade(file);
  const { ino } = statSync(file);
  return settingUp(new Connection(file, { threaded: options.threaded }), async (writer) => {
    await migrate(writer, Boolean(options.create));
    // While it waited for a restore, this connection kept the file that was replaced.
    if (statSync(file).ino !== ino) throw new GalleryInUseError(`${label} was restored just now. Try again.`);
    makePrivate(file);
    return settingUp(new Connection(file, { readonly: true }), async (reader) => {
      return { reader, writer, watch: await FileWatch.start(file, reader) };
    });
  });
}

/** Reads a temporary copy, brought to the present schema. */
async function openCopy(file: string, refusal: Error, write: (copy: string) => Promise<unknown>): Promise<ReadOnly> {
  const folder = await makeWorkFolder('read');
  try {
    const copy = path.join(folder.path, 'gallery.db');
    createPrivately(copy);
    await write(copy);
    return await settingUp(new Connection(copy), async (reader) => {
      await migrate(reader, false);
      return { reader, refusal, afterClosing: folder.remove };
    });
  } catch (error) {
    await folder.remove();
    if (error instanceof Error) error.message = error.message.replace(path.join(folder.path, 'gallery.db'), () => file);
    throw error;
  }
}

/** Other processes may go on writing. An earlier schema is read from a copy. */
function openReadOnly(label: string, file: string): Promise<ReadOnly> {
  const refusal = readOnlyError(label);
  return settingUp(new Connection(file, leavingNoTrace(file)), async (reader) => {
    if ((await schemaVersion(reader)) === MIGRATIONS.length) return { reader, refusal, othersMayWrite: true };
    return openCopy(file, refusal, (copy) => reader.query('VACUUM INTO $1', copy)).finally(() => reader.close());
  });
}

/**
 * For a full disk or a read-only folder. With the locks to itself, a connection needs no room on the disk. SQLite
 * cannot read a database there that lacks its log, nor migrate one: such a database is read from a copy.
 */
async function openUnwritable(file: string, refusal: Error): Promise<ReadOnly> {
  const reader = await settingUp(new Connection(file), async (connection) => {
    await connection.run(KEEP_LOCKS);
    if ((await schemaVersion(connection)) < MIGRATIONS.length) throw refusal;
    return connection;
  }).catch(unlessUnavailable);
  if (reader) return { reader, refusal };
  return openCopy(file, refusal, (copy) => copyDatabase(file, copy).catch(() => Promise.reject(refusal)));
}

export async function openSqlite(name: string, options: StoreOptions): Promise<Store> {
  if (options.create) createPrivately(name);
  if (!existsSync(name)) throw new NoGalleryError(`There is no gallery at ${path.resolve(name)}.`);
  if (!statSync(name).isFile()) throw new InputError(`${name} is not a file, so it cannot be a gallery.`);
  const file = realpathSync(name);
  const opening = options.readOnly ? openReadOnly(name, file) : openWritable(name, file, options);
  const access = await opening.catch((error: unknown) => {
    // Only the plain error means that the disk is at fault, and whoever may make a gallery means to write to it.
    if (options.create || !(error instanceof Error) || error.constructor !== StoreUnavailableError) throw error;
    return openUnwritable(file, error);
  });
  return settingUp(new SqliteStore(name, file, access, options.notify), async (store) => {
    // Finishes an erasure that was cut off.
    await store.scrubWithin(0).catch(unlessUnavailable);
    return store;
  });
}
