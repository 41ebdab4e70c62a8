/** The cells of a staff sheet that are not empty. One that is unclear is refused and never guessed at. */
import { z } from 'zod';
import { listItems } from '../../../db/texts.js';
import type { TimeSchema } from '../../../gallery/dates.js';
import { InputError } from '../../../src/util/errors.js';

/** Error values in any language, such as #N/A, #DIV/0!, #WERT! and Err:502, and the #### of a narrow column. */
const ERROR_VALUE = /^(#+|#[¡¿]?[\p{Lu}_/. ]{2,}0?[!?]?|Err:\d+)$/u;

/** What is saved of a long number that is shown in scientific notation, such as 1,23E+11. */
const ROUNDED_NUMBER = /^-?\d([.,]\d+)?E\+\d+$/i;

/** Stands for no group, card, date or detail. */
const NONE = /^none$/i;

const yesOrNo = z.stringbool({
  truthy: ['yes', 'y', 'true', '1', 'x', 'suspended'],
  falsy: ['no', 'n', 'false', '0', 'active'],
});

/** Many people's cells break to the same text, which would make one subject, or one group, of them all. */
export function intact(heading: string, cell: string): string {
  if (ERROR_VALUE.test(cell)) {
    throw new InputError(
      `${heading} is "${cell}", which a spreadsheet writes for a formula that failed; correct the cell`,
    );
  }
  if (ROUNDED_NUMBER.test(cell)) {
    throw new InputError(
      `${heading} is "${cell}", a long number that a spreadsheet has rounded; format the column as text and enter it again`,
    );
  }
  return cell;
}

/** The gallery splits the text at its commas. */
export function readGroups(heading: string, cell: string): string[] {
  return NONE.test(cell) ? [] : [intact(heading, cell)];
}

export const readCards = (heading: string, cell: string): string[] =>
  readGroups(heading, cell).flatMap(listItems).sort();

export function readDetail(heading: string, cell: string): string | null {
  return NONE.test(cell) ? null : intact(heading, cell);
}

export const dateReader =
  (schema: TimeSchema) =>
  (heading: string, cell: string): Date | null => {
    const text = readDetail(heading, cell);
    if (text === null) return null;
    const { success, data, error } = schema.safeParse(text);
    if (success) return new Date(data);
    throw new InputError(`${heading} is "${cell}": ${error.issues[0].message}; format the column as YYYY-MM-DD`);
  };

export function readSuspended(heading: string, cell: string): boolean {
  const { success, data } = yesOrNo.safeParse(intact(heading, cell));
  if (success) return data;
  throw new InputError(`${heading} is "${cell}", not yes or no`);
}
