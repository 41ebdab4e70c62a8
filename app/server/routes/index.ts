import { z } from 'zod';
import { openApiDocument } from '../openapi.js';
import { Problem } from '../problems.js';
import { route, type Route } from '../route.js';
import type { DemoHand, Service } from '../service.js';
import { auditRoutes } from './audit.js';
import { identifyRoute, verifyRoute } from './decisions.js';
import { doorRoutes } from './doors.js';
import { compareRoute, guideRoute, inspectRoute } from './images.js';
import { keyRoutes } from './keys.js';
import { operationRoutes } from './operations.js';
import { subjectRoutes } from './subjects.js';

function demoRoute(hands: readonly DemoHand[]): Route {
  return route.get('/v1/demo/captures/{id}', {
    operation: 'getDemoCapture',
    summary: 'A new capture of a synthetic hand',
    input: z.strictObject({ id: z.string() }),
    mediaType: 'image/png',
    result: z.instanceof(Uint8Array as new () => Uint8Array),
    problems: ['not-found'],
    handle({ input, queued }) {
      const hand = hands.find(({ id }) => id === input.id);
      if (!hand) throw new Problem('not-found', 'The demo has no such hand.');
      return queued(() => hand.capture());
    },
  });
}

export function allRoutes(service: Service): Route[] {
  const routes = [
    verifyRoute(service),
    identifyRoute(service),
    guideRoute(service),
    compareRoute(service),
    inspectRoute(service),
    ...subjectRoutes(service),
    ...keyRoutes(service),
    ...doorRoutes(service),
    ...auditRoutes(service),
    ...operationRoutes(service),
    ...(service.demo ? [demoRoute(service.demo)] : []),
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
