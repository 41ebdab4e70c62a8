// Handles a request in order: key, role, upload, input, work, answer. No body is read before the key and role pass.
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { Request, RequestHandler, Response, Router } from 'express';
import type { z } from 'zod';
import type { Gallery } from '../../gallery/gallery.js';
import { groupBy } from '../../src/util/group-by.js';
import { authenticate, type Caller } from './api-keys.js';
import { Problem } from './problems.js';
import type { Route } from './route.js';
import type { Service } from './service.js';
import { MEBIBYTE, readJson, readUpload, type Upload } from './upload.js';

const NOBODY: Caller = { id: 'nobody', role: 'monitor', label: null, groups: [] };
const NO_UPLOAD: Upload = { images: [], fields: {} };

async function authorise(route: Route, gallery: Gallery, request: Request, response: Response): Promise<Caller> {
  if (route.roles === 'anyone') return NOBODY;
  const key = /^Bearer +(\S+)$/i.exec(request.get('authorization') ?? '')?.[1];
  const caller = key === undefined ? null : await authenticate(gallery, key);
  if (!caller) {
    const detail = key === undefined ? 'Send "Authorization: Bearer <key>".' : 'The key is unknown or was revoked.';
    response.set('WWW-Authenticate', 'Bearer realm="veingraph"');
    throw new Problem('unauthorised', detail);
  }
  response.locals.caller = caller;
  if (route.roles.includes(caller.role)) return caller;
  throw new Problem('forbidden', `This needs the role ${route.roles.join(' or ')}; the key has ${caller.role}.`);
}

function parse<T>(schema: z.ZodType<T>, value: unknown): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(({ path, message }) => [...path, message].join(': '));
  throw new Problem('bad-request', faults.join('; '));
}

function parseInput(schema: z.ZodObject, ...sources: object[]): Record<string, unknown> {
  const entries = sources.flatMap((source) => Object.entries(source));
  const repeated = entries.find(
    ([name, value], index) => Array.isArray(value) || entries.findIndex(([other]) => other === name) < index,
  );
  if (repeated) throw new Problem('bad-request', `${repeated[0]}: given more than once`);
  return parse(schema, Object.fromEntries(entries));
}

/** A weak tag is left as it is, and so matches nothing, as RFC 9110 asks. */
function versionsOf(ifMatch: string | undefined): string[] | undefined {
  if (ifMatch === undefined) return undefined;
  const tags = ifMatch.split(',').map((tag) => tag.trim());
  if (tags.every((tag) => /^(\*|(W\/)?"[^"]*")$/.test(tag))) return tags.map((tag) => tag.replace(/^"(\w+)"$/, '$1'));
  throw new Problem('bad-request', 'If-Match: give the ETag as it was sent, with its double quotes.');
}

async function answer(route: Route, service: Service, request: Request, response: Response): Promise<void> {
  const departure = new AbortController();
  response.once('close', () => {
    if (!response.writableEnded) departure.abort(new Problem('bad-request', 'The client left.'));
  });
  const { signal } = departure;
  const caller = await authorise(route, service.gallery, request, response);
  await route.admit?.(service, caller);
  const maxBytes = service.settings.maxUpload * MEBIBYTE;
  const { images, fields } = route.images
    ? await service.queue.receive(caller.id, () => readUpload(request, response, route, maxBytes))
    : NO_UPLOAD;
  const input = parseInput(route.input, request.params, request.query, fields);
  const body = route.body && parse(route.body, await readJson(request, response));
  const queued = <T>(job: () => Promise<T>): Promise<T> =>
    service.queue.run(() => (signal.aborted ? Promise.reject(signal.reason) : job()), caller.id);

  const ifVersion = route.conditional ? versionsOf(request.get('if-match')) : undefined;
  const result = await route.handle({ ...service, caller, input, body, images, ifVersion, signal, queued });
  const sent = ((caller.role === 'terminal' && route.terminalResult) || route.result).parse(result);
  response.status(route.changedNothing?.(result) ? 200 : (route.status ?? 200));
  if (route.versioned) {
    response.set('ETag', `"${(sent as { version: string }).version}"`);
    // Samples and locks change under one version, so Express must not answer 304.
    delete request.headers['if-none-match'];
  }
  if (!route.mediaType) response.json(sent);
  else if (sent instanceof Readable) await pipeline(sent, response.type(route.mediaType));
  else response.type(route.mediaType).send(sent);
}

/** Returns a function that resolves once no request is being worked on, whether or not its client still waits. */
export function mountRoutes(router: Router, routes: readonly Route[], service: Service): () => Promise<unknown> {
  const atWork = new Set<Promise<void>>();
  for (const [path, here] of groupBy(routes, ({ path }) => path)) {
    const allowed = here.map((route) => route.method.toUpperCase()).join(', ');
    const dispatch: RequestHandler = (request, response) => {
      response.locals.route = path;
      const method = request.method === 'HEAD' ? 'get' : request.method.toLowerCase();
      const route = here.find((candidate) => candidate.method === method);
      if (!route) {
        response.set('Allow', allowed);
        throw new Problem('method-not-allowed', `Use ${allowed}.`);
      }
      const work = answer(route, service, request, response).finally(() => atWork.delete(work));
      atWork.add(work);
      return work;
    };
    router.all(path.replace(/\{(\w+)\}/g, ':$1'), dispatch);
  }
  return () => Promise.allSettled(atWork);
}
