/** What `train` and `calibrate` accept from a program. */
import { z } from 'zod';
import { BACKEND_CHOICES } from '../../src/network/backends.js';
import { callback, checked } from '../../src/util/arguments.js';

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
