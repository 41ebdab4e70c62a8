import type { ModelInfo } from '../src/engine/types.js';
import { DamagedGalleryError, GalleryKeyError, ModelMismatchError } from './errors.js';
import type { Keyring } from './crypto/keyring.js';
import type { Sql, Store, Transaction } from './store.js';

/** The one row of the table `gallery`. */
export interface GalleryState {
  readonly id: string;
  readonly key_id: string;
  /** The model whose vectors are indexed; null until the first enrolment. */
  readonly model_id: string | null;
  readonly model_name: string | null;
  readonly dimensions: number | null;
  /** The highest ids given out. None is given twice, and they rise in the order of commits. */
  readonly last_subject: number;
  readonly last_sample: number;
  readonly subjects: number;
  readonly hands: number;
  readonly samples: number;
  /** Rises with every change to who is enrolled, or to the API keys. */
  readonly revision: number;
  /** 1 while `copy` is still filling this gallery. */
  readonly copying: number;
}

export async function readState(sql: Sql): Promise<GalleryState | undefined> {
  return (await sql.query<GalleryState>('SELECT * FROM gallery'))[0];
}

/** A store together with its key. */
export class Vault {
  constructor(
    readonly store: Store,
    readonly keys: Keyring,
  ) {}

  /** The present state, having made sure that no other process has changed the key, or moved away from `model`. */
  async state(model?: ModelInfo, sql: Sql = this.store): Promise<GalleryState> {
    const { label } = this.store;
    const state = await readState(sql);
    if (!state) throw new DamagedGalleryError(`${label} has lost the row that describes it.`);
    if (state.key_id !== this.keys.id) {
      throw new GalleryKeyError(`The key of ${label} was changed while it was open. Open it again with the new key.`);
    }
    if (model && state.samples > 0 && state.model_id !== model.id) {
      throw new ModelMismatchError(
        `${label} holds templates of the model ${state.model_name} (${state.model_id}), not of ${model.name} ` +
          `(${model.id}). Choose that model with --model, or move the gallery to this one with "veingraph reindex".`,
      );
    }
    return state;
  }

  /** Changes the gallery. Changes from all processes take turns, and each sees those before it. */
  change<T>(job: (tx: Transaction, state: GalleryState) => Promise<T>, model?: ModelInfo): Promise<T> {
    return this.store.write(async (tx) => {
      await tx.lock();
      return job(tx, await this.state(model, tx));
    });
  }
}

/** Stores new values for some of the state, as its next revision. */
export async function updateState(tx: Transaction, changes: Partial<Omit<GalleryState, 'revision'>>): Promise<void> {
  const assignments = Object.keys(changes).map((column, index) => `${column} = $${index + 1}`);
  await tx.query(
    `UPDATE gallery SET ${[...assignments, 'revision = revision + 1'].join(', ')}`,
    ...Object.values(changes),
  );
}
