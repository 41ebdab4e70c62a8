import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import path from 'node:path';
import { createInterface } from 'node:readline';
import sharp from 'sharp';
import { onTestFinished } from 'vitest';
import { FilmCamera, pictureOf } from '../../research/synthetic/film.js';
import { CLI } from './cli.js';
import { eventually } from './eventually.js';

/** A small frame of one grey level. Every other pixel has the sensor's noise, which tells frames apart. */
export function flatFrame(level, noise, at) {
  const [width, height] = [32, 24];
  const data = new Uint8Array(width * height).map((_, i) => level + (i % 2) * (1 + (noise % 2)));
  return { data, width, height, at };
}

/** Makes a self-signed certificate for loopback, or for another `name`. */
export function certificateIn(folder, name = 'IP:127.0.0.1') {
  const [file, keyFile] = ['cert.pem', 'cert.key'].map((own) => path.join(folder, own));
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=site -addext subjectAltName=${name}`;
  execFileSync('openssl', [...request.split(' '), '-out', file, '-keyout', keyFile], { stdio: 'ignore' });
  return { file, keyFile, pem: readFileSync(file, 'utf8'), key: readFileSync(keyFile) };
}

/** Serves on a free port of loopback until the test ends, and resolves with the address. */
export async function httpServer(handler, certificate?) {
  const secure = certificate && https.createServer({ cert: certificate.pem, key: certificate.key }, handler);
  const server = (secure ?? http.createServer(handler)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `${secure ? 'https' : 'http'}://127.0.0.1:${server.address().port}`;
}

/**
 * A network camera that sends Motion JPEG of whatever the test shows it. `mode` may be set to `frozen` or `stalled`, and
 * `link` to the share of the stream that gets through.
 */
export async function networkCamera(sampleImage) {
  const sample = await pictureOf(await sampleImage);
  const film = new FilmCamera(sample);
  const raw = { width: sample.width, height: sample.height, channels: 1 };
  let frames = [];
  let count = 0;
  const camera = {
    mode: 'live',
    link: Infinity,
    connections: 0,
    /** With no image, the empty scene. `away` is the share of the hand that is out of view. */
    async show(image?, away?) {
      const hand = image && (await pictureOf(await image));
      const encode = () => sharp(film.frame(hand, away), { raw }).jpeg({ quality: 95 }).toBuffer();
      frames = await Promise.all(Array.from({ length: 12 }, encode));
    },
    url: await httpServer((_, response) => {
      camera.connections++;
      response.writeHead(200, { 'content-type': 'multipart/x-mixed-replace; boundary=frame' });
      let backlog = Buffer.alloc(0);
      const timer = setInterval(() => {
        if (camera.mode === 'stalled') return;
        const jpeg = frames[camera.mode === 'frozen' ? 0 : count++ % frames.length];
        const header = `--frame\r\nContent-Type: image/jpeg\r\nContent-Length: ${jpeg.length}\r\n\r\n`;
        backlog = Buffer.concat([backlog, Buffer.from(header), jpeg, Buffer.from('\r\n')]);
        const carried = backlog.subarray(0, camera.link * jpeg.length);
        response.write(carried);
        backlog = backlog.subarray(carried.length);
      }, 100);
      response.on('close', () => clearInterval(timer));
    }),
  };
  await camera.show();
  return camera;
}

/** Runs the built terminal until the test ends. Its timeout is long, because test machines are often overloaded. */
export function startTerminal(args, env = {}, onEnd = onTestFinished) {
  const child = spawn(process.execPath, [CLI, 'terminal', '--json', '--timeout', '30', ...args], {
    env: { ...process.env, ...env },
  });
  const exited = once(child, 'close').then(([code]) => code);
  const stop = () => (child.kill(), exited);
  onEnd(stop);
  let seen = 0;
  const terminal = {
    child,
    exited,
    stop,
    events: [],
    stderr: '',
    /** Waits for the first event of this name after the one that was last waited for. */
    async next(name) {
      const find = () => terminal.events.findIndex(({ event }, index) => index >= seen && event === name);
      await eventually(() => find() >= 0 || terminal).toBe(true);
      seen = find() + 1;
      return terminal.events[seen - 1];
    },
    /** The decisions so far: a subject for each match, and null for each failure. */
    verdicts: () =>
      terminal.events.filter(({ event }) => event?.endsWith('match')).map(({ subject = null }) => subject),
  };
  createInterface(child.stdout).on('line', (line) => terminal.events.push(JSON.parse(line)));
  child.stderr.on('data', (data) => (terminal.stderr += data));
  return terminal;
}
