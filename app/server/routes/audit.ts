import { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { z } from 'zod';
import type { AuditPage } from '../../../db/tables/audit.js';
import { auditCsv } from '../../../gallery/audit-csv.js';
import type { AuditQuery, Gallery } from '../../../gallery/gallery.js';
import { defineRoute, type Route } from '../route.js';
import { cursor, flag, moment, pageSize } from '../schemas/inputs.js';
import * as results from '../schemas/results.js';
import type { Service } from '../service.js';

/** Few enough that reading and writing them holds up the doors for milliseconds only. */
const ROWS_AT_ONCE = 500;

const filters = {
  subject: z.string().optional().describe("Only this subject's events."),
  action: z
    .string()
    .regex(/^[\w-]+$/)
    .optional()
    .describe('Only this action, such as `verify`.'),
  actor: z.string().optional().describe('Only what this key asked for, by its id.'),
  since: moment('Only events from this time on.').optional(),
  until: moment('Only events up to this time, or to the end of this day.').optional(),
  names: flag('Add the names of subjects who are still enrolled.'),
  after: z.coerce.number().int().min(0).optional().describe('Read forwards from this id; 0 is the start.'),
};

/** The first page is read before the answer begins, so that a bad query still gets its status. */
async function csvOf(gallery: Gallery, query: AuditQuery): Promise<Readable> {
  const pageAfter = (after: number): Promise<AuditPage> => gallery.audit({ ...query, after, limit: ROWS_AT_ONCE });
  async function* chunks(page: AuditPage): AsyncGenerator<string> {
    yield auditCsv(page.entries, { header: true });
    while (page.entries.length === ROWS_AT_ONCE) {
      await setImmediate();
      page = await pageAfter(page.entries[ROWS_AT_ONCE - 1].id);
      yield auditCsv(page.entries, { header: false });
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
      roles: ['admin'],
      input: z.strictObject({ ...filters, before: cursor, limit: pageSize }),
      result: results.auditPage,
      problems: ['not-found'],
      handle: ({ input }) => gallery.audit(input),
    }),
    defineRoute({
      operation: 'exportAudit',
      method: 'get',
      path: '/v1/audit.csv',
      summary: 'All events that pass the filters, oldest first, as CSV',
      roles: ['admin'],
      input: z.strictObject(filters),
      mediaType: 'text/csv',
      result: z.instanceof(Readable),
      problems: ['not-found'],
      handle: ({ input }) => csvOf(gallery, input),
    }),
    defineRoute({
      operation: 'pruneAudit',
      method: 'post',
      path: '/v1/audit/prune',
      summary: 'Delete old events, and record that',
      roles: ['admin'],
      input: z.strictObject({}),
      body: z.strictObject({ before: moment('Events before this time go.') }),
      result: results.pruning,
      handle: ({ caller, body }) => gallery.pruneAudit(body.before, { actor: caller.id }),
    }),
  ];
}
