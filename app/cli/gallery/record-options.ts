/** The options that `enroll` and `update` share. They are checked before a gallery is opened or made. */
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { z } from 'zod';
import { cardNumbers, detailChanges } from '../../../db/texts.js';
import { endDate, startDate, type TimeSchema } from '../../../gallery/dates.js';
import { keyValues, repeated } from './options.js';

function parsed<T>(schema: z.ZodType<T>, value: unknown): T {
  const { success, data, error } = schema.safeParse(value);
  if (success) return data;
  throw new InvalidArgumentError(`${error.issues[0].message.replace(/^./, (letter) => letter.toUpperCase())}.`);
}

const dateOption = (flags: string, description: string, schema: TimeSchema): Option =>
  new Option(flags, description).argParser((text) => new Date(parsed(schema, text)));

export const startsOption = (): Option =>
  dateOption('--starts <date>', 'the first day, or moment, on which they match', startDate());

export const untilOption = (): Option =>
  dateOption('--until <date>', 'the last day, or moment, on which they match', endDate());

export function cardOption(description: string): Option {
  return new Option('--card <numbers>', `${description}; repeat it or use commas for several`).argParser(
    (text, earlier?: string[] | false) => parsed(cardNumbers, [...(earlier || []), ...text.split(/[,;]/)]),
  );
}

export function detailOption(description: string): Option {
  return new Option('--detail <name=value>', `${description}; can be repeated`).argParser(
    (text, earlier?: Record<string, string>) => parsed(detailChanges, keyValues(text, earlier)) as typeof earlier,
  );
}

/** `roles` are those that the command reads beside those of access. */
export function addSheetOptions(command: Command, roles: string): Command {
  return command
    .option(
      '--column <role=heading>',
      `a sheet's own heading for ${roles}, group, card, starts, until or suspended; can be repeated`,
      keyValues,
    )
    .option('--detail-column <[name=]heading>', 'store this column of a sheet as a detail; can be repeated', repeated);
}
