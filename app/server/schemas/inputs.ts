// What requests may hold. Every value arrives as text, in the path, the query or a form field.
import { z } from 'zod';
import { HANDS } from '../../../db/names.js';
import { type TimeSchema, timeZone as zoneName } from '../../../gallery/dates.js';
import { checked, rate as rateSchema } from '../../../src/util/arguments.js';
import { Problem } from '../problems.js';

const MAX_PAGE = 1000;
const DEFAULT_PAGE = 100;

/** Stands in the path for a name that is given in the query. */
const NAME_IN_QUERY = '-';

export const hand = z.enum(HANDS);

export const rate = z.preprocess(Number, rateSchema);

export const positiveInteger = z.coerce.number().int().min(1);

export const flag = (description: string): z.ZodOptional<z.ZodType<boolean, string>> =>
  z.stringbool().meta({ type: 'boolean' }).optional().describe(description);

export const roi = flag('The images are crops of skin already, so no hand is looked for.');

export const moment = (description: string): z.ZodString =>
  z.string().describe(`${description} In ISO 8601; with no offset, in \`timeZone\` or else the server's zone.`);

export const timeZone = zoneName
  .optional()
  .describe('Such as `Europe/Berlin` or `+02:00`: the zone of times that have no offset.');

/** A time for the gallery, which would otherwise read it in the server's zone. */
export function timeOf(field: string, schema: TimeSchema, text: string): Date {
  return new Date(checked(field, schema, text));
}

export const pageSize = positiveInteger.max(MAX_PAGE).default(DEFAULT_PAGE);

export const cursor = positiveInteger.optional().describe('`next` of the page before.');

/** Clients and proxies rewrite some paths, such as those with the segment "..", but leave a query alone. */
export const subjectFields = {
  id: z.string().describe(`The subject's name, percent-encoded, or "${NAME_IN_QUERY}" if \`subject\` gives it.`),
  subject: z.string().optional().describe('The name, where a path cannot carry it, as with ".", ".." and "-".'),
};

export function subjectOf({ id, subject }: { id: string; subject?: string }): string {
  // Clients drop an empty option, and the placeholder must not then become somebody's name.
  if ((id === NAME_IN_QUERY) === (subject !== undefined)) return subject ?? id;
  throw new Problem('bad-request', `Name the subject in the path, or put "${NAME_IN_QUERY}" there and use "subject".`);
}
