/**
 * Search time, memory and disk as a gallery grows, beside the baseline's exhaustive search.
 *   node dist/bench/gallery/speed.js [--sizes 1000,10000,100000] [--probes 100]
 * Under .ci/postgres, the largest gallery is also copied to PostgreSQL and timed there.
 */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import pg from 'pg';
import { openGallery } from '../../gallery/gallery.js';
import { copyGallery } from '../../gallery/maintenance/copy.js';
import { identityOf } from '../../research/datasets/labels.js';
import { Random } from '../../src/util/random.js';
import { timeBaseline } from '../baseline.js';
import { crowdOf } from './crowd.js';
import { percent, printRecords, whole } from '../table.js';
import { exactShortlist, recallOf } from './figures.js';
import { captureAll, COMMON_OPTIONS, oneImageEach, openOnAllCores, rowsOf, syntheticHands } from './hands.js';
import type { Job, Timings } from './time-gallery.js';

const PROJECTED_HANDS = 10_000_000;

const { values: options } = parseArgs({
  options: {
    ...COMMON_OPTIONS,
    sizes: { type: 'string', default: '1000,10000,100000' },
    probes: { type: 'string', default: '100' },
  },
});
const sizes = options.sizes
  .split(',')
  .map(Number)
  .sort((a, b) => a - b);
const largest = sizes[sizes.length - 1];
const server = process.env.VEINGRAPH_TEST_POSTGRES;

const recogniser = await openOnAllCores(options.model);
const real = await oneImageEach(recogniser, await rowsOf(options.data, 'test-references.csv'));
const synthetic = await syntheticHands(recogniser, Math.min(largest, Number(options.synthetic)), options.scratch);
const hands = [...real, ...crowdOf(synthetic, largest - real.length)];
const enrolled = hands.map(({ subject, hand = null, capture }) => ({
  identity: identityOf({ subject, hand }),
  embedding: capture.template.embedding,
}));
const chosen = new Random('probes')
  .shuffled(await rowsOf(options.data, 'test-probes.csv'))
  .slice(0, Number(options.probes));
const captures = await captureAll(recogniser, chosen, (row) => row.path);
const probes = chosen.flatMap((row, i) => (captures[i] ? { row, embedding: captures[i].template.embedding } : []));
const [newcomer] = await rowsOf(options.data, 'train.csv');

const folder = mkdtempSync(path.join(options.scratch, 'speed-'));
const keyFile = path.join(folder, 'key');

interface Filled {
  readonly store: string;
  readonly db: string;
  readonly size: number;
  readonly seconds: number;
  readonly bytes: number;
  readonly indexBytes: number;
}

async function fillSqlite(size: number): Promise<Filled> {
  console.error(`Filling ${whole(size)} hands`);
  const [db, start] = [path.join(folder, `${size}.db`), performance.now()];
  const gallery = await openGallery({ db, keyFile, create: true, recogniser });
  await gallery.addUnchecked(hands.slice(0, size));
  await gallery.warmUp();
  await gallery.close();
  const indexBytes = statSync(`${db}.hnsw`).size;
  return {
    store: 'SQLite',
    db,
    size,
    seconds: (performance.now() - start) / 1000,
    bytes: statSync(db).size + indexBytes,
    indexBytes,
  };
}

async function copyToPostgres({ db, size }: Filled, to: string): Promise<Filled> {
  const start = performance.now();
  console.error('Copying to PostgreSQL');
  await copyGallery({ db, keyFile, to });
  const seconds = (performance.now() - start) / 1000;
  const client = new pg.Client({ connectionString: to });
  await client.connect();
  // What the server would otherwise do in the background, during the timing.
  for (const chore of ['VACUUM ANALYZE', 'CHECKPOINT']) await client.query(chore);
  const { rows } = await client.query<{ bytes: number; indexBytes: number }>(
    `SELECT pg_database_size(current_database())::float AS bytes, pg_relation_size('vectors_hnsw')::float AS "indexBytes"`,
  );
  await client.end();
  return { store: 'PostgreSQL', db: to, size, seconds, ...rows[0] };
}

async function time({ db }: Filled): Promise<Timings> {
  const child = fork(new URL('time-gallery.js', import.meta.url));
  let timings: Timings | undefined;
  child.on('message', (message: Timings) => (timings = message));
  child.send({
    db,
    keyFile,
    model: options.model,
    probes: probes.map(({ row }) => row.path),
    newcomer: newcomer.path,
  } satisfies Job);
  await once(child, 'close');
  if (!timings) throw new Error('The timing process failed.');
  return timings;
}

try {
  const galleries: Filled[] = [];
  for (const size of sizes) galleries.push(await fillSqlite(size));
  if (server) galleries.push(await copyToPostgres(galleries[galleries.length - 1], server));

  const runs = [];
  for (const filled of galleries) runs.push({ ...filled, ...(await time(filled)) });
  const { pairMs } = await timeBaseline();
  const [smallest] = runs;
  printRecords(
    runs.map((run) => ({
      store: run.store,
      hands: whole(run.size),
      'search, median (95%)': `${whole(run.searchMs)} ms (${whole(run.slowSearchMs)})`,
      'of it the index': `${run.indexMs.toFixed(1)} ms`,
      [`against ${whole(smallest.size)} hands`]: `${(run.searchMs / smallest.searchMs).toFixed(2)}×`,
      'faster than the baseline': `${whole((pairMs * run.size) / run.searchMs)}×`,
      'exact shortlist found': percent(
        recallOf(
          run.shortlists,
          probes.map(({ embedding }) => exactShortlist(embedding, enrolled.slice(0, run.size))),
        ),
      ),
      'right hand in it': `${probes.filter(({ row }, i) => run.shortlists[i].includes(identityOf(row))).length} of ${chosen.length}`,
    })),
  );
  console.log(`\nThe baseline takes ${pairMs.toFixed(2)} ms a pair.\n`);
  printRecords(
    runs.map((run) => ({
      store: run.store,
      hands: whole(run.size),
      open: `${whole(run.openMs)} ms`,
      'enrol one': `${whole(run.enrolMs)} ms`,
      'index rewritten': run.indexRewritten ? 'yes' : 'no',
      'remove one': `${whole(run.removeMs)} ms`,
      'peak memory': `${whole(run.peakBytes / 1e6)} MB`,
      'disk a sample (index)': `${(run.bytes / run.size / 1000).toFixed(1)} KB (${(run.indexBytes / run.size / 1000).toFixed(1)})`,
      'fill or copy': `${whole(run.seconds)} s`,
    })),
  );
  const last = runs[runs.length - 1];
  const projected = (bytes: number): string => `${whole((bytes / last.size) * (PROJECTED_HANDS / 1e9))} GB`;
  console.log(
    `\nProjected from ${last.store} to ${whole(PROJECTED_HANDS)} hands of one sample each: ` +
      `${projected(last.bytes)} of disk, and ${projected(last.indexBytes)} of memory for the index.`,
  );
} finally {
  rmSync(folder, { recursive: true });
  await recogniser.close();
}
