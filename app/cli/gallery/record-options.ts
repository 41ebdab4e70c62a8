/** The options that `enroll` and `update` share. They are checked before a gallery is opened or made. */
import { Option } from 'commander';
import { cardNumbers, detailChanges } from '../../../db/texts.js';
import { endDate, startDate, type TimeSchema } from '../../../gallery/dates.js';
import { parser } from '../options.js';
import { keyValues, repeated } from './options.js';

const dateOption = (flags: string, description: string, schema: TimeSchema): Option =>
  new Option(flags, description).argParser((text) => new Date(parser(schema)(text)));

export const startsOption = dateOption('--starts <date>', 'the first day, or moment, on which they match', startDate());

export const untilOption = dateOption('--until <date>', 'the last day, or moment, on which they match', endDate());

export function cardOption(description: string): Option {
  return new Option('--card <numbers>', `${description}; repeat it or use commas for several`).argParser(
    (text, earlier?: string[] | false) => parser(cardNumbers)([...(earlier || []), ...text.split(/[,;]/)]),
  );
}

export function detailOption(description: string): Option {
  return new Option('--detail <name=value>', `${description}; can be repeated`).argParser(
    (text, earlier?: Record<string, string>) => parser(detailChanges)(keyValues(text, earlier)) as typeof earlier,
  );
}

/** `roles` are those that the command reads beside those of access. */
export const sheetOptions = (roles: string): Option[] => [
  new Option(
    '--column <role=heading>',
    `a sheet's own heading for ${roles}, group, card, starts, until or suspended; can be repeated`,
  ).argParser(keyValues),
  new Option('--detail-column <[name=]heading>', 'store this column of a sheet as a detail; can be repeated').argParser(
    repeated,
  ),
];
