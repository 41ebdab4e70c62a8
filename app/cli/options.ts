import { type Command, InvalidArgumentError, Option } from 'commander';
import { DEFAULT_MODEL } from '../../src/engine/default-model.js';
import { DEFAULT_FMR, DEFAULT_FPIR } from '../../src/match/score.js';
import { rate as rateSchema } from '../../src/util/arguments.js';

/** Adds a command with what they all have: a description, `--json` and an example in its help. */
export function addCommand(parent: Command, usage: string, description: string, ...examples: string[]): Command {
  return parent
    .command(usage)
    .description(description)
    .option('--json', 'print the result as JSON')
    .addHelpText('after', `\nExample:\n${examples.map((example) => `  veingraph ${example}`).join('\n')}`);
}

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (text.trim() !== '' && Number.isInteger(value) && value >= least && value <= most) return value;
    const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`;
    throw new InvalidArgumentError(`Give a whole number ${range}.`);
  };
}

function rate(text: string): number {
  const { success, data } = rateSchema.safeParse(Number(text));
  if (success) return data;
  throw new InvalidArgumentError('Give a rate between 0 and 1, such as 1e-5.');
}

export function modelOption(): Option {
  return new Option('--model <name|path>', 'a shipped model or a model file')
    .default(DEFAULT_MODEL)
    .env('VEINGRAPH_MODEL');
}

export function fmrOption(): Option {
  return new Option('--fmr <rate>', 'false match rate to accept at').argParser(rate).default(DEFAULT_FMR);
}

export function fpirOption(): Option {
  return new Option('--fpir <rate>', 'chance that someone who is not enrolled matches in one search')
    .argParser(rate)
    .default(DEFAULT_FPIR);
}

export function roiOption(): Option {
  return new Option('--roi', 'the images are crops of skin already: skip the hand finder');
}

export function seedOption(): Option {
  return new Option('--seed <number>', 'seed of all random choices').argParser(wholeNumber(0)).default(1);
}
