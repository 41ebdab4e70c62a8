// Routes for those who run the service.
import { Registry } from 'prom-client';
import { z } from 'zod';
import { StoreUnavailableError } from '../../../db/errors.js';
import type { Gallery } from '../../../gallery/gallery.js';
import { VERSION } from '../../../src/util/package.js';
import { WELL_ENROLLED_SAMPLES } from '../../../verify/limits.js';
import { route } from '../route.js';
import * as results from '../schemas/results.js';

/** A store that hangs must not make the check hang too. */
const PATIENCE_MS = 2000;

/** Resolves if a decision could be made and recorded now. */
export function checkHealth(gallery: Gallery): Promise<{ status: 'ok' }> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new StoreUnavailableError('The store does not answer.')), PATIENCE_MS);
    gallery
      .health()
      .then(() => resolve({ status: 'ok' }), reject)
      .finally(() => clearTimeout(timer));
  });
}

export const operationRoutes = [
  route.get('/v1/status', {
    operation: 'getStatus',
    summary: "The gallery's size, the model, the thresholds and the key in use",
    result: results.status,
    async handle({ gallery, recogniser, settings, demo, caller }) {
      const { fmr, fpir, minQuality } = settings;
      return {
        ...(await gallery.stats()),
        version: VERSION,
        model: recogniser.model,
        fmr,
        fpir,
        minQuality,
        wellEnrolledAt: WELL_ENROLLED_SAMPLES,
        key: caller,
        clockFault: await gallery.clockFault(),
        demo,
      };
    },
  }),
  route.post('/v1/clock/accept', {
    operation: 'acceptClock',
    summary: "Take this server's clock as right, although it is behind the audit trail",
    handle: ({ gallery, caller }) => gallery.acceptClock({ actor: caller.id }),
  }),
  route.get('/metrics', {
    operation: 'getMetrics',
    summary: "This process's metrics, for Prometheus",
    roles: ['admin', 'monitor'],
    input: z.object({}),
    mediaType: Registry.PROMETHEUS_CONTENT_TYPE,
    result: z.string(),
    handle: ({ metrics }) => metrics.registry.metrics(),
  }),
  route.get('/healthz', {
    operation: 'getHealth',
    summary: 'Whether this server can make decisions now',
    roles: 'anyone',
    input: z.object({}),
    result: z.object({ status: z.literal('ok') }),
    problems: ['unavailable'],
    handle: ({ gallery }) => checkHealth(gallery),
  }),
];
