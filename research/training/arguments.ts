/** What `train` and `calibrate` accept from a program. */
import { z } from 'zod';
import { BACKEND_CHOICES } from '../../src/network/backends.js';
import { callback, checked } from '../../src/util/arguments.js';
import type { BackendChoice } from '../../src/network/backends.js';
import type { Progress } from '../../src/util/progress.js';

export interface TrainOptions {
  /** The model file to write. It must not exist. */
  readonly out: string;
  /** A shipped recipe or a recipe file; by default `gcan`, or `fine-tune` with `fromModel`. */
  readonly recipe?: string;
  readonly fromModel?: string;
  /** For a finder's recipe: a folder of photographs with no hand in them. */
  readonly backgrounds?: string;
  readonly backend?: BackendChoice;
  readonly seed?: number;
  /** Replaces the recipe's number of steps. */
  readonly steps?: number;
  readonly progress?: Progress;
  readonly log?: (line: string) => void;
}

const rows = z.array(z.object({ path: z.string(), subject: z.string() }), 'expected the rows of a dataset');

const text = z.string().min(1);
const common = { out: text, progress: callback().optional() };

const OPTIONS = {
  calibrate: z.strictObject({ ...common, model: text.optional(), finder: text.optional() }),
  train: z.strictObject({
    ...common,
    recipe: text.optional(),
    fromModel: text.optional(),
    backgrounds: text.optional(),
    backend: z.enum(BACKEND_CHOICES).optional(),
    seed: z.int().optional(),
    steps: z.int().min(1).optional(),
    log: callback().optional(),
  }),
};

export function checkArguments(call: keyof typeof OPTIONS, givenRows: unknown, options: unknown): void {
  checked(`The rows of ${call}`, rows, givenRows);
  checked(`The options of ${call}`, OPTIONS[call], options);
}
