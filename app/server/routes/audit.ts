import { Readable } from 'node:stream';
import { z } from 'zod';
import { auditCsv } from '../../../gallery/audit-csv.js';
import * as dates from '../../../gallery/dates.js';
import type { AuditQuery, Gallery } from '../../../gallery/gallery.js';
import { Problem } from '../problems.js';
import type { Caller } from '../api-keys.js';
import { route } from '../route.js';
import { cursor, flag, moment, pageSize, positiveInteger, timeOf, timeZone } from '../schemas/inputs.js';
import * as results from '../schemas/results.js';

const anyOf = (what: string): z.ZodOptional<z.ZodString> =>
  z.string().optional().describe(`Only these ${what}. Commas separate several.`);

const filters = z.strictObject({
  subject: z
    .string()
    .optional()
    .describe('Only the events of the subject with this name, or with a number such as `#2`.'),
  pseudonym: positiveInteger.optional().describe('Only the events of the subject with this number, who may be erased.'),
  action: anyOf('actions, such as `verify`'),
  outcome: anyOf('outcomes, such as `match`'),
  actor: anyOf('keys or doors, by id or label'),
  doors: flag('Only what happened at a door, and not at a desk or on the command line.'),
  since: moment('Only events from this time on.').optional(),
  until: moment('Only events up to the end of this day, minute or second.').optional(),
  timeZone,
  details: z
    .string()
    .optional()
    .describe("Add these details of the subjects, separated by commas. Not for a reader's key."),
  names: flag('Add the names of subjects who are still enrolled.'),
  after: z.coerce.number().int().min(0).optional().describe('Read forwards from this id; 0 is the start.'),
});

function queryOf(
  { role }: Caller,
  { timeZone, since, until, details, ...others }: z.output<typeof filters>,
): AuditQuery {
  if (details !== undefined && role !== 'admin') throw new Problem('forbidden', 'Only an admin key can read details.');
  return {
    ...others,
    since: since && timeOf('since', dates.moment('first', timeZone), since),
    until: until && timeOf('until', dates.moment('last', timeZone), until),
    details: details?.split(',').map((name) => name.trim().normalize('NFC')),
  };
}

/** The filter is read before the answer begins, so that a bad one still gets its status. */
async function csvOf(gallery: Gallery, query: AuditQuery, timeZone?: string): Promise<Readable> {
  const pages = await gallery.auditPages({ ...query, after: query.after ?? 0 });
  return Readable.from(auditCsv(pages, { details: query.details, timeZone }));
}

export const auditRoutes = [
  route.get('/v1/audit', {
    operation: 'readAudit',
    summary: 'A page of the audit trail: newest first, or with `after` oldest first',
    roles: ['admin', 'reader'],
    input: filters.extend({ before: cursor, limit: pageSize }),
    result: results.auditPage,
    problems: ['not-found'],
    handle: ({ gallery, caller, input }) => gallery.audit(queryOf(caller, input)),
  }),
  route.get('/v1/audit.csv', {
    operation: 'exportAudit',
    summary: 'All events that pass the filters, oldest first, as CSV',
    roles: ['admin', 'reader'],
    input: filters,
    mediaType: 'text/csv',
    result: z.instanceof(Readable),
    problems: ['not-found'],
    handle: ({ gallery, caller, input }) => csvOf(gallery, queryOf(caller, input), input.timeZone),
  }),
  route.get('/v1/audit/actors', {
    operation: 'listActors',
    summary: 'The keys and doors that the audit trail can be filtered by',
    roles: ['admin', 'reader'],
    result: results.actorList,
    handle: async ({ gallery }) => ({ actors: await gallery.actors() }),
  }),
  route.post('/v1/audit/prune', {
    operation: 'pruneAudit',
    summary: 'Delete old events, and record that',
    input: z.strictObject({ timeZone }),
    body: z.strictObject({ before: moment('Events before this time go.') }),
    result: results.pruning,
    handle: ({ gallery, caller, input, body }) =>
      gallery.pruneAudit(timeOf('before', dates.moment('first', input.timeZone), body.before), { actor: caller.id }),
  }),
];
