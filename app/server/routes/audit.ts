import { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { z } from 'zod';
import type { AuditPage } from '../../../db/tables/audit.js';
import { auditCsv } from '../../../gallery/audit-csv.js';
import * as dates from '../../../gallery/dates.js';
import type { AuditQuery, Gallery } from '../../../gallery/gallery.js';
import { Problem } from '../problems.js';
import { type Caller, defineRoute, type Route } from '../route.js';
import { cursor, flag, moment, pageSize, positiveInteger, timeOf, timeZone } from '../schemas/inputs.js';
import * as results from '../schemas/results.js';
import type { Service } from '../service.js';

/** Few enough that reading and writing them holds up the doors for milliseconds only. */
const ROWS_AT_ONCE = 500;

const code = z
  .string()
  .regex(/^[\w-]+$/)
  .optional();

const filters = z.strictObject({
  subject: z.string().optional().describe("Only this subject's events."),
  pseudonym: positiveInteger.optional().describe('Only the events of the subject with this number, who may be erased.'),
  action: code.describe('Only this action, such as `verify`.'),
  outcome: code.describe('Only this outcome, such as `match`.'),
  actor: z.string().optional().describe('Only what this key asked for, by its id.'),
  since: moment('Only events from this time on.').optional(),
  until: moment('Only events up to this time, or to the end of this day.').optional(),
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

/** The first page is read before the answer begins, so that a bad query still gets its status. */
async function csvOf(gallery: Gallery, query: AuditQuery, timeZone?: string): Promise<Readable> {
  const layout = { details: query.details, timeZone };
  const pageAfter = (after: number): Promise<AuditPage> => gallery.audit({ ...query, after, limit: ROWS_AT_ONCE });
  async function* chunks(page: AuditPage): AsyncGenerator<string> {
    yield auditCsv(page.entries, layout);
    while (page.entries.length === ROWS_AT_ONCE) {
      await setImmediate();
      page = await pageAfter(page.entries[ROWS_AT_ONCE - 1].id);
      yield auditCsv(page.entries, { ...layout, header: false });
    }
  }
  return Readable.from(chunks(await pageAfter(query.after ?? 0)));
}

export function auditRoutes({ gallery }: Service): Route[] {
  return [
    defineRoute({
      operation: 'readAudit',
      method: 'get',
      path: '/v1/audit',
      summary: 'A page of the audit trail: newest first, or with `after` oldest first',
      roles: ['admin', 'reader'],
      input: filters.extend({ before: cursor, limit: pageSize }),
      result: results.auditPage,
      problems: ['not-found'],
      handle: ({ caller, input }) => gallery.audit(queryOf(caller, input)),
    }),
    defineRoute({
      operation: 'exportAudit',
      method: 'get',
      path: '/v1/audit.csv',
      summary: 'All events that pass the filters, oldest first, as CSV',
      roles: ['admin', 'reader'],
      input: filters,
      mediaType: 'text/csv',
      result: z.instanceof(Readable),
      problems: ['not-found'],
      handle: ({ caller, input }) => csvOf(gallery, queryOf(caller, input), input.timeZone),
    }),
    defineRoute({
      operation: 'pruneAudit',
      method: 'post',
      path: '/v1/audit/prune',
      summary: 'Delete old events, and record that',
      roles: ['admin'],
      input: z.strictObject({ timeZone }),
      body: z.strictObject({ before: moment('Events before this time go.') }),
      result: results.pruning,
      handle: ({ caller, input, body }) =>
        gallery.pruneAudit(timeOf('before', dates.moment('first', input.timeZone), body.before), { actor: caller.id }),
    }),
  ];
}
