import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import https from 'node:https';
import net from 'node:net';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { DEFAULT_SETTINGS } from '../../../app/server/settings.js';
import { planTransport } from '../../../app/server/transport.js';
import { scratchFolders } from '../../support/data.js';
import { hand, scratchServers } from '../../support/service.js';

const scratch = scratchFolders();
const start = scratchServers();
const plan = (settings) => planTransport({ ...DEFAULT_SETTINGS, ...settings });

function certificate() {
  const folder = scratch();
  const [tlsCert, tlsKey] = ['cert.pem', 'cert.key'].map((name) => path.join(folder, name));
  const request = 'req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-out', tlsCert, '-keyout', tlsKey], { stdio: 'ignore' });
  return { tlsCert, tlsKey };
}

describe('hosts', () => {
  it.each([DEFAULT_SETTINGS.host, 'localhost', '127.0.0.2', '::1'])('allows plain HTTP on %s', async (host) => {
    expect((await plan({ host })).address).toMatch(/^(127\.|::1$)/);
  });

  it.each(['0.0.0.0', '::', '192.0.2.1', '::ffff:192.0.2.1'])('needs TLS or a declared proxy on %s', async (host) => {
    await expect(plan({ host })).rejects.toThrow(/--tls-cert.*--behind-proxy/);
    expect((await plan({ host, behindProxy: true })).address).toBe(host);
  });

  it('does not take an empty host for every interface', () => expect(plan({ host: '' })).rejects.toThrow('empty'));

  it('says when the port is in use', async () => {
    const port = Number(new URL((await start()).url).port);
    await expect(start({ port })).rejects.toThrow('the port is in use');
  });
});

describe.skipIf(spawnSync('openssl', ['version']).error)('TLS', () => {
  it('serves HTTPS, and nothing in the clear', async () => {
    const files = certificate();
    const { url } = await start(files);
    const [response] = await once(https.get(`${url}/healthz`, { ca: readFileSync(files.tlsCert) }), 'response');
    expect(response.resume().statusCode).toBe(200);
    expect(response.headers['strict-transport-security']).toMatch(/max-age/);
    await expect(fetch(`${url.replace('https', 'http')}/healthz`)).rejects.toThrow();
    expect((await plan({ ...files, host: '0.0.0.0' })).tls).toBeDefined();
  });

  it('names the files that do not make a pair', async () => {
    const [one, other] = [certificate(), certificate()];
    await expect(plan({ tlsCert: one.tlsCert })).rejects.toThrow('both');
    await expect(plan({ ...one, tlsKey: other.tlsKey })).rejects.toThrow(other.tlsKey);
    await expect(plan({ ...one, tlsCert: 'missing.pem' })).rejects.toThrow('missing.pem');
  });
});

it('finishes the requests in flight when it stops, takes no more, and waits for no idle connection', async () => {
  const site = await start();
  const idle = net.connect(Number(new URL(site.url).port), '127.0.0.1').resume();
  const idleClosed = once(idle, 'close');
  const release = site.recogniser.hold();
  const inFlight = [1, 2, 3].map((number) => site.admin.post(`/v1/subjects/subject-${number}/samples`, hand(number)));
  await expect
    .poll(async () => (await site.admin.get('/metrics')).text, { timeout: 60_000 })
    .toContain('{state="waiting"} 1');

  const stopped = site.close();
  await expect(site.nobody.get('/healthz')).rejects.toThrow();
  release();
  expect((await Promise.all(inFlight)).map(({ status, headers }) => [status, headers.get('connection')])).toEqual(
    Array(3).fill([201, 'close']),
  );
  await Promise.all([stopped, idleClosed]);
});
