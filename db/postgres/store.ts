import { InputError } from '../../src/errors.js';
import type { Store } from '../store.js';

export function openPostgres(address: string, create: boolean): Promise<Store> {
  void [address, create];
  throw new InputError('PostgreSQL is not supported yet.');
}
