/** The gallery's own model. A file is kept whole, encrypted so that nobody can put a laxer calibration in its place. */
import { type Encrypted, PLACES } from '../crypto/encrypted.js';
import { indexedDimensions } from '../crypto/index-vector.js';
import { insertRows, type Sql, type Transaction } from '../store.js';
import { calibrationIdOf, type GalleryState, type ModelInUse, type Vault } from '../vault.js';

type ModelState = Pick<GalleryState, 'model_id' | 'model_name' | 'calibration_id'> & { readonly dimensions: number };

export async function readStoredModel({ keys, store }: Vault): Promise<Buffer | null> {
  const [row] = await store.query<Encrypted>('SELECT encrypted FROM model');
  return row ? keys.decrypt(PLACES.model, row.encrypted) : null;
}

/** Makes a model the gallery's own, and returns what that changes in the state. */
export async function rememberModel(
  { keys }: Vault,
  tx: Sql,
  state: GalleryState,
  model: ModelInUse,
): Promise<ModelState> {
  // A ready recogniser comes without its file, which must not cost the gallery the same one that it holds.
  const held = !model.file && state.model_id === model.id && state.calibration_id === model.calibrationId;
  if (!held) await tx.query('DELETE FROM model');
  if (model.file) await insertRows(tx, 'model', [{ id: 1, encrypted: keys.encrypt(PLACES.model, model.file) }]);
  return {
    model_id: model.id,
    model_name: model.name,
    calibration_id: held ? state.calibration_id : calibrationIdOf(model),
    dimensions: indexedDimensions(model.embeddingSize),
  };
}

/** `rememberModel` for a first enrolment, which also starts the model's index. */
export async function adoptModel(
  vault: Vault,
  tx: Transaction,
  state: GalleryState,
  model: ModelInUse,
): Promise<ModelState> {
  const adopted = await rememberModel(vault, tx, state, model);
  const { model_id, dimensions } = adopted;
  if (state.model_id !== model_id || state.dimensions !== dimensions) await tx.replaceVectors(dimensions, []);
  return adopted;
}
