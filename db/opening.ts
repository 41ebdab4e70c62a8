/** What both stores do before they change a database that they have just opened. */
import { InputError } from '../src/util/errors.js';
import { GalleryInUseError, StoreUnavailableError } from './errors.js';
import type { Sql, StoreOptions } from './store.js';
import { readState } from './vault.js';

interface FoundSchema {
  readonly label: string;
  /** 0 where there are no tables. */
  readonly version: number;
  readonly latest: number;
}

/** Lets the caller refuse the gallery while it is still untouched. Returns whether it is to be migrated. */
export async function admitGallery(sql: Sql, found: FoundSchema, { admit }: StoreOptions): Promise<boolean> {
  const { label, version, latest } = found;
  if (version === 0) return false;
  if (version < latest && !admit) {
    throw new InputError(`${label} already holds a gallery, of an earlier version. It was left as it is.`);
  }
  const state = await readState(sql);
  if (state) admit?.(state, label);
  return version < latest;
}

export function earlierProgramError(label: string): Error {
  return new GalleryInUseError(
    `${label} must be migrated for this veingraph, but an earlier one still has it open. Stop its servers, and try ` +
      'again. It was left as it is.',
  );
}

export function readOnlyError(label: string): Error {
  return new StoreUnavailableError(`${label} was opened only for reading.`);
}

export function newerSchemaError(label: string, version: number, known: number): Error {
  return new InputError(
    `${label} has schema version ${version}, and this veingraph knows only up to ${known}. ` +
      'Upgrade veingraph. The gallery was left as it is.',
  );
}
