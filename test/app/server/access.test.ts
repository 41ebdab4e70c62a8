import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, it } from 'vitest';
import { revokeKey } from '../../../app/server/api-keys.js';
import { clientOf, hand, scratchServers } from '../../support/service.js';

const start = scratchServers({ lasting: true });

/** Written out here, so that a route cannot open itself to a role unnoticed. */
const GUARDED = {
  'POST /v1/subjects/{id}/samples': ['admin'],
  'POST /v1/subjects/{id}/verify': ['admin', 'terminal'],
  'POST /v1/identify': ['admin', 'terminal'],
  'POST /v1/guide': ['admin', 'terminal'],
  'POST /v1/compare': ['admin'],
  'POST /v1/inspect': ['admin'],
  'GET /v1/subjects': ['admin'],
  'POST /v1/subjects': ['admin'],
  'GET /v1/subjects/{id}': ['admin'],
  'DELETE /v1/subjects/{id}': ['admin'],
  'DELETE /v1/subjects/{id}/samples/{sampleId}': ['admin'],
  'PATCH /v1/subjects/{id}': ['admin'],
  'DELETE /v1/subjects/{id}/lock': ['admin'],
  'GET /v1/groups': ['admin'],
  'GET /v1/doors': ['admin'],
  'POST /v1/health': ['terminal'],
  'POST /v1/aim': ['admin'],
  'POST /v1/doors/{door}/loan': ['admin'],
  'POST /v1/loans/{loan}/frame': ['terminal'],
  'GET /v1/loans/{loan}/frame': ['admin'],
  'DELETE /v1/loans/{loan}': ['admin'],
  'GET /v1/keys': ['admin'],
  'POST /v1/keys': ['admin'],
  'PATCH /v1/keys/{keyId}': ['admin'],
  'DELETE /v1/keys/{keyId}': ['admin'],
  'DELETE /v1/keys/{keyId}/lock': ['admin'],
  'GET /v1/audit': ['admin', 'reader'],
  'GET /v1/audit.csv': ['admin', 'reader'],
  'GET /v1/audit/actors': ['admin', 'reader'],
  'POST /v1/audit/prune': ['admin'],
  'POST /v1/clock/accept': ['admin'],
  'GET /v1/status': ['admin'],
  'GET /metrics': ['admin', 'monitor'],
};
const OPEN = ['GET /healthz', 'GET /openapi.json'];

let site, revoked, clients;

beforeAll(async () => {
  site = await start();
  await site.enrol('subject-1', 1);
  clients = {
    admin: site.admin,
    terminal: site.terminal,
    monitor: await site.client('monitor'),
    reader: await site.client('reader'),
  };
  revoked = await site.client('admin');
  expect((await revoked.get('/v1/subjects')).status).toBe(200);
  await revokeKey(site.gallery, revoked.id);
});

function call(client, route, subject = 'subject-1') {
  const [method, path] = route.split(' ');
  return client.send(
    method,
    path.replace('{id}', subject).replace(/\{\w+\}/, '1'),
    method === 'POST' ? hand(1, 1) : undefined,
  );
}

it('lists here every route that the server has', async () => {
  const { paths } = (await site.nobody.get('/openapi.json')).body;
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
  );
  expect(routes.sort()).toEqual([...Object.keys(GUARDED), ...OPEN].sort());
});

describe.each(Object.entries(GUARDED))('%s', (route, roles) => {
  it('refuses no key, a revoked key and a key with the wrong secret', async () => {
    const forged = clientOf(site.url, site.admin.key.replace(/[0-9a-f]{64}$/, '0'.repeat(64)));
    for (const client of [site.nobody, revoked, forged]) {
      const { status, headers, body } = await call(client, route);
      expect(status).toBe(401);
      expect(headers.get('www-authenticate')).toMatch(/^Bearer/);
      expect(headers.get('content-type')).toMatch(/^application\/problem\+json/);
      expect(body).toEqual({
        type: 'urn:veingraph:problem:unauthorised',
        title: expect.any(String),
        status: 401,
        detail: expect.any(String),
      });
    }
    expect((await site.gallery.stats()).samples).toBe(1);
  });

  it('refuses the wrong role, alike for a subject who exists and one who does not', async () => {
    for (const role of Object.keys(clients).filter((role) => !roles.includes(role))) {
      const known = await call(clients[role], route);
      expect(known.status).toBe(403);
      expect((await call(clients[role], route, 'nobody')).text).toBe(known.text);
    }
    expect((await site.gallery.stats()).samples).toBe(1);
  });

  it('lets the right roles in', async () => {
    for (const role of roles)
      expect([200, 204, 400, 404, 409, 413]).toContain((await call(clients[role], route, 'nobody')).status);
  });
});

it.each(OPEN)('%s needs no key, and minds no bad one', async (route) => {
  for (const client of [site.nobody, revoked, site.terminal]) expect((await call(client, route)).status).toBe(200);
});

it('takes a key only as a bearer token, in any letter case of the scheme', async () => {
  const status = async (authorization) =>
    (await site.nobody.send('GET', '/v1/subjects', undefined, { authorization })).status;
  expect(await status(`bearer ${site.admin.key}`)).toBe(200);
  expect(await status(`Basic ${site.admin.key}`)).toBe(401);
  expect(await status(site.admin.key)).toBe(401);
  expect((await site.nobody.get(`/v1/subjects?key=${site.admin.key}`)).status).toBe(401);
  expect((await site.nobody.send('HEAD', '/v1/subjects/subject-1')).status).toBe(401);
});

it('stores no secret', () => {
  const stored = Buffer.concat([site.db, `${site.db}-wal`].map((file) => readFileSync(file)));
  const secret = site.admin.key.split('_').at(-1);
  expect(stored.includes(site.admin.id)).toBe(true);
  expect(stored.includes(secret) || stored.includes(Buffer.from(secret, 'hex'))).toBe(false);
});

it('serves the console under a strict policy, and none of its sources', async () => {
  const page = await site.nobody.get('/');
  expect(page.text).toContain('console/main.js');
  expect(page.headers.get('content-security-policy')).toMatch(/^default-src 'none';script-src 'self';style-src 'self'/);
  expect((await site.nobody.get('/console/styles/base.css')).status).toBe(200);
  expect((await site.nobody.send('GET', '/', undefined, { range: 'bytes=99999-' })).body).toMatchObject({
    status: 400,
  });
  for (const file of ['main.ts', 'main.d.ts', '..%2Fserver%2Fapp.js', '%.js']) {
    expect([400, 404]).toContain((await site.nobody.get(`/console/${file}`)).status);
  }
});

it('lets no cache keep an answer, and no other site read one', async () => {
  const { headers } = await site.admin.send('GET', '/v1/subjects', undefined, { origin: 'https://other.example' });
  expect(headers.get('cache-control')).toBe('no-store');
  expect(headers.has('access-control-allow-origin')).toBe(false);
});
