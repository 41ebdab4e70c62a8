import { existsSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { InputError } from '../src/util/errors.js';
import type { Store, StoreOptions } from './store.js';
import { removeAbandonedCopies } from './temporary-copies.js';

/** Also true of a mistyped address, which may hold a password and so must not be echoed or become a file's name. */
export function isAddress(db: string): boolean {
  return /^\s*(postgres(ql)?:|(host|hostaddr|port|dbname|user|service)\s*=)|:\/\/|password=/i.test(db);
}

/** The gallery's file, or undefined for an address. Through a link too, every process must find the same key and index. */
export function fileOf(db: string): string | undefined {
  if (isAddress(db)) return undefined;
  return existsSync(db) ? realpathSync(db) : path.resolve(db);
}

/** Opens a SQLite file or a `postgres://` address, loading only the driver that it needs. */
export async function openStore(db: string, options: StoreOptions): Promise<Store> {
  if (db.trim() === '') throw new InputError("The gallery's file name is empty.");
  const file = fileOf(db);
  await removeAbandonedCopies(file, options.notify);
  if (file) return (await import('./sqlite/open.js')).openSqlite(db, options);
  if (/^\s*postgres(ql)?:/i.test(db)) return (await import('./postgres/open.js')).openPostgres(db.trim(), options);
  throw new InputError('The gallery must be a file, or an address of the form postgres://user@host:port/database.');
}
