import { readFile, stat } from 'node:fs/promises';
import { getSystemErrorMap } from 'node:util';
import { InputError, messageOf } from './errors.js';

/** Reads a regular file of at most `limit` bytes. Devices and pipes have no size to check, so they are refused. */
export async function readLimited(file: string, limit: number): Promise<Buffer> {
  try {
    const found = await stat(file);
    if (!found.isFile()) throw new Error('it is not a regular file');
    if (found.size > limit) throw new Error(`it is larger than the limit of ${limit / 2 ** 20} MiB`);
    return await readFile(file);
  } catch (error) {
    const systemCause = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1];
    throw new InputError(`${file}: ${systemCause ?? messageOf(error)}`, { cause: error });
  }
}
