import { randomBytes } from 'node:crypto';
import type { ModelInfo } from '../src/engine/types.js';
import { DamagedGalleryError, GalleryKeyError, ModelMismatchError, StoreUnavailableError } from './errors.js';
import type { Keyring } from './crypto/keyring.js';
import type { GalleryIdentity, Sql, Store, Transaction } from './store.js';

export interface Counts {
  readonly subjects: number;
  readonly hands: number;
  readonly samples: number;
}

/** The one row of the table `gallery`. */
export interface GalleryState extends GalleryIdentity, Counts {
  /** The model whose references are searched; null until the first enrolment. */
  readonly model_id: string | null;
  readonly model_name: string | null;
  /** Set unless the model is a shipped one with its own calibration, which an upgrade may renew. */
  readonly calibration_id: string | null;
  /** Of the indexed vectors. Null while there is no index, which in a gallery with samples calls for `reindex`. */
  readonly dimensions: number | null;
  /** Like `last_subject`. */
  readonly last_sample: number;
  readonly last_reference: number;
  /** Rises with every change to who is enrolled, or to the API keys. */
  readonly revision: number;
  /** The audit entry at which an admin last accepted the clock. Earlier entries say nothing against it. */
  readonly clock_accepted: number;
}

export async function readState(sql: Sql): Promise<GalleryState | undefined> {
  return (await sql.query<GalleryState>('SELECT * FROM gallery'))[0];
}

export async function requireState(label: string, sql: Sql): Promise<GalleryState> {
  const state = await readState(sql);
  if (!state) throw new DamagedGalleryError(`${label} has lost the row that describes it.`);
  return state;
}

/** Counts the rows that the state keeps count of. */
export async function countRows(sql: Sql): Promise<Counts> {
  const [counted] = await sql.query<Counts>(
    `SELECT (SELECT count(*) FROM subjects) AS subjects, (SELECT count(*) FROM samples) AS samples,
       (SELECT count(*) FROM (SELECT DISTINCT pseudonym, hand FROM samples) AS distinct_hands) AS hands`,
  );
  return counted;
}

/** More than a decision writes, so that it fails no later than one would. */
const HEARTBEAT_BYTES = 8192;

/** What a decision reads, and what it writes. */
const DECISION_TABLES = {
  read: [
    'api_keys',
    'subjects',
    'memberships',
    'cards',
    'samples',
    'templates',
    'hand_references',
    'fused_templates',
    'vectors',
  ],
  written: ['audit', 'attempts'],
};

export interface ModelInUse extends ModelInfo {
  /** The bytes of a model that was read from a file or from the gallery; null for any other. */
  readonly file: Uint8Array | null;
  /** The caller named it. Otherwise it is the gallery's own, and must stay that. */
  readonly chosen: boolean;
}

export function calibrationIdOf(model: ModelInUse): string | null {
  return model.file || model.recalibrated ? model.calibrationId : null;
}

/** Why this model cannot decide on the gallery, if it cannot. */
function mismatchOf(state: GalleryState, model: ModelInUse): string | undefined {
  if (state.samples > 0 && (state.dimensions === null || state.model_id !== model.id)) {
    if (state.dimensions === null || (!model.chosen && state.model_name === model.name)) {
      return 'needs new templates for this version of veingraph. Run "veingraph reindex": nobody has to enrol again.';
    }
    return (
      `holds templates of the model ${state.model_name} (${state.model_id}), not of ${model.name} (${model.id}). ` +
      'Start again without --model to use its own, or move it to this one with "veingraph reindex --model".'
    );
  }
  if (model.chosen || state.calibration_id === calibrationIdOf(model)) return undefined;
  return 'was given another calibration while it was open. Open it again.';
}

/** A store together with its key. */
export class Vault {
  /** Damage that a decision ran into, and the gallery's revision then. */
  private damage?: { readonly message: string; readonly revision: number };

  constructor(
    readonly store: Store,
    readonly keys: Keyring,
  ) {}

  /** The present state, having made sure that no other process has changed the key, or moved away from `model`. */
  async state(model?: ModelInUse, sql: Sql = this.store): Promise<GalleryState> {
    const { label } = this.store;
    const state = await requireState(label, sql);
    if (state.key_id !== this.keys.id) {
      throw new GalleryKeyError(`The key of ${label} was changed while it was open. Open it again with the new key.`);
    }
    const mismatch = model && mismatchOf(state, model);
    if (mismatch) throw new ModelMismatchError(`${label} ${mismatch}`);
    return state;
  }

  /**
   * Fails if a decision could not be made and recorded: a table that it needs is locked, lost or closed to us, the
   * store cannot be written, or a decision has run into damage and nothing has changed since.
   */
  async assertHealthy(model: ModelInUse): Promise<void> {
    const { store, damage } = this;
    if ((await this.state(model)).revision === damage?.revision) {
      throw new StoreUnavailableError(`A decision failed on damage. ${damage.message} Run "veingraph check".`);
    }
    // One at a time: holding several tables at once could deadlock with a reindex.
    for (const table of DECISION_TABLES.read) await store.query(`SELECT 1 FROM ${table} LIMIT 1`);
    await store.write(async (tx) => {
      await tx.enterAudit();
      for (const table of DECISION_TABLES.written)
        await tx.query(`INSERT INTO ${table} SELECT * FROM ${table} WHERE false`);
      // Random, since SQLite skips a write that changes nothing.
      await tx.query('UPDATE heartbeat SET noise = $1', randomBytes(HEARTBEAT_BYTES));
    });
  }

  /** Runs a job that decrypts. Another process's rekey or reindex looks just like damage, and is reported as itself. */
  async decrypting<T>(model: ModelInUse | undefined, job: () => Promise<T>): Promise<T> {
    try {
      return await job();
    } catch (error) {
      if (error instanceof DamagedGalleryError) {
        const { revision } = await this.state(model);
        if (model) this.damage = { message: error.message, revision };
      }
      throw error;
    }
  }

  /** Changes the gallery. Changes from all processes take turns, and each sees those before it. */
  change<T>(job: (tx: Transaction, state: GalleryState) => Promise<T>): Promise<T> {
    return this.store.write(async (tx) => {
      await tx.lock();
      return job(tx, await this.state(undefined, tx));
    });
  }

  /**
   * For a change that takes long to work out. `plan` runs without the lock and gives the job that writes, or the
   * result if there is nothing to write. It runs again if the gallery has changed meanwhile.
   */
  async planChange<T extends object>(
    model: ModelInUse | undefined,
    plan: (state: GalleryState) => Promise<T | ((tx: Transaction) => Promise<T>)>,
  ): Promise<T> {
    for (;;) {
      const state = await this.state(model);
      const write = await plan(state);
      if (typeof write !== 'function') return write;
      const result = await this.change(async (tx, now) => (now.revision === state.revision ? write(tx) : null));
      if (result) return result;
    }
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
