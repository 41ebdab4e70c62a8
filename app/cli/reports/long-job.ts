/** What `evaluate` and `extract` share: the engine's options, a progress bar, and cleaning up when stopped. */
import { constants } from 'node:os';
import type { Command, Option } from 'commander';
import type { DatasetOptions } from '../../../research/datasets/types.js';
import type { Progress } from '../../../src/util/progress.js';
import { modelOption, roiOption, wholeNumber } from '../options.js';
import { withProgress } from '../output.js';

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
