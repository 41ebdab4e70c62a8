import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { createInterface } from 'node:readline';
import sharp from 'sharp';
import { afterAll, afterEach } from 'vitest';
import { openGallery } from '../../gallery/gallery.js';
import { createKey } from '../../app/server/api-keys.js';
import { startServer } from '../../app/server/server.js';
import { DEFAULT_SETTINGS } from '../../app/server/settings.js';
import { openRecogniser } from '../../src/engine/open.js';
import { syntheticPng } from '../../research/synthetic/capture.js';
import { CLI } from './cli.js';
import { scratchFolders } from './data.js';

/** Synthetic hands with clear veins, so that no test rests on a narrow match. */
const CLEAR_HANDS = [1, 3, 10, 12, 13, 20];
const rendered = new Map();

/** One capture of hand 1 to 6, as a PNG. */
export function hand(number, capture = 0) {
  const id = `${number}/${capture}`;
  if (!rendered.has(id)) rendered.set(id, syntheticPng(CLEAR_HANDS[number - 1], capture));
  return rendered.get(id);
}

export const darkImage = async () =>
  sharp(await hand(1))
    .linear(0)
    .png()
    .toBuffer();

/** A multipart form: bytes become files, text becomes fields, and an array becomes several parts. */
export function formOf(parts) {
  const form = new FormData();
  for (const [name, value] of Object.entries(parts).flatMap(([name, all]) => [all].flat().map((one) => [name, one])))
    form.append(name, typeof value === 'string' ? value : new Blob([value]));
  return form;
}

export function clientOf(url, key?) {
  const send = async (method, route, body?, headers = {}) => {
    const authorization = key && { authorization: `Bearer ${key}` };
    const response = await fetch(url + route, { method, body: await body, headers: { ...authorization, ...headers } });
    const text = await response.text();
    const isJson = text && response.headers.get('content-type')?.includes('json');
    return { status: response.status, headers: response.headers, text, body: isJson ? JSON.parse(text) : undefined };
  };
  return {
    key,
    send,
    get: (route) => send('GET', route),
    post: (route, body?, headers?) => send('POST', route, body, headers),
    patch: (route, json, headers?) => send('PATCH', route, JSON.stringify(json), headers),
    delete: (route, headers?) => send('DELETE', route, undefined, headers),
  };
}

/** Starts a request by hand, for what `fetch` cannot do: stalling, and leaving a body unsent. */
export async function rawRequest(url, requestLine, headers) {
  const { hostname, port } = new URL(url);
  const socket = net.connect(Number(port), hostname);
  await once(socket, 'connect');
  const lines = Object.entries({ Host: hostname, ...headers }).map(([name, value]) => `${name}: ${value}\r\n`);
  socket.write(`${requestLine} HTTP/1.1\r\n${lines.join('')}\r\n`);
  const closed = new Promise((resolve) => socket.once('close', resolve));
  const request = { socket, received: '', closed };
  socket.on('data', (data) => (request.received += data)).on('error', () => undefined);
  return request;
}

/** The real engine, with a gate before its extractions that a test can shut. */
function gated(engine) {
  let gate = Promise.resolve();
  const after =
    (name) =>
    async (...inputs) =>
      gate.then(() => engine[name](...inputs));
  return {
    ...engine,
    threads: 1,
    extract: after('extract'),
    capture: after('capture'),
    close: async () => undefined,
    /** Returns the function that opens the gate again. */
    hold() {
      let release;
      gate = new Promise((resolve) => (release = resolve));
      return release;
    },
  };
}

/**
 * Call at the top of a test file; returns a function that starts a server in this process, on a new gallery unless
 * `db` is given. Servers are stopped after each test, or with `lasting` after the file's last.
 */
export function scratchServers({ lasting = false } = {}) {
  const scratch = scratchFolders();
  const stops = [];
  let engine;
  afterAll(async () => (await engine)?.close());
  (lasting ? afterAll : afterEach)(() => Promise.all(stops.splice(0).map((stop) => stop())));

  return async ({ db = path.join(scratch(), 'site.db'), ...settings } = {}) => {
    const recogniser = gated(await (engine ??= openRecogniser()));
    const gallery = await openGallery({ db, create: true, recogniser });
    const lines = [];
    const log = { write: (line) => lines.push(line) };
    const server = await startServer(
      gallery,
      { ...DEFAULT_SETTINGS, port: 0, logLevel: 'debug', ...settings },
      { log },
    );
    stops.push(() => server.close().then(() => gallery.close()));

    const client = async (role, options?) => {
      const { key, id } = await createKey(gallery, role, options);
      return { ...clientOf(server.url, key), id };
    };
    const [admin, terminal] = [await client('admin'), await client('terminal')];
    const enrol = async (subject, number) => gallery.enroll(subject, await hand(number));
    return {
      ...server,
      db,
      gallery,
      recogniser,
      log: lines,
      client,
      admin,
      terminal,
      nobody: clientOf(server.url),
      enrol,
    };
  };
}

/** Call at the top of a test file; returns a function that runs the built CLI until it has printed its URL. */
export function serverProcesses() {
  const children = [];
  afterAll(() => children.forEach((child) => child.kill('SIGKILL')));

  return async (args, env = {}) => {
    const child = spawn(process.execPath, [CLI, ...args, '--json', '--port', '0'], {
      env: { ...process.env, ...env },
    });
    children.push(child);
    const output = { stderr: '' };
    child.stderr.on('data', (data) => (output.stderr += data));
    const exited = once(child, 'close').then(([code]) => code);
    const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), exited.then(() => ['{}'])]);
    const printed = JSON.parse(line);
    if (!printed.url) throw new Error(`The server did not start: ${output.stderr}`);
    const stop = () => {
      child.kill('SIGTERM');
      return exited;
    };
    const key = printed.keyFile ? readFileSync(printed.keyFile, 'utf8').trim() : printed.key;
    return { ...printed, printed, key, child, output, stop };
  };
}
