import path from 'node:path';
import express, { type RequestHandler, type Router } from 'express';
import { packagePath } from '../../src/util/package.js';

/** Serves the files of one folder that have one of `extensions`, and so none of the sources beside them. */
function filesOf(folder: string, extensions: string[]): RequestHandler {
  const files = express.static(folder, { index: false, redirect: false, cacheControl: false });
  return (request, response, next) =>
    extensions.includes(path.extname(request.path)) ? files(request, response, next) : next();
}

/** The console holds no data, so its files need no key. */
export function mountConsole(router: Router): void {
  const root = packagePath('app', 'console');
  router.get(['/', '/console/*file', '/shared/*file'], (_request, response, next) => {
    response.locals.route = 'console';
    next();
  });
  router.get('/', (_request, response) => response.sendFile('index.html', { root, cacheControl: false }));
  router.use('/console', filesOf(root, ['.css', '.svg']), filesOf(packagePath('dist', 'app', 'console'), ['.js']));
  router.use('/shared', filesOf(packagePath('dist', 'app', 'shared'), ['.js']));
}
