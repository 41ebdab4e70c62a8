/** What `train` and `calibrate` accept from a program. */
import { z } from 'zod';
import { BACKEND_CHOICES, type BackendChoice } from './backend-names.js';
import { callback, checked } from '../../src/util/arguments.js';
import { InputError } from '../../src/util/errors.js';
import type { Progress } from '../../src/util/progress.js';
import { type ProtocolOptions, PROTOCOLS, splitByPerson } from '../datasets/protocols.js';
import type { DatasetRow } from '../datasets/types.js';

/** They split the people as `evaluate` does. With neither `protocol` nor `trainShare`, everyone is used. */
export type SplitOptions = Partial<ProtocolOptions>;

export interface TrainOptions extends SplitOptions {
  /** The model file to write. It must not exist. */
  readonly out: string;
  /** A shipped recipe or a recipe file; by default `gcan`, or `fine-tune` with `fromModel`. */
  readonly recipe?: string;
  readonly fromModel?: string;
  /** For a finder's recipe: a folder of photographs with no hand in them. */
  readonly backgrounds?: string;
  readonly backend?: BackendChoice;
  /** Replaces the recipe's number of steps. */
  readonly steps?: number;
  readonly progress?: Progress;
  readonly log?: (line: string) => void;
}

const rows = z.array(z.object({ path: z.string(), subject: z.string() }), 'expected the rows of a dataset');

const text = z.string().min(1);
const common = {
  out: text,
  protocol: z.enum(PROTOCOLS).optional(),
  trainShare: z.number().min(0).lt(1).optional(),
  seed: z.int().optional(),
  progress: callback().optional(),
};

const OPTIONS = {
  calibrate: z.strictObject({ ...common, model: text.optional(), finder: text.optional(), mapper: text.optional() }),
  train: z.strictObject({
    ...common,
    recipe: text.optional(),
    fromModel: text.optional(),
    backgrounds: text.optional(),
    backend: z.enum(BACKEND_CHOICES).optional(),
    steps: z.int().min(1).optional(),
    log: callback().optional(),
  }),
};

export function checkArguments(call: keyof typeof OPTIONS, givenRows: unknown, options: unknown): void {
  checked(`The rows of ${call}`, rows, givenRows);
  checked(`The options of ${call}`, OPTIONS[call], options);
}

/** The rows to fit on: all but those of the people whom `evaluate` would test under the same options. */
export function rowsToFitOn(
  all: readonly DatasetRow[],
  { protocol, trainShare, seed = 1 }: SplitOptions,
): readonly DatasetRow[] {
  if (protocol === undefined && trainShare === undefined) return all;
  const { train } = splitByPerson(all, { protocol: protocol ?? 'all-pairs', trainShare, seed });
  if (train.length === 0) throw new InputError('Nobody is left to fit on. Give a larger --train-share, such as 0.5.');
  return train;
}
