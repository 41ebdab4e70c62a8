/** What the commands on datasets share: their options, a progress bar, and cleaning up when stopped. */
import { constants } from 'node:os';
import { Option } from 'commander';
import { z } from 'zod';
import { PROTOCOLS } from '../../../research/datasets/protocols.js';
import { describeDataset } from '../../../research/datasets/summary.js';
import type { Dataset, DatasetOptions } from '../../../research/datasets/types.js';
import type { Progress } from '../../../src/util/progress.js';
import { keyValues } from '../gallery/options.js';
import { numeral, parser, wholeNumber } from '../options.js';
import { note, withProgress } from '../output.js';

export const datasetOptions = [
  new Option(
    '--layout <name|path>',
    "a folder's naming: bosphorus, wilches, subject-folders or a file (default: recognised)",
  ),
  new Option(
    '--pattern <regex>',
    "a folder's naming, with the named group subject and any of hand, session, condition",
  ).conflicts('layout'),
];

/** Gives the `columns` of `DatasetOptions`, under commander's name `column`. */
export const columnOption = new Option(
  '--column <role=heading>',
  "a manifest's own heading for a column; can be repeated",
).argParser(keyValues);

const share = parser(numeral.pipe(z.number().min(0).lt(1)), 'Give a share from 0 up to 1, such as 0.5.');

/** With `--seed`, these make `ProtocolOptions`. */
export const protocolOptions = [
  new Option('--protocol <name>', 'how people are split and images paired').choices(PROTOCOLS),
  new Option(
    '--train-share <share>',
    'share of people kept for training (default: 0.5 in bosphorus, else 0)',
  ).argParser(share),
];

/** Says on stderr what was found and what was left out. */
export function noteDataset(dataset: Dataset): void {
  note(describeDataset(dataset));
}

/** A shell reports death by a signal as this plus the signal's number. */
const SIGNAL_EXIT = 128;

export interface LongJobFlags {
  readonly json?: boolean;
  readonly column?: DatasetOptions['columns'];
}

export const workersOption = new Option('--workers <number>', 'threads to work on (default: one per core)').argParser(
  wholeNumber(1, 256),
);

/** A signal becomes an exit, on which the scratch gallery and any half-written file are erased. */
export function runLongJob<T>(job: (progress: Progress) => Promise<T>): Promise<T> {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.once(signal, () => process.exit(SIGNAL_EXIT + constants.signals[signal]));
  }
  return withProgress(job);
}
