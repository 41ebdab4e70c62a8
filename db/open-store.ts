import { InputError } from '../src/errors.js';
import type { Store } from './store.js';

/** Opens a SQLite file or a `postgres://` address, loading only the driver that it needs. */
export async function openStore(db: string, create: boolean): Promise<Store> {
  if (/^\s*postgres(ql)?:/i.test(db)) return (await import('./postgres/store.js')).openPostgres(db.trim(), create);
  // Not echoed, nor taken for a file's name: a mistyped address may hold a password.
  if (/:\/\/|password=/i.test(db)) throw new InputError('The gallery must be a file or a postgres:// address.');
  if (db.trim() === '') throw new InputError("The gallery's file name is empty.");
  return (await import('./sqlite/store.js')).openSqlite(db, create);
}
