import { randomUUID } from 'node:crypto';
import { closeSync, fsyncSync, linkSync, openSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';

export const OWNER_ONLY = 0o600;

const PARTIAL = /\.[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\.tmp$/;

export function errorCode(error: unknown): string {
  return String((error as { code?: unknown } | null)?.code ?? '');
}

/** Makes a file's new name survive a power cut. Windows cannot sync a folder, and does not need to. */
export function syncFolderOf(file: string): void {
  if (process.platform === 'win32') return;
  const folder = openSync(path.dirname(file), 'r');
  try {
    fsyncSync(folder);
  } finally {
    closeSync(folder);
  }
}

/** Writes a file that appears whole or not at all, and never replaces one. Returns false if it was there already. */
export function writeNewFile(file: string, text: string): boolean {
  const partial = `${file}.${randomUUID()}.tmp`;
  try {
    writeFileSync(partial, text, { mode: OWNER_ONLY, flag: 'wx', flush: true });
    linkSync(partial, file);
    syncFolderOf(file);
    return true;
  } catch (error) {
    if (errorCode(error) === 'EEXIST') return false;
    throw error;
  } finally {
    rmSync(partial, { force: true });
  }
}

/** Deletes what a killed `writeNewFile` has left of this file, or of any whose name goes on from it. */
export function removePartialFiles(file: string): void {
  const folder = path.dirname(file);
  for (const name of readdirSync(folder)) {
    if (name.startsWith(`${path.basename(file)}.`) && PARTIAL.test(name))
      rmSync(path.join(folder, name), { force: true });
  }
}
