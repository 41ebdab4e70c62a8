import { randomBytes } from 'node:crypto';
import { closeSync, existsSync, lstatSync, openSync, readSync, realpathSync } from 'node:fs';
import { decode } from 'whatwg-encoding';
import { messageOf } from '../../src/util/errors.js';
import { GalleryKeyError } from '../errors.js';
import { errorCode, writeNewFile } from '../files.js';
import { KEY_BYTES } from './keyring.js';

/** Far more than a key takes in any encoding; a wrong file is not read to its end. */
const MAX_KEY_FILE_BYTES = 1024;

/** `source` names where the text came from. The text itself is never shown. */
export function parseKey(text: string, source: string): Buffer {
  const digits = text.trim();
  if (digits.length === 2 * KEY_BYTES && /^[0-9a-f]+$/i.test(digits)) return Buffer.from(digits, 'hex');
  throw new GalleryKeyError(`${source} is not a gallery key, which is ${2 * KEY_BYTES} hexadecimal digits.`);
}

export function keyText(key: Buffer): string {
  return `${key.toString('hex')}\n`;
}

/** The key in a file, or null if there is no such file. */
export function readKeyFile(file: string): Buffer | null {
  const bytes = Buffer.alloc(MAX_KEY_FILE_BYTES);
  let length: number;
  try {
    const handle = openSync(file, 'r');
    try {
      length = readSync(handle, bytes);
    } finally {
      closeSync(handle);
    }
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return null;
    throw new GalleryKeyError(`Cannot read the key file ${file}: ${messageOf(error)}`);
  }
  return parseKey(decode(bytes.subarray(0, length), 'UTF-8'), file);
}

/** The key in a file, made first if there is none. Of two processes that make one at once, both get the same. */
export function readOrMakeKeyFile(file: string): { key: Buffer; made: boolean } {
  const existing = readKeyFile(file);
  if (existing) return { key: existing, made: false };
  const key = randomBytes(KEY_BYTES);
  try {
    if (writeNewFile(file, keyText(key))) return { key, made: true };
  } catch (error) {
    throw new GalleryKeyError(`Cannot write the key file ${file}: ${errorCode(error) || messageOf(error)}`);
  }
  const other = readKeyFile(file);
  if (!other) throw new GalleryKeyError(`The key file ${file} is a link to nothing.`);
  return { key: other, made: false };
}

/** A key may be linked from a safer place. New and old keys then belong beside it, and the link must stay a link. */
export function throughLink(keyFile: string): string {
  return existsSync(keyFile) && lstatSync(keyFile).isSymbolicLink() ? realpathSync(keyFile) : keyFile;
}

/** Where `rekey` leaves the key with this id, for earlier backups. */
export function oldKeyFile(keyFile: string, keyId: string): string {
  return `${keyFile}.${keyId.slice(0, 8)}.old`;
}

/** Where `rekey` keeps the new key until the gallery is under it. */
export function pendingKeyFile(keyFile: string): string {
  return `${keyFile}.new`;
}
