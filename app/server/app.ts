import path from 'node:path';
import querystring from 'node:querystring';
import express, { type Express, type RequestHandler, type Router } from 'express';
import helmet from 'helmet';
import type { Logger } from 'pino';
import { packagePath } from '../../src/util/package.js';
import { answerErrors } from './error-handler.js';
import { mountRoutes } from './mount.js';
import { Problem } from './problems.js';
import { observeRequests } from './request-log.js';
import { allRoutes } from './routes/index.js';
import type { Service } from './service.js';

/** Serves the files of one folder that have one of `extensions`, and so none of the sources beside them. */
function filesOf(folder: string, extensions: string[]): RequestHandler {
  const files = express.static(folder, { index: false, redirect: false, cacheControl: false });
  return (request, response, next) =>
    extensions.includes(path.extname(request.path)) ? files(request, response, next) : next();
}

/** The console holds no data, so its files need no key. */
function mountConsole(router: Router): void {
  const root = packagePath('app', 'console');
  router.get(['/', '/console/*file', '/shared/*file'], (_request, response, next) => {
    response.locals.route = 'console';
    next();
  });
  router.get('/', (_request, response) => response.sendFile('index.html', { root, cacheControl: false }));
  router.use('/console', filesOf(root, ['.css', '.svg']), filesOf(packagePath('dist', 'app', 'console'), ['.js']));
  router.use('/shared', filesOf(packagePath('dist', 'app', 'shared'), ['.js']));
}

const NONE = ["'none'"];
const SELF = ["'self'"];

function securityHeaders(encrypted: boolean): RequestHandler {
  return helmet({
    contentSecurityPolicy: {
      useDefaults: false,
      directives: {
        defaultSrc: NONE,
        scriptSrc: SELF,
        styleSrc: SELF,
        connectSrc: SELF,
        imgSrc: [...SELF, 'blob:', 'data:'],
        baseUri: NONE,
        formAction: NONE,
        frameAncestors: NONE,
        // With no policy allowed, the browser refuses `innerHTML` and its kin outright.
        requireTrustedTypesFor: ["'script'"],
        trustedTypes: NONE,
      },
    },
    strictTransportSecurity: encrypted && { includeSubDomains: false },
    xFrameOptions: { action: 'deny' },
  });
}

/** Node's parser alone turns bytes that are not UTF-8 into U+FFFD, which would make one name of two. */
function parseQuery(query: string | null): object {
  decodeURIComponent(query ?? '');
  return querystring.parse(query ?? '');
}

/** `settled` resolves once no request is being worked on. */
export function createApp(service: Service, logger: Logger): { app: Express; settled: () => Promise<unknown> } {
  const { settings, metrics } = service;
  const app = express();
  app.set('query parser', parseQuery);
  app.set('trust proxy', settings.behindProxy ? 1 : false);
  // A client turns ".../samples/.." into ".../", which must not be taken for the subject.
  app.enable('strict routing');
  app.disable('etag');

  app.use(observeRequests(logger, metrics), securityHeaders(Boolean(settings.tlsCert || settings.behindProxy)));
  app.use((_request, response, next) => {
    response.set('Cache-Control', 'no-store');
    next();
  });
  const settled = mountRoutes(app, allRoutes(service.demo !== undefined), service);
  mountConsole(app);
  app.use(() => {
    throw new Problem('not-found', 'There is no such route; /openapi.json lists them. In a name, write "/" as "%2F".');
  });
  app.use(answerErrors);
  return { app, settled };
}
