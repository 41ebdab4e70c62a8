import { InputError } from '../../src/util/errors.js';
import { NoGalleryError } from '../errors.js';
import { newerSchemaError } from '../opening.js';
import { SHARED_SCHEMA_2, SHARED_SCHEMA_3 } from '../shared-schema.js';
import type { Connection } from './connection.js';

/** "Vein" in ASCII, in the file's header: what tells a gallery from any other SQLite database. */
const APPLICATION_ID = 0x5665696e;

/**
 * `secure_delete` zeroes a deleted row, but not the copies of it that SQLite left behind when it moved the row
 * between pages. Only the first `PAGE_BYTES - 35` bytes of a row are ever moved; the rest lies in overflow pages,
 * which stay put and are always zeroed. So every secret comes after that much padding, and small pages make it cheap.
 */
export const PAGE_BYTES = 1024;
const PADDING = `padding BLOB NOT NULL DEFAULT (zeroblob(${PAGE_BYTES - 35}))`;

/** Each takes the schema from one version to the next. Add to the end; never edit one that was released. */
export const MIGRATIONS = [
  `CREATE TABLE gallery (
     id TEXT NOT NULL, key_id TEXT NOT NULL, model_id TEXT, model_name TEXT, dimensions INTEGER,
     last_subject INTEGER NOT NULL DEFAULT 0, last_sample INTEGER NOT NULL DEFAULT 0,
     subjects INTEGER NOT NULL DEFAULT 0, hands INTEGER NOT NULL DEFAULT 0, samples INTEGER NOT NULL DEFAULT 0,
     revision INTEGER NOT NULL DEFAULT 0, copying INTEGER NOT NULL DEFAULT 0
   ) STRICT;
   CREATE TABLE subjects (id INTEGER PRIMARY KEY, ${PADDING}, tag BLOB NOT NULL UNIQUE, sealed BLOB NOT NULL) STRICT;
   CREATE TABLE samples (
     id INTEGER PRIMARY KEY, subject_id INTEGER NOT NULL REFERENCES subjects ON DELETE CASCADE,
     hand TEXT CHECK (hand IN ('left', 'right')), quality REAL NOT NULL, enrolled_at INTEGER NOT NULL,
     ${PADDING}, sealed BLOB NOT NULL
   ) STRICT;
   CREATE INDEX samples_by_hand ON samples (subject_id, hand);
   CREATE TABLE templates (
     sample_id INTEGER NOT NULL REFERENCES samples ON DELETE CASCADE, model_id TEXT NOT NULL,
     ${PADDING}, sealed BLOB NOT NULL, PRIMARY KEY (sample_id, model_id)
   ) STRICT;
   CREATE TABLE vectors (
     sample_id INTEGER PRIMARY KEY REFERENCES samples ON DELETE CASCADE, ${PADDING}, vector BLOB NOT NULL
   ) STRICT;
   CREATE TABLE audit (
     id INTEGER PRIMARY KEY, at INTEGER NOT NULL, action TEXT NOT NULL, outcome TEXT NOT NULL, actor TEXT,
     pseudonym INTEGER, hand TEXT, sample_id INTEGER, score INTEGER, detail TEXT
   ) STRICT;
   CREATE INDEX audit_by_subject ON audit (pseudonym, id);
   CREATE TABLE api_keys (
     id INTEGER PRIMARY KEY, key_id TEXT NOT NULL UNIQUE, hash TEXT NOT NULL UNIQUE, role TEXT NOT NULL, label TEXT,
     created_at INTEGER NOT NULL, revoked_at INTEGER
   ) STRICT;
   CREATE TABLE attempts (bucket BLOB PRIMARY KEY, count INTEGER NOT NULL, resets_at INTEGER NOT NULL) STRICT;

   -- What lets each process keep its own HNSW graph up to date, and trust the file that caches it.
   CREATE TABLE removed_samples (id INTEGER PRIMARY KEY, sample_id INTEGER NOT NULL) STRICT;
   CREATE TRIGGER note_removed_sample AFTER DELETE ON samples
     BEGIN INSERT INTO removed_samples (sample_id) VALUES (old.id); END;
   CREATE TABLE index_state (
     generation INTEGER NOT NULL, dimensions INTEGER NOT NULL,
     file_checksum TEXT, file_generation INTEGER, file_last_sample INTEGER, file_last_removal INTEGER,
     scrubbed_generation INTEGER NOT NULL, scrubbed_removal INTEGER NOT NULL
   ) STRICT;
   INSERT INTO index_state (generation, dimensions, scrubbed_generation, scrubbed_removal) VALUES (0, 0, 0, 0);`,

  `DROP TRIGGER note_removed_sample;
   DROP TABLE removed_samples;
   DROP TABLE vectors;
   ALTER TABLE gallery ADD COLUMN last_reference INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE subjects ADD COLUMN likeness BLOB;
   ALTER TABLE subjects ADD COLUMN details BLOB;
   ALTER TABLE subjects ADD COLUMN valid_until INTEGER;
   ALTER TABLE attempts ADD COLUMN began_at INTEGER NOT NULL DEFAULT 0;
   CREATE TABLE memberships (
     pseudonym INTEGER NOT NULL REFERENCES subjects ON DELETE CASCADE, name TEXT NOT NULL, PRIMARY KEY (pseudonym, name)
   ) STRICT, WITHOUT ROWID;
   CREATE TABLE hand_references (
     id INTEGER PRIMARY KEY, sample_id INTEGER NOT NULL REFERENCES samples ON DELETE CASCADE, model_id TEXT NOT NULL,
     samples INTEGER NOT NULL, of_hand INTEGER NOT NULL, ${PADDING}, sketch BLOB NOT NULL
   ) STRICT;
   CREATE TABLE fused_templates (
     reference_id INTEGER PRIMARY KEY REFERENCES hand_references ON DELETE CASCADE, ${PADDING}, encrypted BLOB NOT NULL
   ) STRICT;
   CREATE TABLE vectors (
     reference_id INTEGER PRIMARY KEY REFERENCES hand_references ON DELETE CASCADE, ${PADDING}, vector BLOB NOT NULL
   ) STRICT;
   CREATE TABLE model (id INTEGER PRIMARY KEY, encrypted BLOB NOT NULL) STRICT;
   CREATE TABLE erasures (
     pseudonym INTEGER NOT NULL, sample_id INTEGER NOT NULL, PRIMARY KEY (pseudonym, sample_id)
   ) STRICT, WITHOUT ROWID;
   CREATE TABLE heartbeat (noise BLOB) STRICT;
   ${SHARED_SCHEMA_2}

   -- Never written again, so it is read from the file itself, and shows if another was copied over it.
   CREATE TABLE file_identity (id TEXT NOT NULL) STRICT;
   INSERT INTO file_identity VALUES (hex(randomblob(16)));

   ALTER TABLE index_state RENAME COLUMN file_last_sample TO file_last_reference;
   ALTER TABLE index_state RENAME COLUMN scrubbed_removal TO scrubbed_deletions;
   ALTER TABLE index_state ADD COLUMN file_stamp TEXT;
   ALTER TABLE index_state ADD COLUMN vectors INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE index_state ADD COLUMN deletions INTEGER NOT NULL DEFAULT 0;
   UPDATE index_state SET generation = generation + 1, scrubbed_deletions = 0 WHERE dimensions > 0;
   CREATE TABLE removed_vectors (id INTEGER PRIMARY KEY, reference_id INTEGER NOT NULL) STRICT;
   CREATE TRIGGER note_added_vector AFTER INSERT ON vectors
     BEGIN UPDATE index_state SET vectors = vectors + 1; END;
   CREATE TRIGGER note_removed_vector AFTER DELETE ON vectors BEGIN
     INSERT INTO removed_vectors (reference_id) VALUES (old.reference_id);
     UPDATE index_state SET vectors = vectors - 1;
   END;
   CREATE TRIGGER note_deleted_sample AFTER DELETE ON samples
     BEGIN UPDATE index_state SET deletions = deletions + 1; END;`,

  `ALTER TABLE gallery ADD COLUMN clock_accepted INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE subjects ADD COLUMN valid_from INTEGER;
   CREATE TABLE cards (
     pseudonym INTEGER NOT NULL REFERENCES subjects ON DELETE CASCADE,
     ${PADDING}, tag BLOB NOT NULL UNIQUE, encrypted BLOB NOT NULL
   ) STRICT;
   CREATE TABLE absent_subjects (pseudonym INTEGER PRIMARY KEY, name_tag BLOB NOT NULL, access TEXT NOT NULL) STRICT;
   CREATE TABLE absent_keys (id INTEGER PRIMARY KEY, key_id TEXT NOT NULL, group_names TEXT NOT NULL) STRICT;
   CREATE TABLE doors (
     id INTEGER NOT NULL, actor TEXT PRIMARY KEY, name TEXT NOT NULL, heard_at INTEGER NOT NULL, faults TEXT NOT NULL
   ) STRICT;
   ${SHARED_SCHEMA_3}`,
];

/** The version of the gallery's schema, 0 for an empty database. Refuses what it must not touch. */
export async function schemaVersion(connection: Connection, known = MIGRATIONS.length): Promise<number> {
  const [{ application_id, user_version, objects }] = await connection.query<Record<string, number>>(
    `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) AS objects
     FROM pragma_application_id, pragma_user_version`,
  );
  if (application_id === 0 && user_version === 0 && objects === 0) return 0;
  if (application_id !== APPLICATION_ID) {
    throw new InputError(`${connection.file} is another program's database, not a gallery. It was left as it is.`);
  }
  if (user_version > known) throw newerSchemaError(connection.file, user_version, known);
  return user_version;
}

/** Call within a transaction. */
export async function applyMigrations(connection: Connection, migrations = MIGRATIONS): Promise<void> {
  const steps = migrations.slice(await schemaVersion(connection, migrations.length));
  if (steps.length === 0) return;
  for (const step of steps) await connection.run(step);
  await connection.run(`PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${migrations.length}`);
}

/** Brings the schema up to date in one transaction, once, however many processes start together. */
export async function migrate(connection: Connection, create: boolean, migrations = MIGRATIONS): Promise<void> {
  const version = await schemaVersion(connection, migrations.length);
  if (version === 0 && !create) throw new NoGalleryError(`There is no gallery in ${connection.file}.`);
  if (version === 0) await connection.run(`PRAGMA page_size = ${PAGE_BYTES}`);
  await connection.prepareToWrite();
  if (version === migrations.length) return;
  await connection.transaction('IMMEDIATE', () => applyMigrations(connection, migrations));
  await connection.emptyLog();
}
