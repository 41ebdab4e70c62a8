// One line per request. URLs, headers, bodies and error messages may all hold names or keys, so none of them is logged.
import { randomUUID } from 'node:crypto';
import { isIP } from 'node:net';
import type { RequestHandler } from 'express';
import type { Logger } from 'pino';
import { DamagedGalleryError, StoreUnavailableError } from '../../db/errors.js';
import type { ServerMetrics } from './metrics.js';

/** nginx's code for a request whose connection closed before the answer. */
const CLIENT_LEFT = 499;

/** These would drown the rest of the log. */
const FREQUENT = ['/v1/guide', '/v1/health', '/v1/doors', '/v1/loans/{loan}/frame'];

/** The class, code and stack frames of an error and its causes. Only the store's messages are known to be nameless. */
export function describeError(error: unknown, depth = 3): object {
  if (!(error instanceof Error)) return { type: typeof error };
  const { name, code, cause, message, stack = '' } = error as NodeJS.ErrnoException;
  // The stack begins with the message, whose own lines may look like frames.
  const frames = stack.split('\n').slice(message.split('\n').length);
  return {
    type: name,
    code,
    message: error instanceof StoreUnavailableError || error instanceof DamagedGalleryError ? message : undefined,
    frames: frames.filter((line) => line.startsWith('    at ')).map((line) => line.trim()),
    cause: cause !== undefined && depth > 0 ? describeError(cause, depth - 1) : undefined,
  };
}

export function observeRequests(logger: Logger, metrics: ServerMetrics): RequestHandler {
  return (request, response, next) => {
    const started = performance.now();
    const id = randomUUID();
    const client = isIP(request.ip ?? '') ? request.ip : undefined;
    response.set('X-Request-Id', id);
    response.once('close', () => {
      const ms = performance.now() - started;
      const { route = 'unknown', caller, problem, error } = response.locals;
      const labels = {
        method: request.method,
        route,
        status: response.writableEnded ? response.statusCode : CLIENT_LEFT,
      };
      metrics.requests.observe(labels, ms / 1000);
      const routine = labels.status < 400 && (!route.startsWith('/v1/') || FREQUENT.includes(route));
      const level = error ? 'error' : routine ? 'debug' : 'info';
      logger[level]({ id, ...labels, ms: Math.round(ms), client, keyId: caller?.id, problem, error }, 'request');
    });
    next();
  };
}
