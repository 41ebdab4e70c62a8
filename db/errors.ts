import { InputError } from '../src/util/errors.js';
import { errorCode } from './files.js';

export class NoGalleryError extends InputError {}

export class UnknownSubjectError extends InputError {
  override readonly name = 'UnknownSubjectError';

  constructor(
    readonly subject: string,
    lacking?: string,
  ) {
    super(lacking ? `"${subject}" has no ${lacking} enrolled.` : `No subject "${subject}" is enrolled.`);
  }
}

export class UnknownSampleError extends InputError {
  override readonly name = 'UnknownSampleError';

  constructor(readonly sampleId: number) {
    super(`The subject has no sample ${sampleId}.`);
  }
}

/** The gallery cannot answer now: it is busy, full, unreachable or must be reopened. Never a "no match". */
export class StoreUnavailableError extends Error {
  override readonly name: string = 'StoreUnavailableError';
}

/** The gallery's templates are of another model than the one in use. */
export class ModelMismatchError extends StoreUnavailableError {
  override readonly name = 'ModelMismatchError';
}

/** Another process has the gallery open, or is restoring it. */
export class GalleryInUseError extends StoreUnavailableError {
  override readonly name = 'GalleryInUseError';
}

/** The key is missing, malformed or not this gallery's. */
export class GalleryKeyError extends StoreUnavailableError {
  override readonly name = 'GalleryKeyError';
}

/** Stored bytes are not what was written. */
export class DamagedGalleryError extends Error {
  override readonly name = 'DamagedGalleryError';
}

/** Damage, or a file whose header is not SQLite's. */
export function isUnreadable(error: unknown): boolean {
  return error instanceof DamagedGalleryError || errorCode((error as Error).cause) === 'SQLITE_NOTADB';
}

/** For `catch`, after a step that the caller can do without when the store is busy or full. */
export function unlessUnavailable(error: unknown): undefined {
  if (!(error instanceof StoreUnavailableError)) throw error;
}

/** Runs a job that reads stored bytes, and gives undefined where they are damaged. */
export async function unlessDamaged<T>(job: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await job();
  } catch (error) {
    if (error instanceof DamagedGalleryError) return undefined;
    throw error;
  }
}
