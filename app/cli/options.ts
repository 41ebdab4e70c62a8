import { InvalidArgumentError, Option } from 'commander';
import { z } from 'zod';
import { DEFAULT_MODEL } from '../../src/engine/default-model.js';
import { DEFAULT_FMR, DEFAULT_FPIR } from '../../src/match/score.js';
import { rate as rateSchema } from '../../src/util/arguments.js';
import { capitalised } from '../shared/display.js';

/** Reads an option's value by `schema`. One that does not fit is refused with `advice`, or else in the schema's words. */
export function parser<T>(schema: z.ZodType<T>, advice?: string): (value: unknown) => T {
  return (value) => {
    const { success, data, error } = schema.safeParse(value);
    if (success) return data;
    throw new InvalidArgumentError(advice ?? `${capitalised(error.issues[0].message)}.`);
  };
}

/** `Number` alone would read an empty value as 0. */
export const numeral = z.string().trim().min(1).transform(Number);

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`;
  return parser(numeral.pipe(z.int().min(least).max(most)), `Give a whole number ${range}.`);
}

const rate = parser(numeral.pipe(rateSchema), 'Give a rate between 0 and 1, such as 1e-5.');

export function modelOption(): Option {
  return new Option('--model <name|path>', 'a shipped model or a model file')
    .default(DEFAULT_MODEL)
    .env('VEINGRAPH_MODEL');
}

export const fmrOption = new Option('--fmr <rate>', 'false match rate to accept at')
  .argParser(rate)
  .default(DEFAULT_FMR);

export const fpirOption = new Option('--fpir <rate>', 'chance that someone who is not enrolled matches in one search')
  .argParser(rate)
  .default(DEFAULT_FPIR);

export const roiOption = new Option('--roi', 'the images are crops of skin already: skip the hand finder');

export const seedOption = new Option('--seed <number>', 'seed of all random choices')
  .argParser(wholeNumber(0))
  .default(1);
