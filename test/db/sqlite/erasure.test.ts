import { appendFileSync, chmodSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { openVault } from '../../../db/open-vault.js';
import { rekeyGallery } from '../../../gallery/maintenance/rekey.js';
import { Random } from '../../../research/random.js';
import { filesOf, fill, open, range, sql, sqlitePlaces, whose } from '../../support/gallery.js';
import { image, standIn } from '../../support/stand-in.js';

const newPlace = sqlitePlaces();

/** Every stored byte of the subjects, in pieces short enough that few straddle two pages. */
async function piecesOf(place, ids) {
  const rows = await sql(
    place,
    `SELECT n.encrypted AS name, n.details, s.encrypted AS sample, t.encrypted AS template, r.sketch,
       f.encrypted AS fused, v.vector, c.encrypted AS card
     FROM subjects n JOIN samples s ON s.pseudonym = n.id JOIN templates t ON t.sample_id = s.id
     LEFT JOIN hand_references r ON r.sample_id = s.id LEFT JOIN fused_templates f ON f.reference_id = r.id
     LEFT JOIN vectors v ON v.reference_id = r.id LEFT JOIN cards c ON c.pseudonym = n.id WHERE n.id IN (${ids})`,
  );
  return rows
    .flatMap(Object.values)
    .filter(Boolean)
    .flatMap((bytes) => range(bytes.length >> 4).map((i) => bytes.subarray(16 * i, 16 * i + 16)));
}

function filesHolding(place, pieces) {
  const wanted = new Set(pieces.map((piece) => piece.toString('latin1')));
  const holds = (bytes) => {
    const text = bytes.toString('latin1');
    for (let at = 0; at < text.length; at++) if (text[at] !== '\0' && wanted.has(text.slice(at, at + 16))) return true;
    return false;
  };
  return Object.entries(filesOf(place)).flatMap(([name, bytes]) => (holds(bytes) ? name : []));
}

test('leaves no byte of a removed subject in any file, while other connections are open', async () => {
  const place = newPlace();
  const recogniser = standIn({ bulk: 3000 });
  const [gallery, other] = [await open(place, { recogniser }), await open(place, { recogniser })];
  await fill(gallery, range(20, 1));
  await other.warmUp();
  // Its first reference is replaced, and stays in the index file for now.
  const pieces = await piecesOf(place, [7]);
  await gallery.enroll('subject-7', image(7, 1), { details: { team: 'the one that is erased' }, cards: ['04A011C7'] });
  pieces.push(...(await piecesOf(place, [7])));
  expect(filesHolding(place, pieces)).toEqual(expect.arrayContaining(['gallery.db-wal', 'gallery.db.hnsw']));
  await gallery.remove('subject-7');
  expect(filesHolding(place, pieces)).toEqual([]);

  // The other connection still has the vector in memory, and now has reason to save its index.
  await fill(gallery, range(120, 100));
  await other.warmUp();
  await other.close();
  expect(filesHolding(place, pieces)).toEqual([]);
});

/** Every slot of every list of links in the index file, used or not, and the nodes that are erased. */
function linksIn({ db }) {
  const file = readFileSync(`${db}.hnsw`);
  const [nodes, recordBytes, vectorAt, upperSlots] = [16, 24, 40, 56].map((at) => Number(file.readBigUInt64LE(at)));
  const list = (node, at, slots) => {
    const all = range(slots, 1).map((slot) => file.readUInt32LE(at + 4 * slot));
    return { node, links: all.filter((link, slot) => link > 0 || slot < file.readUInt16LE(at)) };
  };
  const lists = range(nodes).map((node) => list(node, 96 + node * recordBytes, vectorAt / 4 - 1));
  const lowest = [...lists];
  for (let [node, at] = [0, 96 + nodes * recordBytes]; node < nodes; node++) {
    const end = at + 4 + file.readUInt32LE(at);
    for (at += 4; at < end; at += 4 * (1 + upperSlots)) lists.push(list(node, at, upperSlots));
  }
  return { lists, lowest, erased: range(nodes).filter((node) => file[96 + node * recordBytes + 2] & 1) };
}

test('leaves no link to or from an erased node that tells what it was near, nor does a later save', async () => {
  const place = newPlace();
  const [gallery, running] = [await open(place), await open(place)];
  await fill(gallery, range(300));
  await running.warmUp();
  // The oldest nodes too, to which the other erased ones are linked.
  const leavers = [...range(20).map((n) => 50 + 12 * n), 0, 1, 5];
  for (const hand of leavers) await gallery.remove(`subject-${hand}`);
  const expectNoTrace = () => {
    const { lists, lowest, erased } = linksIn(place);
    expect(erased).toEqual(leavers.toSorted((a, b) => a - b));
    expect(lists.filter(({ links }) => links.some((link) => erased.includes(link)))).toEqual([]);
    expect(new Set(erased.map((node) => lowest[node].links.join())).size).toBe(1);
    return lowest.length;
  };
  expect(expectNoTrace()).toBe(300);

  await fill(gallery, range(120, 1000));
  await running.warmUp();
  await running.close();
  expect(expectNoTrace()).toBe(420);
  const { store } = await openVault(place);
  onTestFinished(() => store.close());
  for (const { referenceId, vector } of await store.vectors(store, 0, 420)) {
    expect(await store.nearest(vector, 1)).toEqual([referenceId]);
  }
});

test('leaves nothing that was fused from an erased sample', async () => {
  const place = newPlace();
  const gallery = await open(place);
  await fill(gallery, range(20, 1));
  const { sampleId } = await gallery.enroll('subject-7', image(7, 1));
  await gallery.warmUp();
  const before = await piecesOf(place, [7]);
  await gallery.removeSample('subject-7', sampleId);
  const kept = new Set((await piecesOf(place, [7])).map((piece) => piece.toString('hex')));
  const gone = before.filter((piece) => !kept.has(piece.toString('hex')));
  expect([gone.length > 20, filesHolding(place, gone)]).toEqual([true, []]);
});

test('deletes an index file that it did not write, in which it could miss the vector', async () => {
  const place = newPlace();
  const gallery = await open(place);
  await fill(gallery, range(20, 1));
  await gallery.warmUp();
  await gallery.close();
  const pieces = await piecesOf(place, [7]);
  appendFileSync(`${place.db}.hnsw`, Buffer.concat(pieces));
  await (await open(place)).remove('subject-7');
  expect(filesHolding(place, pieces)).toEqual([]);
});

test('leaves none either where removals made SQLite move rows between pages', async () => {
  const place = newPlace();
  const gallery = await open(place);
  await fill(gallery, range(600, 1));
  const doomed = new Random('erasure').shuffled(range(600, 1)).slice(0, 500);
  const pieces = await piecesOf(place, doomed);
  const database = new Database(place.db);
  database.pragma('secure_delete = ON');
  database.transaction(() =>
    doomed.slice(1).forEach((id) => database.prepare('DELETE FROM subjects WHERE id = ?').run(id)),
  )();
  database.close();
  await gallery.remove(`subject-${doomed[0]}`);
  expect(filesHolding(place, pieces)).toEqual([]);
});

test('finishes an erasure that was cut off, at the next opening', async () => {
  const place = newPlace();
  const gallery = await open(place);
  await fill(gallery, range(20, 1));
  await gallery.warmUp();
  const pieces = await piecesOf(place, [7]);
  writeFileSync(`${place.db}.hnsw.tmp`, Buffer.concat(pieces));
  await sql(place, 'DELETE FROM subjects WHERE id = 7');
  expect(filesHolding(place, pieces)).toContain('gallery.db.hnsw');
  await open(place);
  expect(filesHolding(place, pieces)).toEqual([]);
});

test('acknowledges a removal only once a reader of the old data has finished', async () => {
  const place = newPlace();
  const gallery = await open(place);
  await fill(gallery, range(20, 1));
  const pieces = await piecesOf(place, [7]);
  const reader = new Database(place.db);
  onTestFinished(() => reader.close());
  reader.exec('BEGIN; SELECT count(*) FROM samples');
  let acknowledged = false;
  const removal = gallery.remove('subject-7').then(() => (acknowledged = true));
  await expect.poll(() => whose(gallery, 7), { timeout: 20_000 }).toBe(null);
  expect(acknowledged).toBe(false);
  reader.exec('COMMIT');
  await removal;
  expect(filesHolding(place, pieces)).toEqual([]);
});

test('leaves nothing under the old key after a rekey', async () => {
  const place = newPlace();
  const gallery = await open(place);
  await fill(gallery, range(20, 1));
  await gallery.warmUp();
  const pieces = await piecesOf(place, range(20, 1));
  await rekeyGallery(place);
  expect(filesHolding(place, pieces)).toEqual([]);
});

test("keeps every file its owner's alone, whatever the umask", async () => {
  const umask = process.umask(0);
  onTestFinished(() => void process.umask(umask));
  const place = newPlace();
  const modes = () =>
    Object.keys(filesOf(place)).map((name) => [name, statSync(path.join(path.dirname(place.db), name)).mode & 0o777]);
  const gallery = await open(place);
  await gallery.enroll('subject-1', image(1));
  await gallery.warmUp();
  const expected = ['', '-shm', '-wal', '.hnsw', '.key'].map((suffix) => [`gallery.db${suffix}`, 0o600]);
  expect(modes()).toEqual(expected);

  await gallery.close();
  chmodSync(place.db, 0o644);
  await whose(await open(place), 1);
  expect(modes()).toEqual(expected);
});

test('leaves no byte of a removed subject who never had a hand', async () => {
  const place = newPlace();
  const gallery = await open(place);
  await gallery.create('a visitor who never came', {
    details: { team: 'the one that is erased' },
    cards: ['04A011C7'],
  });
  const rows = await sql(place, 'SELECT n.encrypted AS name, details, c.encrypted AS card FROM subjects n, cards c');
  const pieces = rows.flatMap(Object.values).map((bytes) => bytes.subarray(0, 16));
  expect(filesHolding(place, pieces)).not.toEqual([]);
  await gallery.remove('a visitor who never came');
  expect(filesHolding(place, pieces)).toEqual([]);
});
