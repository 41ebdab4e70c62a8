import { randomBytes } from 'node:crypto';
import path from 'node:path';
import { KEY_BYTES } from '../db/crypto/keyring.js';
import { makeWorkFolder } from '../db/temporary-copies.js';
import { type Gallery, openGallery } from './gallery.js';
import type { EngineOptions } from './model.js';

/**
 * Runs a job on a new gallery, which is deleted afterwards or when the process exits. Its key is never on the disk,
 * so even a killed run leaves nothing that can be decrypted.
 */
export async function withScratchGallery<T>(options: EngineOptions, job: (gallery: Gallery) => Promise<T>): Promise<T> {
  const folder = await makeWorkFolder('scratch');
  try {
    const db = path.join(folder.path, 'scratch.db');
    const key = randomBytes(KEY_BYTES).toString('hex');
    const gallery = await openGallery({ ...options, db, key, create: true });
    return await job(gallery).finally(() => gallery.close());
  } finally {
    await folder.remove();
  }
}
