// The HTTP service under load, on loopback: one long run for errors, losses and memory, then one worker against two.
// Exits with 1 if a request got a 500, or the gallery differs from what was acknowledged.
//
//   node dist/bench/service/load.js [--requests 10000] [--clients 32] [--scaling-requests 1000] [--model gcan]
import { Command } from 'commander';
import { median, quantile } from 'simple-statistics';
import { modelOption, wholeNumber } from '../../app/cli/options.js';
import { printTable } from '../table.js';
import { type LoadResult, runLoad } from './run-load.js';
import { renderImages, schedule } from './workload.js';

/** One request of each kind, and a few readings of memory in each quarter. */
const LEAST_REQUESTS = 100;

const { requests, clients, scalingRequests, model } = new Command()
  .option('--requests <count>', 'in the long run', wholeNumber(LEAST_REQUESTS), 10_000)
  .option('--clients <count>', 'requests in flight at once', wholeNumber(1), 32)
  .option('--scaling-requests <count>', 'for each number of workers; 0 leaves that out', wholeNumber(0), 1000)
  .addOption(modelOption())
  .parse()
  .opts<{ requests: number; clients: number; scalingRequests: number; model: string }>();

function timings(answers: readonly { status: number; ms: number }[]): (string | number)[] {
  const statuses = [...new Set(answers.map(({ status }) => status))].sort();
  const counts = statuses.map((wanted) => `${answers.filter(({ status }) => status === wanted).length} × ${wanted}`);
  const times = answers.map(({ ms }) => ms);
  return [counts.join(', '), ...[0.5, 0.99, 1].map((share) => quantile(times, share).toFixed(0))];
}

const rateOf = ({ answers, seconds }: LoadResult): number => answers.length / seconds;
const serverErrors = ({ answers }: LoadResult): number => answers.filter(({ status }) => status === 500).length;

function report(run: LoadResult): void {
  const { answers, health, memory } = run;
  const kinds = [...new Set(answers.map(({ kind }) => kind))].sort();
  printTable(
    ['request', 'answers', 'median ms', '99th percentile ms', 'longest ms'],
    [
      ...kinds.map((kind) => [kind, ...timings(answers.filter((answer) => answer.kind === kind))]),
      ['/healthz', ...timings(health)],
    ],
  );
  const quarter = (index: number): number[] =>
    memory.slice((index * memory.length) / 4, ((index + 1) * memory.length) / 4);
  printTable(
    [`${answers.length} requests from ${clients} clients, 2 workers`, ''],
    [
      ['requests a second', rateOf(run).toFixed(1)],
      ['answers with status 500', serverErrors(run)],
      ['enrolments acknowledged, lost', `${run.acknowledged}, ${run.lost}`],
      ['erased subjects still present', run.unerased],
      [
        'median memory by quarter of the run, MB',
        [0, 1, 2, 3].map((index) => (median(quarter(index)) / 1e6).toFixed(0)).join(', '),
      ],
    ],
  );
}

const newcomers = schedule(Math.max(requests, scalingRequests)).filter((kind) => kind === 'enrol').length;
const images = await renderImages(newcomers);
const runs = [await runLoad({ requests, clients, workers: 2, model }, images)];
report(runs[0]);

if (scalingRequests > 0) {
  const one = await runLoad({ requests: scalingRequests, clients, workers: 1, model }, images);
  const two = await runLoad({ requests: scalingRequests, clients, workers: 2, model }, images);
  runs.push(one, two);
  printTable(
    ['workers', `requests a second, over ${scalingRequests}`, 'against one worker'],
    [one, two].map((run, index) => [index + 1, rateOf(run).toFixed(1), `${(rateOf(run) / rateOf(one)).toFixed(2)}×`]),
  );
}
if (runs.some((run) => serverErrors(run) + run.lost + run.unerased > 0)) process.exitCode = 1;
