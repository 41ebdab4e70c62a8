/**
 * Private folders for temporary copies of a gallery. No erasure reaches such a copy, so one that outlives its process
 * is deleted by the next command. The owner holds a SQLite lock in the folder, which ends with the process, however
 * that ends.
 */
import { existsSync, lstatSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { GalleryInUseError } from './errors.js';
import { errorCode, OWNER_ONLY } from './files.js';
import type { Connection } from './sqlite/connection.js';
import { type Notify, settingUp } from './store.js';

const FOLDER_NAME = /^\.veingraph-(restore|read|scratch)-[a-z0-9]+$/i;
/** What version 0.2.0 left, in the temporary folder alone. Elsewhere a folder of this name is the user's own. */
const EARLIER_FOLDER_NAME = /^veingraph-read-[a-z0-9]{6}$/i;
const LOCK_FILE = 'lock';
const MAKING_TRIES = 3;

export interface WorkFolder {
  readonly path: string;
  remove(): Promise<void>;
}

const removeFolder = (folder: string): void => rmSync(folder, { recursive: true, force: true });

/** Throws `GalleryInUseError` if another connection has the lock. */
async function lockFolder(folder: string): Promise<Connection> {
  const { Connection } = await import('./sqlite/connection.js');
  return settingUp(new Connection(path.join(folder, LOCK_FILE), { busyLimitMs: 0 }), async (lock) => {
    await lock.run('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    return lock;
  });
}

/** Until it is locked, another process may take the new folder for an abandoned one. Then this begins again. */
async function makeLockedFolder(prefix: string): Promise<{ folder: string; lock: Connection }> {
  for (let tries = 1; ; tries++) {
    const folder = mkdtempSync(prefix);
    try {
      writeFileSync(path.join(folder, LOCK_FILE), '', { mode: OWNER_ONLY });
      const lock = await lockFolder(folder);
      if (existsSync(path.join(folder, LOCK_FILE))) return { folder, lock };
      await lock.close();
    } catch (error) {
      removeFolder(folder);
      if (tries >= MAKING_TRIES) throw error;
    }
  }
}

export async function makeWorkFolder(purpose: 'restore' | 'read' | 'scratch', parent = tmpdir()): Promise<WorkFolder> {
  const { folder, lock } = await makeLockedFolder(path.join(parent, `.veingraph-${purpose}-`));
  const erase = (): void => removeFolder(folder);
  process.once('exit', erase);
  return {
    path: folder,
    async remove() {
      process.off('exit', erase);
      erase();
      await lock.close();
    },
  };
}

async function removeIfAbandoned(folder: string, notify?: Notify): Promise<void> {
  try {
    const stats = lstatSync(folder);
    // In a folder that all users share, such as /tmp, those of the others are not ours to delete.
    const isShared = lstatSync(path.dirname(folder)).mode & 0o1000;
    if (!stats.isDirectory() || (isShared && stats.uid !== process.getuid?.())) return;
    const lock = existsSync(path.join(folder, LOCK_FILE)) ? await lockFolder(folder) : undefined;
    try {
      removeFolder(folder);
    } finally {
      await lock?.close();
    }
    notify?.(`Deleted ${folder}, a copy of a gallery that an interrupted command had left.`);
  } catch (error) {
    if (error instanceof GalleryInUseError || !existsSync(folder)) return;
    notify?.(`Cannot delete ${folder}, which may hold a copy of a gallery. Delete it: no erasure reaches it.`);
  }
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'EACCES'].includes(errorCode(error))) return [];
    throw error;
  }
}

/**
 * Looks in the temporary folder, and beside the gallery's file if it has one. A folder is spared if the user has named
 * a file in it: the gallery, or `source`.
 */
export async function removeAbandonedCopies(file: string | undefined, notify?: Notify, source = file): Promise<void> {
  const spared = [file, source].map((named) => named && path.dirname(named));
  for (const parent of new Set([tmpdir(), file ? path.dirname(file) : tmpdir()])) {
    const isOurs = (name: string): boolean =>
      FOLDER_NAME.test(name) || (parent === tmpdir() && EARLIER_FOLDER_NAME.test(name));
    const folders = namesIn(parent)
      .filter(isOurs)
      .map((name) => path.join(parent, name));
    for (const folder of folders) if (!spared.includes(folder)) await removeIfAbandoned(folder, notify);
  }
}

/** Where a restore keeps the gallery that it replaces, unless it is told another place. */
export function replacedFile(file: string): string {
  return `${file}.replaced-${new Date().toISOString().replace(/[-:.]/g, '')}`;
}

/** The galleries that restores have kept beside this one, oldest first. */
export function replacedFiles(file: string): string[] {
  const files = namesIn(path.dirname(file)).map((name) => path.join(path.dirname(file), name));
  return files.filter((other) => other.replace(/\.replaced-\w+$/, '') === file && other !== file).sort();
}
