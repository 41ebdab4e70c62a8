/** What the commands on datasets share: their options, a progress bar, and cleaning up when stopped. */
import { constants } from 'node:os';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { PROTOCOLS } from '../../../research/datasets/protocols.js';
import { describeDataset } from '../../../research/datasets/summary.js';
import type { Dataset, DatasetOptions } from '../../../research/datasets/types.js';
import type { Progress } from '../../../src/util/progress.js';
import { keyValues } from '../gallery/options.js';
import { modelOption, roiOption, wholeNumber } from '../options.js';
import { note, withProgress } from '../output.js';

/** Adds `--layout` and `--pattern`, which `openDataset` takes. */
export function addDatasetOptions(command: Command): Command {
  return command
    .option(
      '--layout <name|path>',
      "a folder's naming: bosphorus, wilches, subject-folders or a file (default: recognised)",
    )
    .addOption(
      new Option(
        '--pattern <regex>',
        "a folder's naming, with the named group subject and any of hand, session, condition",
      ).conflicts('layout'),
    );
}

/** Gives the `columns` of `DatasetOptions`, under commander's name `column`. */
export function columnOption(): Option {
  return new Option('--column <role=heading>', "a manifest's own heading for a column; can be repeated").argParser(
    keyValues,
  );
}

function share(text: string): number {
  const value = Number(text);
  if (text.trim() !== '' && value >= 0 && value < 1) return value;
  throw new InvalidArgumentError('Give a share from 0 up to 1, such as 0.5.');
}

/** Adds `--protocol` and `--train-share`, which with `--seed` make `ProtocolOptions`. */
export function addProtocolOptions(command: Command): Command {
  return command
    .addOption(new Option('--protocol <name>', 'how people are split and images paired').choices(PROTOCOLS))
    .option('--train-share <share>', 'share of people kept for training (default: 0.5 in bosphorus, else 0)', share);
}

/** Says on stderr what was found and what was left out. */
export function noteDataset(dataset: Dataset): void {
  note(describeDataset(dataset));
}

export async function openDataset(source: string, { layout, pattern, columns }: DatasetOptions): Promise<Dataset> {
  const { readDataset } = await import('../../../research/datasets/dataset.js');
  const dataset = await readDataset(source, { layout, pattern, columns });
  noteDataset(dataset);
  return dataset;
}

/** A shell reports death by a signal as this plus the signal's number. */
const SIGNAL_EXIT = 128;

export interface LongJobFlags {
  readonly json?: boolean;
  readonly column?: DatasetOptions['columns'];
}

export function addEngineOptions(command: Command, model: Option = modelOption()): Command {
  return command
    .addOption(roiOption())
    .addOption(model)
    .option('--workers <number>', 'threads to work on (default: one per core)', wholeNumber(1, 256));
}

/** A signal becomes an exit, on which the scratch gallery and any half-written file are erased. */
export function runLongJob<T>(job: (progress: Progress) => Promise<T>): Promise<T> {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.once(signal, () => process.exit(SIGNAL_EXIT + constants.signals[signal]));
  }
  return withProgress(job);
}
