import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Pool } from '../../../db/postgres/connection.js';
import { migrate, MIGRATIONS } from '../../../db/postgres/schema.js';
import { withConnection } from '../../../db/sqlite/connection.js';
import { insertRows } from '../../../db/store.js';
import { beside, open } from '../../support/gallery.js';
import { writeSchema1 } from '../../support/gallery-schema-1.js';
import { SCHEMA_2_TABLES } from '../../support/gallery-schema-2.js';
import { postgresPlaces, postgresQuery } from '../../support/postgres.js';
import { migration } from '../contract/migration.js';

const SCHEMAS = {
  1: { tables: ['gallery', 'subjects', 'samples', 'templates', 'audit', 'api_keys'], id: 'sample_id', of: 'samples' },
  2: { tables: SCHEMA_2_TABLES, id: 'reference_id', of: 'hand_references' },
};

/** What `copy` made in the release that wrote the file. */
async function install(file, address) {
  chmodSync(file, 0o600);
  const pool = new Pool(address);
  await withConnection(file, {}, async (from) => {
    const [{ user_version }] = await from.query('PRAGMA user_version');
    const { tables, id, of } = SCHEMAS[user_version];
    await migrate(pool, true, MIGRATIONS.slice(0, user_version));
    await pool.use(async (to) => {
      for (const table of tables) {
        const rows = await from.query(`SELECT * FROM ${table}`);
        for (const row of rows) delete row.padding;
        await insertRows(to, table, rows);
      }
      const [{ dimensions }] = await from.query('SELECT dimensions FROM gallery');
      await to.run(`DROP TABLE vectors; CREATE TABLE vectors (
          ${id} bigint PRIMARY KEY REFERENCES ${of} ON DELETE CASCADE, embedding vector(${dimensions}) NOT NULL);
        CREATE INDEX vectors_hnsw ON vectors USING hnsw (embedding vector_ip_ops);
        SELECT setval(pg_get_serial_sequence('audit', 'id'), max(id)) FROM audit`);
      for (const { vector, ...key } of await from.query(`SELECT ${id}, vector FROM vectors`)) {
        await insertRows(to, 'vectors', [
          { ...key, embedding: `[${new Float32Array(new Uint8Array(vector).buffer)}]` },
        ]);
      }
    });
  });
  await pool.close();
}

async function asFirstRelease(address) {
  const pool = new Pool(address);
  await migrate(pool, false, MIGRATIONS.slice(0, 1)).catch((error) => pool.close().then(() => Promise.reject(error)));
  return () => pool.close();
}

const newPlace = postgresPlaces();

migration(newPlace, install, asFirstRelease);

test('migrates nothing for a reader, and makes an idle server of the first release unhealthy', async () => {
  const [place, key] = [await newPlace(), '1'.repeat(64)];
  const { db } = place;
  await writeSchema1(beside(place, 'first.db'), key);
  await install(beside(place, 'first.db'), db);
  await expect(open({ db, key }, { create: false, readOnly: true })).rejects.toThrow(/earlier veingraph/);
  await (
    await asFirstRelease(db)
  )();
  await open({ db, key });
  // That release's health check compares this with its own model.
  expect(await postgresQuery(db, 'SELECT model_id FROM gallery')).toEqual([{ model_id: null }]);
});
