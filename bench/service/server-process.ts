// A real `veingraph serve` on a scratch gallery, and a client for it that is light enough to share its cores.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import http from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { type Gallery, openGallery } from '../../gallery/gallery.js';
import { packagePath } from '../../src/util/package.js';

/** So high that the limits are counted, as in service, but never reached. */
const FAILURES_ALLOWED = '1000000000';
const REQUEST_TIMEOUT_MS = 60_000;

export interface Answer {
  readonly status: number;
  readonly body: string;
}

export interface Sending {
  readonly key?: string;
  readonly body?: Uint8Array;
  readonly type?: string;
}

export interface ServerProcess {
  readonly url: string;
  send(method: string, path: string, sending?: Sending): Promise<Answer>;
  stop(): Promise<void>;
}

export async function formOf(parts: readonly (readonly [name: string, image: Uint8Array])[]): Promise<Sending> {
  const form = new FormData();
  for (const [name, image] of parts) form.append(name, new Blob([new Uint8Array(image)]));
  const encoded = new Response(form);
  return { type: encoded.headers.get('content-type') ?? '', body: new Uint8Array(await encoded.arrayBuffer()) };
}

/** A place for a gallery that another process opens too, so that its key has to be in a file. */
export async function withScratchFile<T>(job: (db: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), 'veingraph-bench-'));
  return job(join(folder, 'bench.db')).finally(() => rm(folder, { recursive: true, force: true }));
}

export async function withGalleryAt<T>(db: string, model: string, job: (gallery: Gallery) => Promise<T>): Promise<T> {
  const gallery = await openGallery({ db, model, create: true });
  return job(gallery).finally(() => gallery.close());
}

export async function startServerProcess(db: string, workers: number, model: string): Promise<ServerProcess> {
  const limits = [
    '--key-failures',
    FAILURES_ALLOWED,
    '--subject-failures',
    FAILURES_ALLOWED,
    '--key-unusable',
    FAILURES_ALLOWED,
  ];
  const options = ['--json', '--port', '0', '--db', db, '--workers', String(workers), '--model', model, ...limits];
  const child = spawn(process.execPath, [packagePath('dist/app/cli/main.js'), 'serve', ...options]);
  const exited = once(child, 'exit');
  // The log is written and read, as in service; only its errors are of interest.
  createInterface(child.stderr).on('line', (line) => line.includes('"level":"info"') || console.error(line));
  const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), exited.then(() => ['{}'])]);
  const { url } = JSON.parse(line) as { url?: string };
  if (!url) throw new Error('The server did not start.');

  const agent = new http.Agent({ keepAlive: true });
  return {
    url,
    async send(method, path, { key, body, type } = {}) {
      const headers = { ...(key && { authorization: `Bearer ${key}` }), ...(type && { 'content-type': type }) };
      const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
      const [response] = await once(http.request(url + path, { method, headers, agent, signal }).end(body), 'response');
      return { status: response.statusCode, body: await text(response) };
    },
    async stop() {
      agent.destroy();
      child.kill('SIGTERM');
      await exited;
    },
  };
}
