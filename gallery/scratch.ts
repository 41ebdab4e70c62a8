import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { KEY_BYTES } from '../db/crypto/keyring.js';
import { type Gallery, openGallery } from './gallery.js';
import type { EngineOptions } from './model.js';

/**
 * Runs a job on a new gallery, which is deleted afterwards or when the process exits. Its key is never on the disk,
 * so even a killed run leaves nothing that can be decrypted.
 */
export async function withScratchGallery<T>(options: EngineOptions, job: (gallery: Gallery) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(path.join(tmpdir(), 'veingraph-scratch-'));
  const erase = (): void => rmSync(folder, { recursive: true, force: true });
  process.once('exit', erase);
  try {
    const [db, key] = [path.join(folder, 'scratch.db'), randomBytes(KEY_BYTES).toString('hex')];
    const gallery = await openGallery({ ...options, db, key, create: true });
    return await job(gallery).finally(() => gallery.close());
  } finally {
    process.off('exit', erase);
    erase();
  }
}
