/** Checks what a program passes to a public call. Messages never quote a value, which may be a whole image. */
import { z } from 'zod';
import { InputError } from './errors.js';

/** Of an option's name, in characters. */
const MAX_QUOTED = 40;

function causeOf(issue: z.core.$ZodIssue): string {
  const place = issue.path.map((key) => String(key).slice(0, MAX_QUOTED)).join('.');
  const cause =
    issue.code === 'unrecognized_keys'
      ? `there is no option "${issue.keys[0].slice(0, MAX_QUOTED)}"`
      : issue.message.replace(/^Invalid (input|option): /, '');
  return place ? `${place}: ${cause}` : cause;
}

/**
 * The value as the schema reads it, or an `InputError` that begins with `what`, such as "The options of verify".
 * Describe options with `z.strictObject`, so that a mistyped one is refused and not ignored.
 */
export function checked<Schema extends z.ZodType>(what: string, schema: Schema, value: unknown): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw new InputError(`${what}: ${causeOf(parsed.error.issues[0]).replace(/\.$/, '')}.`);
}

/** A function that the caller supplies, such as `progress`. */
export function callback<Fn>(): z.ZodType<Fn> {
  return z.custom<Fn>((value) => typeof value === 'function', 'expected a function');
}

/** An error rate, such as `fmr`. */
export const rate = z.number('expected a rate between 0 and 1').gt(0).lt(1);
