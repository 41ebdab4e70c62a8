import { copyFileSync, mkdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Hnsw } from '../../../db/sqlite/hnsw.js';
import { fill, nearestTo, open, range, sqlitePlaces } from '../../support/gallery.js';
import { image } from '../../support/stand-in.js';

const newPlace = sqlitePlaces();

async function indexed(hands) {
  const place = newPlace();
  const gallery = await open(place);
  await fill(gallery, hands);
  await gallery.warmUp();
  await gallery.close();
  return { place, file: `${place.db}.hnsw` };
}

function spyOnGraph(method) {
  const spy = vi.spyOn(Hnsw.prototype, method);
  onTestFinished(() => spy.mockRestore());
  return spy;
}

test.each([
  ['missing', (file) => rmSync(file)],
  ['empty', (file) => truncateSync(file, 0)],
  ['cut short', (file) => truncateSync(file, statSync(file).size - 4)],
  ['overwritten in part', (file) => writeFileSync(file, readFileSync(file).fill(0xff, 100, 3000))],
  ["another gallery's", async (file) => copyFileSync((await indexed(range(150, 500))).file, file)],
])('rebuilds an index file that is %s, once', async (_, damage) => {
  const { place, file } = await indexed(range(150));
  await damage(file);
  const added = spyOnGraph('add');
  for (const hand of [0, 149]) {
    const gallery = await open(place);
    expect(await nearestTo(gallery, hand)).toBe(`subject-${hand}`);
    await gallery.close();
  }
  expect(added).toHaveBeenCalledTimes(150);
});

test('does not trust an old index file that is put back', async () => {
  const { place, file } = await indexed(range(50));
  const old = readFileSync(file);
  const before = await open(place);
  await before.remove('subject-1');
  await before.enroll('subject-50', image(50));
  await before.close();
  writeFileSync(file, old);
  const gallery = await open(place);
  expect([await nearestTo(gallery, 1), await nearestTo(gallery, 50)]).toEqual([
    expect.not.stringMatching(/^subject-1$/),
    'subject-50',
  ]);
  expect((await gallery.check()).ok).toBe(true);
});

test('neither rebuilds nor rewrites the index to open a gallery or enrol one person', async () => {
  const { place } = await indexed(range(300));
  const [added, written] = [spyOnGraph('add'), spyOnGraph('write')];
  for (const hand of [300, 301, 302]) {
    const gallery = await open(place);
    await gallery.enroll(`subject-${hand}`, image(hand));
    expect(await nearestTo(gallery, hand)).toBe(`subject-${hand}`);
    await gallery.close();
  }
  expect(added).toHaveBeenCalledTimes(1 + 2 + 3);
  expect(written).not.toHaveBeenCalled();

  const gallery = await open(place);
  await gallery.warmUp();
  await gallery.enrollMany(range(101, 400).map((hand) => ({ subject: `subject-${hand}`, image: image(hand) })));
  await gallery.close();
  expect(written).toHaveBeenCalledOnce();
});

test('searches on when the index file cannot be written whole', async () => {
  const place = newPlace();
  const gallery = await open(place);
  await fill(gallery, range(50));
  const { write } = Hnsw.prototype;
  const written = spyOnGraph('write').mockImplementation(async function (file) {
    await write.call(this, file);
    truncateSync(file, statSync(file).size - 100);
  });
  expect([await nearestTo(gallery, 1), await nearestTo(gallery, 2)]).toEqual(['subject-1', 'subject-2']);
  expect(written).toHaveBeenCalledOnce();
  expect(() => statSync(`${place.db}.hnsw`)).toThrow(/ENOENT/);
});

test('searches on when the index file cannot be made at all', async () => {
  const place = newPlace();
  const gallery = await open(place);
  await fill(gallery, range(5));
  mkdirSync(`${place.db}.hnsw`);
  expect(await nearestTo(gallery, 1)).toBe('subject-1');
});

test('erases in the file itself, without loading it, and finds everyone who is left', async () => {
  const { place } = await indexed(range(600));
  const [added, written, read] = [spyOnGraph('add'), spyOnGraph('write'), vi.spyOn(Hnsw, 'read')];
  onTestFinished(() => read.mockRestore());
  const gallery = await open(place);
  for (const hand of range(120)) await gallery.remove(`subject-${5 * hand}`);
  expect(read).not.toHaveBeenCalled();
  for (const hand of range(600).filter((hand) => hand % 5 > 0)) {
    expect(await nearestTo(gallery, hand)).toBe(`subject-${hand}`);
  }
  expect((await gallery.check()).problems).toEqual([]);
  await gallery.close();
  expect([added.mock.calls, written.mock.calls]).toEqual([[], []]);
});

test('builds a smaller index once most are removed, and finds everyone who is left', async () => {
  const { place, file } = await indexed(range(120));
  const full = statSync(file).size;
  const [gallery, other] = [await open(place), await open(place)];
  for (const each of [gallery, other]) await each.warmUp();
  for (const hand of range(90)) await gallery.remove(`subject-${hand}`);
  for (const hand of range(30, 90)) {
    expect([await nearestTo(gallery, hand), await nearestTo(other, hand)]).toEqual(Array(2).fill(`subject-${hand}`));
  }
  await gallery.close();
  expect(statSync(file).size).toBeLessThan(full / 3);
});

test('searches a small gallery without an index', async () => {
  const place = newPlace();
  const gallery = await open(place);
  await fill(gallery, range(50));
  expect((await gallery.identify(image(1, 1))).match).toBe('subject-1');
  await gallery.close();
  expect(() => statSync(`${place.db}.hnsw`)).toThrow(/ENOENT/);
});
