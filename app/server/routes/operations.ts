// Routes for those who run the service.
import { z } from 'zod';
import { VERSION } from '../../../src/util/package.js';
import { healthCheck } from '../health.js';
import { defineRoute, type Route } from '../route.js';
import { cursor, flag, pageSize } from '../schemas/inputs.js';
import * as results from '../schemas/results.js';
import type { Service } from '../service.js';

export function operationRoutes({ gallery, recogniser, settings, metrics, demo }: Service): Route[] {
  return [
    defineRoute({
      operation: 'readAudit',
      method: 'get',
      path: '/v1/audit',
      summary: 'A page of the audit trail, newest first',
      roles: ['admin'],
      input: z.strictObject({
        subject: z.string().optional().describe("Only this subject's events."),
        action: z
          .string()
          .regex(/^[\w-]+$/)
          .optional()
          .describe('Only this action, such as `verify`.'),
        names: flag('Add the names of subjects who are still enrolled.'),
        before: cursor,
        limit: pageSize,
      }),
      result: results.auditPage,
      problems: ['not-found'],
      handle: ({ input }) => gallery.audit(input),
    }),
    defineRoute({
      operation: 'getStatus',
      method: 'get',
      path: '/v1/status',
      summary: "The gallery's size, the model, the thresholds and the key in use",
      roles: ['admin'],
      input: z.strictObject({}),
      result: results.status,
      async handle({ caller }) {
        const { fmr, fpir } = settings;
        return { ...(await gallery.stats()), version: VERSION, model: recogniser.model, fmr, fpir, key: caller, demo };
      },
    }),
    defineRoute({
      operation: 'getMetrics',
      method: 'get',
      path: '/metrics',
      summary: "This process's metrics, for Prometheus",
      roles: ['admin', 'monitor'],
      input: z.object({}),
      mediaType: metrics.registry.contentType,
      result: z.string(),
      handle: () => metrics.registry.metrics(),
    }),
    defineRoute({
      operation: 'getHealth',
      method: 'get',
      path: '/healthz',
      summary: 'Whether this server can make decisions now',
      roles: 'anyone',
      input: z.object({}),
      result: z.object({ status: z.literal('ok') }),
      problems: ['unavailable'],
      handle: healthCheck(gallery, recogniser.model),
    }),
  ];
}
