import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { syntheticPng } from '../../../research/synthetic/capture.js';
import { CLI } from '../../support/cli.js';
import { names, open, range } from '../../support/gallery.js';
import { ownServer, postgresPlaces } from '../../support/postgres.js';
import { clientOf, hand } from '../../support/service.js';

const newPlace = postgresPlaces();

/** A `veingraph serve` process that is told of its gallery through the environment alone. */
async function serve({ db, keyFile }) {
  const child = spawn(
    process.execPath,
    [CLI, 'serve', '--json', '--port', '0', '--workers', '1', '--log-level', 'debug'],
    {
      cwd: path.dirname(keyFile),
      env: { ...process.env, VEINGRAPH_DB: db, VEINGRAPH_KEY_FILE: keyFile },
    },
  );
  const server = { log: '', kill: () => child.kill('SIGKILL') };
  onTestFinished(() => void server.kill());
  child.stderr.on('data', (data) => (server.log += data));
  const failed = once(child, 'close').then(() => [JSON.stringify({ error: server.log })]);
  const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), failed]);
  expect(JSON.parse(line)).toHaveProperty('url');
  const { url, keyFile: adminKeyFile } = JSON.parse(line);
  return Object.assign(server, { url, key: adminKeyFile && readFileSync(adminKeyFile, 'utf8').trim() });
}

/** Starts two at the same moment on an empty database. */
async function twoServers(place) {
  const servers = await Promise.all([serve(place), serve(place)]);
  const keys = servers.flatMap(({ key }) => key ?? []);
  expect(keys).toHaveLength(1);
  return servers.map((server) => ({ ...server, ...clientOf(server.url, keys[0]) }));
}

const enrol = (server, subject, image) => server.post(`/v1/subjects/${subject}/samples`, image);
const whose = async (server, number) => (await server.post('/v1/identify?fpir=1e-5', hand(number, 1))).body.match;

test('two servers start together, see each other at once, and store one hand once', async () => {
  const [one, other] = await twoServers(await newPlace());
  expect((await enrol(one, 'subject-1', hand(1))).status).toBe(201);
  expect(await whose(other, 1)).toBe('subject-1');
  expect((await other.delete('/v1/subjects/subject-1')).status).toBe(204);
  expect(await whose(one, 1)).toBe(null);

  for (const number of range(4, 2)) {
    const image = await hand(number);
    const answers = await Promise.all([enrol(one, `first-${number}`, image), enrol(other, `second-${number}`, image)]);
    expect(answers.map(({ status }) => status).sort()).toEqual([201, 409]);
  }
  expect((await one.get('/v1/subjects')).body.subjects).toHaveLength(4);
});

test('a server killed under load loses nothing that it acknowledged, and the other goes on', async () => {
  const place = await newPlace();
  const [doomed, survivor] = await twoServers(place);
  const images = await Promise.all(range(24).map((number) => syntheticPng(100 + number, 0, 'fist', { veins: 1.5 })));
  const acknowledged = new Map([
    [doomed, []],
    [survivor, []],
  ]);
  let cutOff = 0;
  const client = async (first) => {
    const server = first % 2 ? doomed : survivor;
    for (let number = first; number < images.length; number += 6) {
      const answer = await enrol(server, `subject-${number}`, images[number]).catch(() => void cutOff++);
      if (answer?.status === 201) acknowledged.get(server).push(`subject-${number}`);
      if (acknowledged.get(doomed).length >= 4) doomed.kill();
    }
  };
  await Promise.all(range(6).map(client));
  expect(cutOff).toBeGreaterThan(0);
  expect((await enrol(survivor, 'afterwards', hand(1))).status).toBe(201);

  const gallery = await open(place, { recogniser: undefined });
  expect(await names(gallery)).toEqual(expect.arrayContaining([...acknowledged.values()].flat()));
  expect((await gallery.check()).problems).toEqual([]);
});

test('while the database restarts, requests get 503 and never "no match", and service returns unaided', async () => {
  const { db, pgCtl } = await ownServer();
  const server = await serve({ ...(await newPlace()), db });
  const client = clientOf(server.url, server.key);
  await enrol(client, 'subject-1', hand(1));

  const answers = new Set();
  const ask = async (route) => {
    const { status, body, text } = await client.post(route, hand(1, 1));
    expect(text).not.toContain(new URL(db).password);
    answers.add(status === 200 ? body.match : status);
    return status;
  };
  const routes = ['/v1/identify', '/v1/subjects/subject-1/verify'];
  for (const mode of ['fast', 'immediate']) {
    let restarting = true;
    const load = routes.map(async (route) => {
      while (restarting) await ask(route);
    });
    await pgCtl('stop', '--mode', mode);
    expect([await ask(routes[0]), await ask(routes[1]), (await client.get('/healthz')).status]).toEqual([
      503, 503, 503,
    ]);
    await pgCtl('start');
    await expect.poll(() => ask(routes[0]), { timeout: 60_000 }).toBe(200);
    restarting = false;
    await Promise.all(load);
  }
  await ask(routes[1]);
  expect(answers).toEqual(new Set([503, 'subject-1', true]));
  expect(server.log).not.toContain(new URL(db).password);
});
