/** Every encrypted value of a gallery, for the jobs that go through them all. */
import { PLACES, type ReferenceKey, type SampleKey, tagsOf } from '../crypto/encrypted.js';
import type { Keyring } from '../crypto/keyring.js';
import { DamagedGalleryError } from '../errors.js';
import { type IdRange, idRanges, type Sql, type SqlValue } from '../store.js';
import type { GalleryState } from '../vault.js';

/** Each column's `select` gives the fields that its `place` reads. */
interface Row extends SampleKey, ReferenceKey {
  readonly id: number;
  readonly modelId: string;
  readonly value: Uint8Array;
  readonly tag: Uint8Array;
}

interface Column {
  /** The table's rows after the id `$1`, up to and with `$2`. */
  readonly select: string;
  readonly lastId: (state: GalleryState) => number;
  readonly place: (row: Row) => string;
  /** The kind of keyed hash by which the row is found, if it is. */
  readonly tagged?: 'name' | 'card';
  /** Sets the value `$2` in the row with the id `$1`; `$3` and on are `more`. */
  readonly update: string;
  readonly more?: (row: Row, keys: Keyring, plain: Buffer) => SqlValue[];
  /** What to do if a value is damaged. */
  readonly remedy: string;
}

const REINDEX = 'Run "veingraph reindex".';

const COLUMNS: readonly Column[] = [
  {
    select: 'SELECT id, encrypted AS value FROM model WHERE id > $1 AND id <= $2',
    lastId: () => 1,
    place: () => PLACES.model,
    update: 'UPDATE model SET encrypted = $2 WHERE id = $1',
    remedy: 'Run "veingraph reindex --model" with that model.',
  },
  {
    select: 'SELECT id, tag, encrypted AS value FROM subjects WHERE id > $1 AND id <= $2',
    lastId: (state) => state.last_subject,
    place: ({ id }) => PLACES.name(id),
    tagged: 'name',
    update: 'UPDATE subjects SET encrypted = $2, tag = $3, likeness = $4 WHERE id = $1',
    more: (_, keys, name) => Object.values(tagsOf(keys, name.toString())),
    remedy: 'Restore a backup.',
  },
  {
    select: 'SELECT pseudonym AS id, tag, encrypted AS value FROM cards WHERE pseudonym > $1 AND pseudonym <= $2',
    lastId: (state) => state.last_subject,
    place: ({ id }) => PLACES.card(id),
    tagged: 'card',
    update: 'UPDATE cards SET encrypted = $2, tag = $3 WHERE pseudonym = $1 AND tag = $4',
    more: ({ tag }, keys, card) => [keys.tag('card', card.toString()), tag],
    remedy: 'Restore a backup.',
  },
  {
    select: 'SELECT id, details AS value FROM subjects WHERE id > $1 AND id <= $2 AND details IS NOT NULL',
    lastId: (state) => state.last_subject,
    place: ({ id }) => PLACES.details(id),
    update: 'UPDATE subjects SET details = $2 WHERE id = $1',
    remedy: 'Restore a backup.',
  },
  {
    select: 'SELECT id, id AS "sampleId", pseudonym, encrypted AS value FROM samples WHERE id > $1 AND id <= $2',
    lastId: (state) => state.last_sample,
    place: PLACES.sample,
    update: 'UPDATE samples SET encrypted = $2 WHERE id = $1',
    remedy: 'Restore a backup, or remove that sample.',
  },
  {
    select: `SELECT s.id, s.id AS "sampleId", pseudonym, model_id AS "modelId", t.encrypted AS value
      FROM samples s JOIN templates t ON t.sample_id = s.id WHERE s.id > $1 AND s.id <= $2`,
    lastId: (state) => state.last_sample,
    place: (row) => PLACES.template(row, row.modelId),
    update: 'UPDATE templates SET encrypted = $2 WHERE sample_id = $1 AND model_id = $3',
    more: ({ modelId }) => [modelId],
    remedy: REINDEX,
  },
  {
    select: 'SELECT id, sketch AS value FROM hand_references WHERE id > $1 AND id <= $2',
    lastId: (state) => state.last_reference,
    place: ({ id }) => PLACES.sketch(id),
    update: 'UPDATE hand_references SET sketch = $2 WHERE id = $1',
    remedy: REINDEX,
  },
  {
    select: `SELECT r.id, r.id AS "referenceId", pseudonym, model_id AS "modelId", f.encrypted AS value
      FROM fused_templates f JOIN hand_references r ON r.id = f.reference_id JOIN samples s ON s.id = r.sample_id
      WHERE f.reference_id > $1 AND f.reference_id <= $2`,
    lastId: (state) => state.last_reference,
    place: (row) => PLACES.fused(row, row.modelId),
    update: 'UPDATE fused_templates SET encrypted = $2 WHERE reference_id = $1',
    remedy: REINDEX,
  },
];

/** Some rows of one column. */
export class EncryptedRows {
  constructor(
    readonly column: Column,
    private readonly range: IdRange,
  ) {}

  /** One test per row, which throws if its value is damaged. */
  async tests(sql: Sql, keys: Keyring): Promise<(() => void)[]> {
    const { column } = this;
    return (await sql.query<Row>(column.select, ...this.range)).map((row) => () => {
      const plain = keys.decrypt(column.place(row), row.value);
      if (column.tagged && !keys.tag(column.tagged, plain.toString()).equals(row.tag)) {
        throw new DamagedGalleryError(`The stored ${column.place(row)} was altered.`);
      }
    });
  }

  async encryptAnew(tx: Sql, old: Keyring, next: Keyring): Promise<void> {
    const { select, place, update, more } = this.column;
    for (const row of await tx.query<Row>(select, ...this.range)) {
      const plain = old.decrypt(place(row), row.value);
      await tx.query(update, row.id, next.encrypt(place(row), plain), ...(more?.(row, next, plain) ?? []));
    }
  }
}

export function encryptedRows(state: GalleryState): EncryptedRows[] {
  return COLUMNS.flatMap((column) => [...idRanges(column.lastId(state))].map((ids) => new EncryptedRows(column, ids)));
}
