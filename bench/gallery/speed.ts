/**
 * Search time, recall, erasure and memory as a gallery grows, in units of the baseline's extraction of one image.
 *   node dist/bench/gallery/speed.js [--sizes 1000,100000] [--probes 60] [--model gcan]
 * Under .ci/postgres, the largest gallery is also made and timed in PostgreSQL.
 */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import pg from 'pg';
import { glob } from 'tinyglobby';
import { openVault } from '../../db/open-vault.js';
import { addUnchecked } from '../../gallery/experiments.js';
import { Gallery } from '../../gallery/gallery.js';
import { DEFAULT_MODEL } from '../../src/engine/default-model.js';
import { Random } from '../../src/util/random.js';
import { INDEX_REFERENCES } from '../../verify/limits.js';
import { sharedPath, timeBaseline } from '../baseline.js';
import { percent, printRecords, whole } from '../table.js';
import { addCrowd } from './crowd.js';
import { captureAll, oneImageEach, openOnAllCores, originalsOfCrowd, rowsOf } from './hands.js';
import type { Job, Timings } from './time-gallery.js';
import { timed, type Times } from './timing.js';

const { values: options } = parseArgs({
  options: {
    sizes: { type: 'string', default: '1000,100000' },
    probes: { type: 'string', default: '60' },
    model: { type: 'string', default: DEFAULT_MODEL },
  },
});
const sizes = options.sizes
  .split(',')
  .map(Number)
  .sort((a, b) => a - b);

const recogniser = await openOnAllCores(options.model);
const references = await rowsOf('test-references.csv');
const real = await oneImageEach(recogniser, references);
// The burst's person has all their samples, as at a door, so that its time is that of a match.
const further = await Promise.all(
  references
    .filter(({ path: file }) => /person_002_db1_[LR][2-9]/.test(file))
    .map(async ({ subject, hand, path: file }) => ({ subject, hand, capture: await recogniser.capture(file) })),
);
const originals = await originalsOfCrowd(recogniser);
if (!(sizes[0] >= originals.length + real.length))
  throw new Error(`A size is at least ${originals.length + real.length} hands.`);

async function usableProbes(manifest: string): Promise<(Job['probes'][number] & Job['templates'][string][number])[]> {
  const rows = await rowsOf(manifest);
  const captures = await captureAll(recogniser, rows, (row) => row.path);
  return rows.flatMap((row, i) => (captures[i] ? { ...row, template: captures[i].template } : []));
}

const templates = {
  'a later session': await usableProbes('test-probes.csv'),
  'poor captures': await usableProbes('test-probes-poor-capture.csv'),
};
const probes = new Random('probes').shuffled(templates['a later session']).slice(0, Number(options.probes));
const burst = (await glob('*.{png,jpg}', { cwd: sharedPath('data', 'bursts', 'p002'), absolute: true })).sort();

const folder = mkdtempSync(path.join(tmpdir(), 'veingraph-bench-'));
const keyFile = path.join(folder, 'key');

interface Filled {
  readonly store: string;
  readonly db: string;
  readonly size: number;
  readonly fillingMs: number;
  readonly indexBytes: number;
}

/** Returns the time taken, of which most goes into the index. */
async function fill(db: string, size: number): Promise<number> {
  console.error(`Filling a gallery of ${whole(size)} hands`);
  const vault = await openVault({ db, keyFile, create: true });
  const gallery = new Gallery(vault, { recogniser });
  const { ms } = await timed(async () => {
    const items = originals.map((capture, i) => ({ subject: `original-${i}`, capture }));
    await addCrowd(vault, originals, await addUnchecked(gallery, items), size - originals.length - real.length);
    // The real hands come last, so that the index cannot be built around them.
    await addUnchecked(gallery, [...real, ...further]);
    await gallery.warmUp();
  }).finally(() => gallery.close());
  return ms;
}

async function fillSqlite(size: number): Promise<Filled> {
  const db = path.join(folder, `${size}.db`);
  return { store: 'SQLite', db, size, fillingMs: await fill(db, size), indexBytes: statSync(`${db}.hnsw`).size };
}

async function fillPostgres(db: string, size: number): Promise<Filled> {
  const fillingMs = await fill(db, size);
  const client = new pg.Client({ connectionString: db });
  await client.connect();
  // What the server would otherwise do in the background, during the timing.
  for (const chore of ['VACUUM ANALYZE', 'CHECKPOINT']) await client.query(chore);
  const { rows } = await client.query<{ bytes: number }>("SELECT pg_relation_size('vectors_hnsw')::float AS bytes");
  await client.end();
  return { store: 'PostgreSQL', db, size, fillingMs, indexBytes: rows[0].bytes };
}

async function time({ db }: Filled): Promise<Timings> {
  const child = fork(new URL('time-gallery.js', import.meta.url), { serialization: 'advanced' });
  let timings: Timings | undefined;
  child.on('message', (message: Timings) => (timings = message));
  child.send({ place: { db, keyFile }, model: options.model, probes, templates, burst } satisfies Job);
  await once(child, 'close');
  if (!timings) throw new Error('The timing process failed.');
  return timings;
}

function report(runs: readonly (Filled & Timings)[], unitMs: number): void {
  const table = (columns: (run: Filled & Timings) => Record<string, string | number>): void =>
    printRecords(runs.map((run) => ({ store: run.store, hands: whole(run.size), ...columns(run) })));
  const units = ({ median, cpuMedian }: Times): string =>
    `${(median / unitMs).toFixed(2)} (${whole(median)} ms; CPU ${(cpuMedian / unitMs).toFixed(2)})`;
  console.log(`The unit, the baseline's extraction of one image, is ${unitMs.toFixed(1)} ms. Times are medians.\n`);
  table((run) => ({
    identify: units(run.search),
    '95th percentile': `${whole(run.search.percentile95)} ms`,
    [`a burst of ${burst.length}`]: `${units(run.burst)}, ${run.burstMatch === null ? 'no match' : 'a match'}`,
    'a non-mated search': units(run.nonMated),
  }));
  table((run) => ({
    ...Object.fromEntries(
      Object.entries(run.recall).map(([name, { listed, probes, times }]) => [
        `own hand among the index's ${INDEX_REFERENCES}, ${name}`,
        `${listed} of ${probes} (${percent(listed / probes)}) in ${times.median.toFixed(1)} ms`,
      ]),
    ),
    identified: `${run.identified} of ${probes.length}`,
    'named wrongly': run.namedWrongly,
  }));
  table((run) => ({
    open: `${whole(run.openMs)} ms`,
    'enrol one': `${whole(run.enrolment.median)} ms`,
    'erase one': `${whole(run.erasure.median)} ms (longest ${whole(run.erasure.longest)}; CPU ${whole(run.erasure.cpuMedian)})`,
    'peak memory': `${whole(run.peakBytes / 1e6)} MB`,
    'index per hand': `${(run.indexBytes / run.size / 1000).toFixed(1)} KB`,
    'filling and indexing': `${whole(run.fillingMs / 1000)} s`,
  }));
}

try {
  const galleries: Filled[] = [];
  for (const size of sizes) galleries.push(await fillSqlite(size));
  const server = process.env.VEINGRAPH_TEST_POSTGRES;
  if (server) galleries.push(await fillPostgres(server, Math.max(...sizes)));
  const { imageMs } = await timeBaseline();
  const runs = [];
  for (const filled of galleries) runs.push({ ...filled, ...(await time(filled)) });
  report(runs, imageMs);
} finally {
  rmSync(folder, { recursive: true });
  await recogniser.close();
}
