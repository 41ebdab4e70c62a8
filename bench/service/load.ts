// The HTTP service under load, on loopback: statuses, times, lost enrolments and the server's memory.
// Exits with 1 if a request got a 500, or the gallery differs from what was acknowledged.
//
//   node dist/bench/service/load.js [--requests 2000] [--clients 32] [--workers 2] [--model gcan]
import { Command } from 'commander';
import { median, quantile } from 'simple-statistics';
import { modelOption, wholeNumber } from '../../app/cli/options.js';
import { printTable } from '../table.js';
import { type LoadResult, runLoad } from './run-load.js';
import { renderImages, schedule } from './workload.js';

/** One request of each kind, and a few readings of memory in each quarter. */
const LEAST_REQUESTS = 100;

const { requests, clients, workers, model } = new Command()
  .option('--requests <count>', 'in all', wholeNumber(LEAST_REQUESTS), 2000)
  .option('--clients <count>', 'requests in flight at once', wholeNumber(1), 32)
  .option('--workers <count>', "the server's threads that match", wholeNumber(1), 2)
  .addOption(modelOption())
  .parse()
  .opts<{ requests: number; clients: number; workers: number; model: string }>();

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
    [`${answers.length} requests from ${clients} clients, ${workers} workers`, ''],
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

const newcomers = schedule(requests).filter((kind) => kind === 'enrol').length;
const run = await runLoad({ requests, clients, workers, model }, await renderImages(newcomers));
report(run);
if (serverErrors(run) + run.lost + run.unerased > 0) process.exitCode = 1;
