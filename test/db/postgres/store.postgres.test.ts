import { existsSync } from 'node:fs';
import { inspect } from 'node:util';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { StoreUnavailableError } from '../../../db/errors.js';
import { openVault } from '../../../db/open-vault.js';
import { Pool } from '../../../db/postgres/connection.js';
import { migrate, MIGRATIONS } from '../../../db/postgres/schema.js';
import { HNSW } from '../../../db/store.js';
import { nearestReferences } from '../../../db/tables/references.js';
import { addUnchecked } from '../../../gallery/experiments.js';
import { INDEX_REFERENCES } from '../../../verify/limits.js';
import { fill, open, range, whose } from '../../support/gallery.js';
import { PASSWORD, postgresPlaces, postgresQuery } from '../../support/postgres.js';
import { image, standIn } from '../../support/stand-in.js';

const newPlace = postgresPlaces();

const tablesIn = (db) => postgresQuery(db, "SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1");

test('needs to be told where the key is', async () => {
  await expect(open({ db: (await newPlace()).db })).rejects.toThrow(/--key-file/);
});

test("refuses another program's database untouched", async () => {
  const place = await newPlace();
  await postgresQuery(place.db, 'CREATE TABLE invoices (id int)');
  await expect(open(place)).rejects.toThrow(/another program's tables/);
  expect(await tablesIn(place.db)).toEqual([{ tablename: 'invoices' }]);
  expect(existsSync(place.keyFile)).toBe(false);
});

test('migrates once and wholly or not at all, and then an older program refuses the gallery', async () => {
  const place = await newPlace();
  await fill(await open(place), [1]);
  const next = [...MIGRATIONS, 'ALTER TABLE subjects ADD COLUMN note text'];
  const pool = new Pool(place.db);
  await expect(migrate(pool, false, [...next, 'SELECT nonsense'])).rejects.toThrow(/nonsense/);
  await Promise.all([migrate(pool, false, next), migrate(pool, false, next)]).finally(() => pool.close());
  await expect(open(place)).rejects.toThrow(`schema version ${next.length}`);
});

test('shows the password in no label and no error', async () => {
  const place = await newPlace();
  expect((await open(place)).label).not.toContain(PASSWORD);
  const mistakes = [
    [place.db.replace(PASSWORD, `${PASSWORD}x`), /authentication failed/],
    [place.db.replace(`:${PASSWORD}`, ''), /needs a password/],
    [`${place.db}_mistyped`, /does not exist/],
    [place.db.replace(PASSWORD, `12/${PASSWORD}`), /percent-encoded/],
    [place.db.replace(PASSWORD, `${PASSWORD}#`), /percent-encoded/],
    [place.db.replace(/@.*/, ''), /percent-encoded/],
    [place.db.replace('//', '/'), /percent-encoded/],
    [place.db.replace(/@([^/]*)/, '@$1,$1'), /several hosts/],
    [`${place.db}?host=127.0.0.1,127.0.0.1`, /several hosts/],
    [`${place.db}?sslmode=prefer`, /sslmode=disable/],
    ['host=127.0.0.1 dbname=gallery', /postgres:\/\/user@host/],
  ];
  for (const [db, message] of mistakes) {
    const error = await open({ ...place, db }).catch((error) => error);
    expect(error.message).toMatch(message);
    expect(inspect(error, { depth: null, showHidden: true })).not.toContain(PASSWORD);
  }
});

test('fills the list through the index although more dead rows than ef_search lie nearer', async () => {
  const place = await newPlace();
  const db = `${place.db}?options=-cenable_seqscan%3Doff`;
  const gallery = await open({ ...place, db });
  await fill(gallery, range(INDEX_REFERENCES + 40, 100));
  const { template } = await standIn().capture(image(1));
  const nearest = async (address) => {
    const vault = await openVault({ ...place, db: address });
    return nearestReferences(vault, template, INDEX_REFERENCES).finally(() => vault.store.close());
  };
  const exact = await nearest(`${place.db}?options=-cenable_indexscan%3Doff`);
  await postgresQuery(db, 'ALTER TABLE vectors SET (autovacuum_enabled = false)');
  const captures = await Promise.all(range(HNSW.efSearch + 100).map((shot) => standIn().capture(image(1, shot))));
  await addUnchecked(
    gallery,
    captures.map((capture, shot) => ({ subject: `gone-${shot}`, capture })),
  );
  await postgresQuery(db, `DELETE FROM subjects WHERE id > ${INDEX_REFERENCES + 40}`);
  const found = await nearest(db);
  expect(found).toHaveLength(INDEX_REFERENCES);
  expect(found.filter((id) => exact.includes(id)).length).toBeGreaterThan(0.9 * INDEX_REFERENCES);
  const scans = "SELECT idx_scan::int FROM pg_stat_user_indexes WHERE indexrelname = 'vectors_hnsw'";
  await expect.poll(() => postgresQuery(db, scans), { timeout: 20_000 }).toEqual([{ idx_scan: 1 }]);
});

test('keeps the index out of vacuums exactly where pgvector could corrupt it in one', async () => {
  for (const [version, options] of [
    ['0.8.3', ['vacuum_index_cleanup=false']],
    ['0.8.4', null],
    ['0.10.0', null],
  ]) {
    const place = await newPlace();
    const gallery = await open(place);
    await postgresQuery(place.db, `UPDATE pg_extension SET extversion = '${version}' WHERE extname = 'vector'`);
    await fill(gallery, [1]);
    expect(await postgresQuery(place.db, "SELECT reloptions FROM pg_class WHERE relname = 'vectors'")).toEqual([
      { reloptions: options },
    ]);
  }
});

test('leaves no backend waiting for a lock when a search gives up', async () => {
  const place = await newPlace();
  const gallery = await open(place);
  await fill(gallery, [1]);
  const blocker = new pg.Client({ connectionString: place.db });
  await blocker.connect();
  onTestFinished(() => blocker.end());
  await blocker.query('BEGIN; LOCK hand_references');
  await expect(whose(gallery, 1)).rejects.toThrow(/lock timeout/);
  expect(
    (
      await blocker.query(
        'SELECT FROM pg_locks WHERE NOT granted AND relation IS NOT NULL AND database = (SELECT oid FROM pg_database WHERE datname = current_database())',
      )
    ).rows,
  ).toEqual([]);
});

test.each([
  ['audit', 'SHARE'],
  ['attempts', 'SHARE'],
  ['hand_references', 'ACCESS EXCLUSIVE'],
  ['api_keys', 'ACCESS EXCLUSIVE'],
])('is not healthy while %s is locked in %s mode', async (table, mode) => {
  const place = await newPlace();
  const gallery = await open(place);
  const blocker = new pg.Client({ connectionString: place.db });
  await blocker.connect();
  onTestFinished(() => blocker.end());
  await blocker.query(`BEGIN; LOCK ${table} IN ${mode} MODE`);
  const health = gallery.health();
  const waiting = `SELECT FROM pg_locks WHERE NOT granted AND relation = '${table}'::regclass`;
  await expect.poll(async () => (await blocker.query(waiting)).rowCount, { timeout: 20_000 }).toBe(1);
  await blocker.query('COMMIT');
  await health;
});

test('is read, and is not healthy, where the database is read-only', async () => {
  const place = await newPlace();
  await fill(await open(place), [1]);
  const gallery = await open({ ...place, db: `${place.db}?options=-cdefault_transaction_read_only%3Don` });
  await expect(gallery.health()).rejects.toThrow(StoreUnavailableError);
  expect(await gallery.check()).toMatchObject({ ok: true, subjects: 1 });
  expect((await gallery.audit({ after: 0 })).entries).toHaveLength(1);
});

test('finds pgvector in a schema of its own', async () => {
  const place = await newPlace();
  await postgresQuery(place.db, 'CREATE SCHEMA "Add-ons"; CREATE EXTENSION vector SCHEMA "Add-ons"');
  const gallery = await open(place);
  await fill(gallery, range(INDEX_REFERENCES + 1));
  expect(await whose(gallery, 1)).toBe('subject-1');
  expect(await tablesIn(place.db)).toContainEqual({ tablename: 'vectors' });
});

test('fails as unavailable, or not at all, when its connections are cut, and comes back by itself', async () => {
  const place = await newPlace();
  const gallery = await open(place);
  await fill(gallery, range(30));
  const cut = () =>
    postgresQuery(
      place.db,
      'SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()',
    );
  const searches = Promise.allSettled(range(30).map((hand) => whose(gallery, hand)));
  await cut();
  for (const [hand, { value, reason }] of (await searches).entries()) {
    if (reason) expect(reason).toBeInstanceOf(StoreUnavailableError);
    else expect(value).toBe(`subject-${hand}`);
  }
  await expect.poll(() => whose(gallery, 1), { timeout: 20_000 }).toBe('subject-1');
});
