/**
 * Search time, recall, memory and disk as a gallery grows, in units of the baseline's extraction of one image.
 *   node dist/bench/gallery/speed.js [--sizes 1000,100000] [--probes 60] [--manifest test-probes.csv]
 *   node dist/bench/gallery/speed.js --sizes 1000000 --shared-samples
 * Under .ci/postgres, the largest gallery is also copied to PostgreSQL and timed there.
 */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import pg from 'pg';
import { glob } from 'tinyglobby';
import { openGallery } from '../../gallery/gallery.js';
import { copyGallery } from '../../gallery/maintenance/copy.js';
import { Random } from '../../src/util/random.js';
import { INDEX_REFERENCES } from '../../verify/limits.js';
import { timeBaseline } from '../baseline.js';
import { percent, printRecords, whole } from '../table.js';
import { addCrowd, addSharingCrowd } from './crowd.js';
import { captureAll, COMMON_OPTIONS, oneImageEach, openOnAllCores, originalsOfCrowd, rowsOf } from './hands.js';
import type { Recall } from './recall.js';
import type { Job, Timings } from './time-gallery.js';
import { timed, type Timed, type Times } from './timing.js';

const { values: options } = parseArgs({
  options: {
    ...COMMON_OPTIONS,
    sizes: { type: 'string', default: '1000,100000' },
    probes: { type: 'string', default: '60' },
    manifest: { type: 'string', default: 'test-probes.csv' },
    'shared-samples': { type: 'boolean', default: false },
  },
});
const sizes = options.sizes
  .split(',')
  .map(Number)
  .sort((a, b) => a - b);
const server = process.env.VEINGRAPH_TEST_POSTGRES;
if (server && options['shared-samples']) throw new Error('A gallery with shared samples cannot be copied.');

const recogniser = await openOnAllCores(options.model);
const references = await rowsOf(options.data, 'test-references.csv');
const real = await oneImageEach(recogniser, references);
// The burst's person has all their samples, as at a door, so that its time is that of a match.
const further = await Promise.all(
  references
    .filter(({ path: file }) => /person_002_db1_[LR][2-9]/.test(file))
    .map(async ({ subject, hand, path: file }) => ({ subject, hand, capture: await recogniser.capture(file) })),
);
const originals = await originalsOfCrowd(recogniser, options.data);
const chosen = new Random('probes')
  .shuffled(await rowsOf(options.data, options.manifest))
  .slice(0, Number(options.probes));
const usable = await captureAll(recogniser, chosen, (row) => row.path);
const probes = chosen.filter((_, i) => usable[i]);
const burst = (await glob('*.{png,jpg}', { cwd: path.join(options.data, '../bursts/p002'), absolute: true })).sort();

mkdirSync(options.scratch, { recursive: true, mode: 0o700 });
const folder = mkdtempSync(path.join(options.scratch, 'speed-'));
const keyFile = path.join(folder, 'key');

interface Filled {
  readonly store: string;
  readonly db: string;
  readonly size: number;
  readonly filling: string;
  readonly bytes: number;
  readonly indexBytes: number;
}

const seconds = ({ ms, cpuMs }: Timed<unknown>): string => `${whole(ms / 1000)} s (CPU ${whole(cpuMs / 1000)})`;

async function fillSqlite(size: number): Promise<Filled> {
  console.error(`Filling ${whole(size)} hands`);
  const db = path.join(folder, `${size}.db`);
  const gallery = await openGallery({ db, keyFile, create: true, recogniser });
  const addOthers = async (count: number): Promise<void> => {
    if (!options['shared-samples']) return addCrowd(gallery, originals, count);
    const ids = await gallery.addUnchecked(originals.map((capture, i) => ({ subject: `original-${i}`, capture })));
    await addSharingCrowd({ db, keyFile }, originals, ids, count - ids.length);
  };
  // The real hands come last, so that the index cannot be built around them.
  const stored = await timed(() =>
    addOthers(size - real.length).then(() => gallery.addUnchecked([...real, ...further])),
  );
  console.error('Indexing');
  const indexed = await timed(() => gallery.warmUp());
  await gallery.close();
  const indexBytes = statSync(`${db}.hnsw`).size;
  const filling = `${seconds(stored)}, and ${seconds(indexed)} to index`;
  return { store: 'SQLite', db, size, filling, bytes: statSync(db).size + indexBytes, indexBytes };
}

async function copyToPostgres({ db, size }: Filled, to: string): Promise<Filled> {
  console.error('Copying to PostgreSQL');
  const { ms } = await timed(() => copyGallery({ db, keyFile, to }));
  const client = new pg.Client({ connectionString: to });
  await client.connect();
  // What the server would otherwise do in the background, during the timing.
  for (const chore of ['VACUUM ANALYZE', 'CHECKPOINT']) await client.query(chore);
  const { rows } = await client.query<{ bytes: number; indexBytes: number }>(
    `SELECT pg_database_size(current_database())::float AS bytes, pg_relation_size('vectors_hnsw')::float AS "indexBytes"`,
  );
  await client.end();
  return { store: 'PostgreSQL', db: to, size, filling: `${whole(ms / 1000)} s to copy`, ...rows[0] };
}

async function time({ db }: Filled): Promise<Timings> {
  const child = fork(new URL('time-gallery.js', import.meta.url));
  let timings: Timings | undefined;
  child.on('message', (message: Timings) => (timings = message));
  child.send({ place: { db, keyFile }, model: options.model, probes, burst } satisfies Job);
  await once(child, 'close');
  if (!timings) throw new Error('The timing process failed.');
  return timings;
}

function report(runs: readonly (Filled & Timings)[], unitMs: number): void {
  const table = (columns: (run: Filled & Timings) => Record<string, string | number>): void =>
    printRecords(runs.map((run) => ({ store: run.store, hands: whole(run.size), ...columns(run) })));
  const units = ({ median, cpuMedian }: Times): string =>
    `${(median / unitMs).toFixed(2)} (${whole(median)} ms; CPU ${(cpuMedian / unitMs).toFixed(2)})`;
  const found = ({ ofExact, ms }: Recall): string => `${percent(ofExact)} in ${ms.toFixed(1)} ms`;
  console.log(`The unit, the baseline's extraction of one image, is ${unitMs.toFixed(1)} ms. Times are medians.\n`);
  table((run) => ({
    identify: units(run.search),
    '95th percentile': `${whole(run.search.percentile95)} ms`,
    [`a burst of ${burst.length}`]: `${units(run.burst)}, ${run.burstMatch === null ? 'no match' : 'a match'}`,
    'a non-mated search': units(run.nonMated),
  }));
  table((run) => ({
    [`of the exact ${INDEX_REFERENCES}, quick search`]: found(run.recall.quick),
    'thorough search': found(run.recall.thorough),
    'right hand listed: quick, thorough, exact': `${run.recall.quick.mated}, ${run.recall.thorough.mated}, ${run.recall.matedInExact} of ${chosen.length}`,
    identified: `${run.identified} of ${chosen.length}`,
    'named wrongly': run.namedWrongly,
  }));
  table((run) => ({
    open: `${whole(run.openMs)} ms`,
    'enrol one': `${whole(run.enrolment.median)} ms`,
    'erase one': `${whole(run.erasure.median)} ms (longest ${whole(run.erasure.longest)}; CPU ${whole(run.erasure.cpuMedian)})`,
    'peak memory': `${whole(run.peakBytes / 1e6)} MB`,
    'disk per hand (index)': `${(run.bytes / run.size / 1000).toFixed(1)} KB (${(run.indexBytes / run.size / 1000).toFixed(1)})`,
    filling: run.filling,
  }));
}

try {
  const galleries: Filled[] = [];
  for (const size of sizes) galleries.push(await fillSqlite(size));
  if (server) galleries.push(await copyToPostgres(galleries[galleries.length - 1], server));
  const { imageMs } = await timeBaseline();
  const runs = [];
  for (const filled of galleries) runs.push({ ...filled, ...(await time(filled)) });
  report(runs, imageMs);
} finally {
  rmSync(folder, { recursive: true });
  await recogniser.close();
}
