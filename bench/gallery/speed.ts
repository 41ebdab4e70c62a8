/**
 * Search time, recall, erasure and memory as a gallery grows, in units of the baseline's extraction of one image.
 *   node dist/bench/gallery/speed.js [--sizes 1000,100000] [--probes 60] [--model gcan]
 * Under .ci/postgres, the largest gallery is also made and timed in PostgreSQL.
 */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import path from 'node:path';
import pg from 'pg';
import { glob } from 'tinyglobby';
import { openVault } from '../../db/open-vault.js';
import { addUnchecked } from '../../gallery/experiments.js';
import { Gallery } from '../../gallery/gallery.js';
import { readDataset } from '../../research/datasets/dataset.js';
import { identityOf } from '../../research/datasets/labels.js';
import type { DatasetRow } from '../../research/datasets/types.js';
import { DEFAULT_MODEL } from '../../src/engine/default-model.js';
import type { Capture } from '../../src/engine/types.js';
import { decodeImage, toImage } from '../../src/image/decode.js';
import { Random } from '../../src/util/random.js';
import { sharedPath, timeBaseline } from '../baseline.js';
import { captured, openOnAllCores, optionsOf, scratchFolder, timed } from '../harness.js';
import { printTable, whole } from '../table.js';
import { addCrowd } from './crowd.js';
import type { Figures, Job } from './time-gallery.js';

const { model, ...options } = optionsOf({ sizes: '1000,100000', probes: 60, model: DEFAULT_MODEL });
const sizes = options.sizes.split(',').map(Number);
const recogniser = await openOnAllCores(model);

const rowsOf = async (manifest: string): Promise<readonly DatasetRow[]> =>
  (await readDataset(sharedPath('data', 'dorsal', manifest))).rows;
const usable = (rows: readonly DatasetRow[]): Promise<(DatasetRow & { capture: Capture })[]> =>
  captured(recogniser, rows, (row) => row.path);
const probesOf = async (manifest: string): Promise<Job['probes']> =>
  (await usable(await rowsOf(manifest))).map(({ capture, ...row }) => ({ ...row, template: capture.template }));
const lastOfEachHand = (rows: readonly DatasetRow[]): DatasetRow[] => [
  ...new Map(rows.map((row) => [identityOf(row), row])).values(),
];
const mirror = async (row: DatasetRow): Promise<Buffer> =>
  toImage(await decodeImage(row.path))
    .flop()
    .png()
    .toBuffer();

const references = await rowsOf('test-references.csv');
const firsts = lastOfEachHand(references.toReversed());
// The burst's person has all their samples, as at a door, so that its time is that of a match.
const real = await usable([...firsts, ...references.filter((row) => /person_002_db1_[LR][2-9]/.test(row.path))]);
const burst = (await glob('*.{png,jpg}', { cwd: sharedPath('data', 'bursts', 'p002'), absolute: true })).sort();
const later = await probesOf('test-probes.csv');
const sets = { 'a later session': later, 'poor captures': await probesOf('test-probes-poor-capture.csv') };
const probes = new Random('probes').shuffled(later).slice(0, options.probes);

// The crowd is made from the first and the last image of each training hand, as it is and mirrored.
const training = await rowsOf('train.csv');
const ends = [training, training.toReversed()].flatMap(lastOfEachHand);
const originals = [...(await usable(ends)), ...(await captured(recogniser, ends, mirror))].map(
  ({ capture }) => capture,
);
const least = originals.length + firsts.length;
if (!sizes.every((size) => size >= least)) throw new Error(`A size is at least ${least} hands.`);

const folder = scratchFolder();
const keyFile = path.join(folder, 'key');

async function fill(db: string, size: number): Promise<void> {
  const vault = await openVault({ db, keyFile, create: true });
  const gallery = new Gallery(vault, { recogniser });
  const items = originals.map((capture, i) => ({ subject: `original-${i}`, capture }));
  await addCrowd(vault, originals, await addUnchecked(gallery, items), size - least);
  // The real hands come last, so that the index cannot be built around them.
  await addUnchecked(gallery, real);
  await gallery.warmUp();
  await gallery.close();
}

async function postgresIndexBytes(db: string): Promise<number> {
  const client = new pg.Client({ connectionString: db });
  await client.connect();
  // What the server would otherwise do in the background, during the timing.
  for (const chore of ['VACUUM ANALYZE', 'CHECKPOINT']) await client.query(chore);
  const { rows } = await client.query<{ bytes: number }>("SELECT pg_relation_size('vectors_hnsw')::float AS bytes");
  await client.end();
  return rows[0].bytes;
}

const { imageMs: unitMs } = await timeBaseline();
const server = process.env.VEINGRAPH_TEST_POSTGRES;
const galleries = sizes.map((size) => ({ store: 'SQLite', size, db: path.join(folder, `${size}.db`) }));
if (server) galleries.push({ store: 'PostgreSQL', size: Math.max(...sizes), db: server });
const columns: Figures[] = [];
for (const { store, size, db } of galleries) {
  console.error(`Filling a gallery of ${whole(size)} hands in ${store}`);
  const { ms } = await timed(() => fill(db, size));
  const indexBytes = db === server ? await postgresIndexBytes(db) : statSync(`${db}.hnsw`).size;
  const child = fork(new URL('time-gallery.js', import.meta.url), { serialization: 'advanced' });
  child.send({ place: { db, keyFile }, model, probes, sets, burst, unitMs } satisfies Job);
  const [figures] = await once(child, 'message');
  const building = {
    'index per hand': `${(indexBytes / size / 1000).toFixed(1)} KB`,
    'filling and indexing': `${whole(ms / 1000)} s`,
  };
  columns.push({ ...figures, ...building });
}
await recogniser.close();

printTable(
  [
    `medians; a unit is ${unitMs.toFixed(1)} ms of CPU time`,
    ...galleries.map(({ store, size }) => `${store}, ${whole(size)}`),
  ],
  Object.keys(columns[0]).map((name) => [name, ...columns.map((column) => column[name])]),
);
