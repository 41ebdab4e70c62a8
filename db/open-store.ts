import { InputError } from '../src/util/errors.js';
import type { Store, StoreOptions } from './store.js';

/** Also true of a mistyped address, which may hold a password and so must not be echoed or become a file's name. */
export function isAddress(db: string): boolean {
  return /^\s*(postgres(ql)?:|(host|hostaddr|port|dbname|user|service)\s*=)|:\/\/|password=/i.test(db);
}

/** Opens a SQLite file or a `postgres://` address, loading only the driver that it needs. */
export async function openStore(db: string, options: StoreOptions): Promise<Store> {
  if (/^\s*postgres(ql)?:/i.test(db)) return (await import('./postgres/store.js')).openPostgres(db.trim(), options);
  if (isAddress(db))
    throw new InputError('The gallery must be a file, or an address of the form postgres://user@host:port/database.');
  if (db.trim() === '') throw new InputError("The gallery's file name is empty.");
  return (await import('./sqlite/open.js')).openSqlite(db, options);
}
