import { z } from 'zod';
import { openApiDocument } from '../openapi.js';
import { Problem } from '../problems.js';
import { bytes, route, type Route } from '../route.js';
import { auditRoutes } from './audit.js';
import { identifyRoute, verifyRoute } from './decisions.js';
import { doorRoutes } from './doors.js';
import { compareRoute, guideRoute, inspectRoute } from './images.js';
import { keyRoutes } from './keys.js';
import { operationRoutes } from './operations.js';
import { subjectRoutes } from './subjects.js';

const demoRoute = route.get('/v1/demo/captures/{id}', {
  operation: 'getDemoCapture',
  summary: 'A new capture of a synthetic hand',
  input: z.strictObject({ id: z.string() }),
  mediaType: 'image/png',
  result: bytes,
  handle({ demo, input, queued }) {
    const hand = demo?.find(({ id }) => id === input.id);
    if (!hand) throw new Problem('not-found', 'The demo has no such hand.');
    return queued(() => hand.capture());
  },
});

export function allRoutes(isDemo: boolean): Route[] {
  const routes = [
    verifyRoute,
    identifyRoute,
    guideRoute,
    compareRoute,
    inspectRoute,
    ...subjectRoutes,
    ...keyRoutes,
    ...doorRoutes,
    ...auditRoutes,
    ...operationRoutes,
    ...(isDemo ? [demoRoute] : []),
    route.get('/openapi.json', {
      operation: 'getOpenApi',
      summary: 'This document',
      roles: 'anyone',
      input: z.object({}),
      result: z.record(z.string(), z.unknown()),
      handle: async () => document,
    }),
  ];
  const document: Record<string, unknown> = openApiDocument(routes);
  return routes;
}
