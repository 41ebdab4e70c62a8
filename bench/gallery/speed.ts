/**
 * Search time, recall, erasure and memory as a gallery grows, in units of the baseline's extraction of one image.
 *   node dist/bench/gallery/speed.js [--sizes 1000,100000] [--probes 60] [--model gcan]
 * Under .ci/postgres, the largest gallery is also made and timed in PostgreSQL.
 */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import pg from 'pg';
import { glob } from 'tinyglobby';
import { openVault } from '../../db/open-vault.js';
import { addUnchecked } from '../../gallery/experiments.js';
import { Gallery } from '../../gallery/gallery.js';
import { identityOf } from '../../research/datasets/labels.js';
import type { DatasetRow } from '../../research/datasets/types.js';
import { pngOf } from '../../research/inspect/drawing.js';
import { countText, markdownTable } from '../../research/report/format.js';
import { DEFAULT_MODEL } from '../../src/engine/default-model.js';
import { openRecogniser } from '../../src/engine/open.js';
import type { Capture } from '../../src/engine/types.js';
import { decodeImage } from '../../src/image/decode.js';
import { mirrored } from '../../src/image/plane.js';
import { Random } from '../../research/random.js';
import { dorsalRows, sharedPath, timeBaseline } from '../baseline.js';
import { captured, optionsOf, scratchFolder } from '../harness.js';
import type { Row } from '../table.js';
import { addCrowd } from './crowd.js';
import type { Job } from './time-gallery.js';

const { model, ...options } = optionsOf({ sizes: '1000,100000', probes: 60, model: DEFAULT_MODEL });
const sizes = options.sizes.split(',').map(Number);
const recogniser = await openRecogniser({ model, workers: availableParallelism() });

const usable = (rows: readonly DatasetRow[]): Promise<(DatasetRow & { capture: Capture })[]> =>
  captured(recogniser, rows, (row) => row.path);
const probesOf = async (manifest: string): Promise<Job['probes']> =>
  (await usable(await dorsalRows(manifest))).map(({ capture, ...row }) => ({ ...row, template: capture.template }));
const lastOfEachHand = (rows: readonly DatasetRow[]): DatasetRow[] => [
  ...new Map(rows.map((row) => [identityOf(row), row])).values(),
];
const mirror = async (row: DatasetRow): Promise<Buffer> => pngOf(mirrored(await decodeImage(row.path)));

const references = await dorsalRows('test-references.csv');
const firsts = lastOfEachHand(references.toReversed());
// The burst's person has all their samples, as at a door, so that its time is that of a match.
const real = await usable([...firsts, ...references.filter((row) => /person_002_db1_[LR][2-9]/.test(row.path))]);
const burst = (await glob('*.{png,jpg}', { cwd: sharedPath('data', 'bursts', 'p002'), absolute: true })).sort();
const later = await probesOf('test-probes.csv');
const sets = { 'a later session': later, 'poor captures': await probesOf('test-probes-poor-capture.csv') };
const probes = new Random('probes').shuffled(later).slice(0, options.probes);

// The crowd is made from the first and the last image of each training hand, as it is and mirrored.
const training = await dorsalRows('train.csv');
const ends = [training, training.toReversed()].flatMap(lastOfEachHand);
const mirrors = await captured(recogniser, ends, mirror);
const originals = [...(await usable(ends)), ...mirrors].map(({ capture }) => capture);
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

const { imageMs: unitMs } = await timeBaseline('usual');
const server = process.env.VEINGRAPH_TEST_POSTGRES;
const galleries = sizes.map((size) => ({ store: 'SQLite', size, db: path.join(folder, `${size}.db`) }));
if (server) galleries.push({ store: 'PostgreSQL', size: Math.max(...sizes), db: server });
const columns: Row[] = [];
for (const { store, size, db } of galleries) {
  console.error(`Filling a gallery of ${countText(size)} hands in ${store}`);
  await fill(db, size);
  const indexBytes = db === server ? await postgresIndexBytes(db) : statSync(`${db}.hnsw`).size;
  const child = fork(new URL('time-gallery.js', import.meta.url), { serialization: 'advanced' });
  child.send({ place: { db, keyFile }, model, probes, sets, burst, unitMs } satisfies Job);
  const [figures] = await once(child, 'message');
  columns.push({ ...figures, 'index per hand': `${(indexBytes / size / 1000).toFixed(1)} KB` });
}
await recogniser.close();

const headings = galleries.map(({ store, size }) => `${store}, ${countText(size)}`);
const rows = Object.keys(columns[0]).map((name) => [name, ...columns.map((column) => column[name])]);
console.log(markdownTable([`medians; a unit is ${unitMs.toFixed(1)} ms of CPU time`, ...headings], rows));
