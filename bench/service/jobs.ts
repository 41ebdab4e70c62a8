// Each job of the HTTP service by itself, on a site of the usual size and on one ten times as large. Beside a job's
// time stands the longest that it kept another request waiting, which is what the doors feel of it.
//
//   node dist/bench/service/jobs.js [--subjects 200] [--rounds 5] [--model gcan]
import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { median } from 'simple-statistics';
import { modelOption, wholeNumber } from '../../app/cli/options.js';
import { createKey } from '../../app/server/api-keys.js';
import { recordEvents } from '../../db/tables/audit.js';
import { openVault } from '../../db/open-vault.js';
import { syntheticPng } from '../../research/synthetic/capture.js';
import { crowdOf } from '../gallery/crowd.js';
import { printTable, whole } from '../table.js';
import {
  formOf,
  type Sending,
  type ServerProcess,
  withGalleryAt,
  withScratchFile,
  startServerProcess,
} from './server-process.js';

/** Hands that are drawn; the rest of a gallery are perturbed copies of all but the first, which is searched for. */
const DRAWN_HANDS = 20;
/** Half a year of four doors a day. */
const EVENTS_PER_SUBJECT = 500;
const SUBJECTS_PER_DOOR = 20;
const BURST_FRAMES = 10;
const PROBE_EVERY_MS = 5;
/** Keeps guidance under its limit. */
const REST_MS = 110;

const { subjects, rounds, model } = new Command()
  .option('--subjects <count>', 'at the smaller site', wholeNumber(DRAWN_HANDS), 200)
  .option('--rounds <count>', 'of each job', wholeNumber(1), 5)
  .addOption(modelOption())
  .parse()
  .opts<{ subjects: number; rounds: number; model: string }>();

type Job = (round: number) => [method: string, path: string, sending?: Sending];

async function jobs(): Promise<Record<string, Job>> {
  const captures = (count: number, of: (index: number) => Promise<Buffer>): Promise<Buffer[]> =>
    Promise.all(Array.from({ length: count }, (_, index) => of(index)));
  const frames = await captures(BURST_FRAMES, (frame) => syntheticPng(1, 1 + frame));
  const newcomers = await captures(1 + rounds, (round) => syntheticPng(1000 + round, 0));
  const [image, burst] = [{ body: frames[0] }, await formOf(frames.map((frame) => ['image', frame]))];
  const json = (value: object): Sending => ({ body: Buffer.from(JSON.stringify(value)) });
  return {
    guide: () => ['POST', '/v1/guide', image],
    verify: () => ['POST', '/v1/subjects/subject-1/verify', image],
    identify: () => ['POST', '/v1/identify', image],
    'identify, explained': () => ['POST', '/v1/identify?explain=true', image],
    [`identify, ${BURST_FRAMES} frames`]: () => ['POST', '/v1/identify', burst],
    [`identify, ${BURST_FRAMES} frames, explained`]: () => ['POST', '/v1/identify?explain=true', burst],
    enrol: (round) => ['POST', `/v1/subjects/new-${round}/samples?minQuality=0`, { body: newcomers[round] }],
    update: (round) => ['PATCH', `/v1/subjects/new-${round}`, json({ groups: ['lab'], details: { desk: '7' } })],
    rename: (round) => ['PATCH', `/v1/subjects/new-${round}`, json({ name: `renamed-${round}` })],
    erase: (round) => ['DELETE', `/v1/subjects/renamed-${round}`],
    'list 100 subjects': () => ['GET', '/v1/subjects'],
    'search all subjects': () => ['GET', '/v1/subjects?search=nobody'],
    'list the keys': () => ['GET', '/v1/keys'],
    'read 100 events': () => ['GET', '/v1/audit?names=true'],
    "read an unused key's events": () => ['GET', '/v1/audit?actor=unused'],
    'read the events of a time without any': () => ['GET', '/v1/audit?until=2000-01-01'],
    'export all events': () => ['GET', '/v1/audit.csv?names=true'],
    'prune all events': () => ['POST', '/v1/audit/prune', json({ before: new Date().toISOString() })],
    '/healthz': () => ['GET', '/healthz'],
  };
}

/** Returns an admin key. */
async function makeSite(db: string, size: number): Promise<string> {
  const admin = await withGalleryAt(db, model, async (gallery) => {
    const recogniser = await gallery.recogniser();
    const drawn = [];
    for (let hand = 1; hand <= DRAWN_HANDS; hand++) {
      drawn.push({
        subject: `subject-${hand}`,
        hand: null,
        capture: await recogniser.capture(await syntheticPng(hand, 0)),
      });
    }
    await gallery.addUnchecked([drawn[0], ...crowdOf(drawn.slice(1), size - 1)]);
    for (let door = 0; door < size / SUBJECTS_PER_DOOR; door++) await createKey(gallery, 'terminal');
    return createKey(gallery, 'admin');
  });
  const { store } = await openVault({ db });
  const event = { action: 'identify', outcome: 'match', actor: admin.id, score: 100 };
  const everyone = Array.from({ length: size }, (_, index) => ({ ...event, pseudonym: 1 + index }));
  await store.write(async (tx) => {
    for (let round = 0; round < EVENTS_PER_SUBJECT; round++) await recordEvents(tx, everyone);
  });
  await store.close();
  return admin.key;
}

/** The job's time, and the longest answer to a request that does no work, both in milliseconds. */
async function timeOnce(
  server: ServerProcess,
  [method, path, sending]: ReturnType<Job>,
  key: string,
): Promise<number[]> {
  let [working, longest] = [true, 0];
  const probe = async (): Promise<void> => {
    for (; working; await sleep(PROBE_EVERY_MS)) {
      const asked = performance.now();
      await server.send('GET', '/v1/status');
      longest = Math.max(longest, performance.now() - asked);
    }
  };
  const began = performance.now();
  const job = server
    .send(method, path, { ...sending, key })
    .then((answer) => ({ ...answer, ms: performance.now() - began }))
    .finally(() => (working = false));
  const [{ status, body, ms }] = await Promise.all([job, probe()]);
  if (status >= 300) throw new Error(`${method} ${path}: ${body}`);
  return [ms, longest];
}

function timeSite(size: number, all: Record<string, Job>): Promise<string[][]> {
  return withScratchFile(async (db) => {
    const key = await makeSite(db, size);
    const server = await startServerProcess(db, 1, model);
    try {
      const rows = [];
      for (const [name, job] of Object.entries(all)) {
        // Jobs on all events are run once; the others have a first round that warms them up.
        const first = name.endsWith('all events') ? 0 : 1;
        const times: number[][] = [];
        for (let round = 0; round <= first * rounds; round++, await sleep(REST_MS))
          times.push(await timeOnce(server, job(round), key));
        rows.push([0, 1].map((column) => whole(median(times.slice(first).map((time) => time[column])))));
      }
      return rows;
    } finally {
      await server.stop();
    }
  });
}

const all = await jobs();
const sizes = [subjects, 10 * subjects];
const [small, large] = [await timeSite(sizes[0], all), await timeSite(sizes[1], all)];
const site = (size: number): string => `${whole(size)} subjects, ${whole(size * EVENTS_PER_SUBJECT)} events, ms`;
printTable(
  ['job, with synthetic hands', ...sizes.flatMap((size) => [site(size), 'others waited, ms'])],
  Object.keys(all).map((name, row) => [name, ...small[row], ...large[row]]),
);
