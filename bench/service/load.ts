// The HTTP service under load, on loopback: statuses, times, lost enrolments and the server's memory.
// Exits with 1 if a request got a 500, or the gallery differs from what was acknowledged.
//
//   node dist/bench/service/load.js [--requests 2000] [--clients 32] [--workers 2] [--model gcan]
import { once } from 'node:events';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import { createKey } from '../../app/server/api-keys.js';
import { openGallery } from '../../gallery/gallery.js';
import { groupBy } from '../../src/util/group-by.js';
import { DEFAULT_MODEL } from '../../src/engine/default-model.js';
import { megabytesOf, optionsOf, scratchFolder, startVeingraph, type Timed, timed, timesOf } from '../harness.js';
import { printTable } from '../table.js';
import { schedule, workload } from './workload.js';

/** So high that the limits are counted, as in service, but never reached. */
const LIMITS = ['--key-failures', '--subject-failures', '--key-unusable'].flatMap((limit) => [limit, '1000000000']);
const HEALTH_EVERY_MS = 100;
/** Decisions sent before the clock starts, so that every worker has compiled its hot code. */
const WARM_UP_REQUESTS = 100;

const options = optionsOf({ requests: 2000, clients: 32, workers: 2, model: DEFAULT_MODEL });
const { requests, clients, workers, model } = options;
const db = path.join(scratchFolder(), 'bench.db');
const gallery = await openGallery({ db, model, create: true });
const keys = { admin: (await createKey(gallery, 'admin')).key, terminal: (await createKey(gallery, 'terminal')).key };

const engine = ['--workers', `${workers}`, '--model', model];
const server = startVeingraph('serve', '--json', '--port', '0', '--db', db, ...engine, ...LIMITS);
// The log is written and read, as in service; only its errors are of interest.
createInterface(server.stderr).on('line', (line) => line.includes('"level":"info"') || console.error(line));
const { url } = JSON.parse((await once(createInterface(server.stdout), 'line'))[0]);
const kinds = schedule(requests);
const { send, enrolled, erased } = await workload(url, keys, kinds);
await pMap(Array(Math.min(WARM_UP_REQUESTS, requests)), () => send('identify'), { concurrency: clients });

const answers: (Timed<number> & { kind: string })[] = [];
const memory: number[] = [];
async function measure(kind: Parameters<typeof send>[0]): Promise<void> {
  answers.push({ kind, ...(await timed(() => send(kind))) });
}
const load = timed(() => pMap(kinds, measure, { concurrency: clients }));
while (!(await Promise.race([load, sleep(HEALTH_EVERY_MS)]))) {
  await measure('health');
  memory.push(megabytesOf(server.pid));
}
server.kill();
await once(server, 'exit');

const present = new Set((await gallery.list()).subjects.map(({ subject }) => subject));
await gallery.close();
const lost = [...enrolled].filter((name) => !erased.has(name) && !present.has(name));
const faults = {
  'answers with status 500': answers.filter(({ value }) => value === 500).length,
  [`lost, of ${enrolled.size} enrolments`]: lost.length,
  'erased and still present': [...erased].filter((name) => present.has(name)).length,
};
const byOutcome = [...groupBy(answers, ({ kind, value }) => `${kind}: ${value}`)].sort();
printTable(
  byOutcome.map(([outcome, own]) => ({ 'request: status': outcome, count: own.length, median: timesOf(own) })),
);
const rate = ((1000 * requests) / (await load).ms).toFixed(1);
const quarters = [1, 2, 3, 4].map((quarter) => memory[Math.ceil((quarter * memory.length) / 4) - 1]);
const heading = `requests a second, from ${clients} clients to ${workers} workers`;
printTable([{ [heading]: rate, ...faults, 'MB after each quarter': quarters.join(', ') }]);
if (Object.values(faults).some((count) => count > 0)) process.exitCode = 1;
