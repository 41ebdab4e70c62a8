import { ModelMismatchError, StoreUnavailableError } from '../../db/errors.js';
import type { ModelInfo } from '../../src/engine/types.js';
import type { Gallery } from '../../gallery/gallery.js';

/** A store that hangs must not make the check hang too. */
const PATIENCE_MS = 2000;

/** Checks that the store answers and suits this server. Calls that overlap share one query, since they need no key. */
export function healthCheck(gallery: Gallery, model: ModelInfo): () => Promise<{ status: 'ok' }> {
  let underWay: Promise<void> | undefined;
  const ask = async (): Promise<void> => {
    const stats = await gallery.stats();
    if (stats.samples > 0 && stats.model?.id !== model.id) {
      throw new ModelMismatchError('The gallery was moved to another model. Restart the server with that one.');
    }
  };
  return () =>
    new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new StoreUnavailableError('The store does not answer.')), PATIENCE_MS);
      underWay ??= ask().finally(() => (underWay = undefined));
      underWay.then(() => resolve({ status: 'ok' }), reject).finally(() => clearTimeout(timer));
    });
}
