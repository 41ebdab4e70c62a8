/** Makes one store hold what another held at one moment. Rows move as they are, still encrypted. */
import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../../src/util/errors.js';
import type { Progress } from '../../src/util/progress.js';
import { DamagedGalleryError } from '../errors.js';
import {
  idRanges,
  type IndexedVector,
  insertRows,
  queryIn,
  type Row,
  type Sql,
  type Store,
  type Transaction,
} from '../store.js';
import { type GalleryState, readState, requireState } from '../vault.js';

/** Owners before what they own. The first column is the id that ranges are cut by. Attempt counters stay behind. */
const TABLES = {
  model: ['id', 'encrypted'],
  subjects: ['id', 'tag', 'likeness', 'encrypted', 'details', 'valid_from', 'valid_until', 'suspended'],
  memberships: ['pseudonym', 'name'],
  cards: ['pseudonym', 'tag', 'encrypted'],
  samples: ['id', 'pseudonym', 'hand', 'quality', 'enrolled_at', 'encrypted'],
  templates: ['sample_id', 'model_id', 'encrypted'],
  hand_references: ['id', 'sample_id', 'model_id', 'samples', 'of_hand', 'sketch'],
  fused_templates: ['reference_id', 'encrypted'],
  erasures: ['pseudonym', 'sample_id'],
  absent_subjects: ['pseudonym', 'name_tag', 'access'],
  absent_keys: ['id', 'key_id', 'group_names'],
  api_keys: ['id', 'key_id', 'hash', 'role', 'label', 'group_names', 'created_at', 'revoked_at'],
  doors: ['id', 'actor', 'name', 'heard_at', 'faults'],
  audit: [
    'id',
    'at',
    'action',
    'outcome',
    'actor',
    'pseudonym',
    'hand',
    'sample_id',
    'score',
    'detail',
    'count',
    'quality',
    'threshold',
    'visit',
    'tries',
  ],
};

/** Events are small and many, and each commit waits for the disk. */
const EVENTS_PER_COMMIT = 10_000;

/** The part of a store that a copy is written to. */
type Target = Pick<Store, 'label' | 'query' | 'write' | 'vectors'>;

class Mirror {
  /** `moment` is a snapshot of `from`, and `state` the gallery's state in it. */
  constructor(
    private readonly from: Store,
    private readonly moment: Sql,
    private readonly state: GalleryState,
    private readonly to: Target,
    private readonly progress?: Progress,
  ) {}

  /** Writes only what differs, so it goes on where an earlier run was cut off. The copy stays marked unfinished. */
  async fillAndVerify(): Promise<GalleryState> {
    await this.to.write(async (tx) => {
      await tx.lock();
      const present = await readState(tx);
      if (present && !(present.copying && present.id === this.state.id)) {
        throw new InputError(`${this.to.label} already holds a gallery. It was left as it is.`);
      }
      await tx.query('DELETE FROM gallery');
      await insertRows(tx, 'gallery', [{ ...this.state, copying: 1 }]);
    });
    for await (const { table, where, range, rows, copied } of this.differences('Copying')) {
      await this.to.write(async (tx) => {
        await this.lockUnfinished(tx);
        if (copied.length > 0) await tx.query(`DELETE FROM ${table} WHERE ${where}`, ...range);
        // A name or a card may have passed to another subject since an earlier run copied it.
        const tags = rows.flatMap(({ tag }) => tag ?? []);
        await queryIn(tx, `DELETE FROM ${table} WHERE tag IN (…)`, tags);
        await insertRows(tx, table, rows);
      });
    }
    const { dimensions } = this.state;
    await this.to.write(async (tx) => {
      await this.lockUnfinished(tx);
      if (dimensions) await tx.replaceVectors(dimensions, this.sourceVectors());
      await tx.continueIds('audit');
      await tx.continueIds('api_keys');
    });
    if (await this.agrees()) return this.state;
    throw new DamagedGalleryError(`${this.to.label} does not hold what was written to it.`);
  }

  /** Reads both sides again, and compares every byte. */
  async agrees(): Promise<boolean> {
    const copied = await readState(this.to);
    return (
      isDeepStrictEqual({ ...copied, copying: 0 }, { ...this.state }) &&
      (await this.differences('Verifying').next()).done === true &&
      this.vectorsAgree()
    );
  }

  /** Once a copy is finished it may be in use, and a second run that lags behind must not write into it. */
  private async lockUnfinished(tx: Transaction): Promise<void> {
    await tx.lock();
    if (!(await readState(tx))?.copying) throw new InputError(`Another copy to ${this.to.label} has finished first.`);
  }

  private async *differences(
    stage: string,
  ): AsyncGenerator<{ table: string; where: string; range: number[]; rows: Row[]; copied: Row[] }> {
    const tables = [];
    for (const [table, columns] of Object.entries(TABLES)) {
      const lastIn = async (sql: Sql): Promise<number> =>
        (await sql.query<{ last: number }>(`SELECT coalesce(max(${columns[0]}), 0) AS last FROM ${table}`))[0].last;
      tables.push({ table, columns, last: Math.max(await lastIn(this.moment), await lastIn(this.to)) });
    }
    const total = tables.reduce((sum, { last }) => sum + last, 0);
    let done = 0;
    for (const { table, columns, last } of tables) {
      const where = `${columns[0]} > $1 AND ${columns[0]} <= $2`;
      const select = `SELECT ${columns.join(', ')} FROM ${table} WHERE ${where} ORDER BY 1, 2`;
      for (const range of idRanges(last, table === 'audit' ? EVENTS_PER_COMMIT : undefined)) {
        const [rows, copied] = await Promise.all([
          this.moment.query<Row>(select, ...range),
          this.to.query<Row>(select, ...range),
        ]);
        if (!isDeepStrictEqual(rows.map(Object.values), copied.map(Object.values)))
          yield { table, where, range, rows, copied };
        this.progress?.(stage, (done += range[1] - range[0]), total);
      }
    }
  }

  private async *sourceVectors(): AsyncGenerator<IndexedVector[]> {
    for (const range of idRanges(this.state.last_reference)) {
      yield this.from.vectors(this.moment, ...range);
      this.progress?.('Indexing', range[1], this.state.last_reference);
    }
  }

  private async vectorsAgree(): Promise<boolean> {
    for (const range of idRanges(this.state.last_reference)) {
      const vectors = await this.from.vectors(this.moment, ...range);
      if (!isDeepStrictEqual(vectors, await this.to.vectors(this.to, ...range))) return false;
    }
    return true;
  }
}

/** Runs a job with a mirror from the gallery, as it is at this moment, to another store. */
export function mirroring<T>(
  source: Store,
  to: Target,
  progress: Progress | undefined,
  job: (mirror: Mirror) => Promise<T>,
): Promise<T> {
  return source.snapshot(async (moment) => {
    const state = await requireState(source.label, moment);
    return job(new Mirror(source, moment, state, to, progress));
  });
}

/** Puts the gallery in the place of whatever another store holds, in one transaction. */
export function overwrite(source: Store, to: Store, progress?: Progress): Promise<void> {
  return to.write(async (tx) => {
    await tx.lock();
    for (const table of ['gallery', 'attempts', ...Object.keys(TABLES).reverse()])
      await tx.query(`DELETE FROM ${table}`);
    const target: Target = { label: to.label, query: tx.query, write: (job) => job(tx), vectors: to.vectors };
    await mirroring(source, target, progress, (mirror) => mirror.fillAndVerify());
    await tx.query('UPDATE gallery SET copying = 0');
  });
}

/** Lets the copy be opened as a gallery. */
export async function markFinished(copy: Store): Promise<void> {
  await copy.write((tx) => tx.query('UPDATE gallery SET copying = 0'));
  await copy.scrub();
}
