import { renameSync } from 'node:fs';
import { describe, expect, it, vi } from 'vitest';
import { StoreUnavailableError } from '../../../db/errors.js';
import { darkImage, formOf, hand, scratchServers } from '../../support/service.js';

const start = scratchServers();

/** Makes the store's `nth` call from now fail. Returns a function that tells whether it came to that. */
function failCall(gallery, nth) {
  const { store } = gallery.vault;
  let calls = 0;
  for (const method of ['query', 'write', 'nearest']) {
    const real = Object.getPrototypeOf(store)[method];
    store[method] = (...args) =>
      ++calls === nth
        ? Promise.reject(new StoreUnavailableError('db.internal is restarting'))
        : real.apply(store, args);
  }
  return () => calls >= nth;
}

describe('while the store is unavailable', () => {
  it.each([
    ['/v1/subjects/subject-1/verify', 1, true],
    ['/v1/subjects/subject-1/verify', 3, false],
    ['/v1/identify', 1, 'subject-1'],
    ['/v1/identify', 3, null],
  ])('%s with hand %i gets 503 and no decision, whichever call to the store fails', async (route, number, match) => {
    const { terminal, enrol, gallery } = await start({ subjectFailures: 1000 });
    await enrol('subject-1', 1);
    // Saving the index is the one write that may fail unnoticed, so it is done beforehand.
    await gallery.warmUp();
    for (let nth = 1; ; nth++) {
      const failed = failCall(gallery, nth);
      const { body, headers, text } = await terminal.post(route, hand(number, 1));
      if (!failed()) {
        expect(nth).toBeGreaterThan(4);
        expect(body).toEqual({ match });
        break;
      }
      expect(body, `call ${nth}`).toMatchObject({ status: 503, type: 'urn:veingraph:problem:unavailable' });
      expect(headers.has('retry-after')).toBe(true);
      expect(text).not.toMatch(/"match"|db\.internal/);
    }
    failCall(gallery, 0);
  });

  it('/healthz fails, also when the store hangs, and recovers unaided', async () => {
    const { nobody, gallery } = await start();
    failCall(gallery, 1);
    const down = await nobody.get('/healthz');
    expect(down.status).toBe(503);
    expect(down.text).not.toContain('db.internal');

    let answer;
    vi.spyOn(gallery, 'health').mockReturnValueOnce(new Promise((resolve) => (answer = resolve)));
    expect((await nobody.get('/healthz')).status).toBe(503);
    answer();
    await expect.poll(async () => (await nobody.get('/healthz')).body, { timeout: 60_000 }).toEqual({ status: 'ok' });
  });
});

it('answers 503, to /healthz too, once its database file has been replaced', async () => {
  const { nobody, admin, gallery, db } = await start();
  await gallery.backup(`${db}.copy`);
  renameSync(`${db}.copy`, db);
  expect((await admin.post('/v1/subjects/subject-1/samples', hand(1))).status).toBe(503);
  expect((await nobody.get('/healthz')).status).toBe(503);
});

it('keeps names, keys and images out of the log and the metrics, whatever goes wrong', async () => {
  const { admin, terminal, nobody, gallery, log } = await start();
  const name = 'confidential-name';
  await admin.post(`/v1/subjects/${name}/samples`, hand(1));
  await admin.post('/v1/subjects/other/samples', hand(1, 1));
  await terminal.post(`/v1/subjects/-/verify?subject=${name}`, darkImage());
  await terminal.post('/v1/identify', formOf({ [name]: await hand(1, 1) }));
  for (const route of [
    `subjects?search=${name}`,
    `subjects?${name}=1`,
    `subjects/${name}%`,
    `subjects/${name}-2`,
    name,
  ]) {
    await admin.get(`/v1/${route}`);
  }
  await nobody.send('GET', `/v1/subjects?key=${admin.key}`, undefined, {
    authorization: name,
    'x-forwarded-for': name,
  });
  vi.spyOn(gallery, 'subject').mockRejectedValue(new TypeError(`${name}\n    at ${name}`, { cause: new Error(name) }));
  const crash = await admin.get(`/v1/subjects/${name}`);
  expect(crash.body).toMatchObject({ status: 500 });

  const { text: metrics } = await admin.get('/metrics');
  expect(metrics).toContain(`veingraph_decisions_total{operation="identify",outcome="match",door="${terminal.id}"} 1`);
  expect(metrics).toContain('veingraph_decisions_total{operation="verify",outcome="no-match"} 0');
  const everything = [...log, metrics, crash.text].join('');
  for (const secret of [name, admin.key.slice(-20), terminal.key.slice(-20), 'PNG', 'iVBOR'])
    expect(everything).not.toContain(secret);
  expect(log.map((line) => JSON.parse(line)).find(({ id }) => id === crash.headers.get('x-request-id'))).toMatchObject({
    level: 'error',
    route: '/v1/subjects/{id}',
    keyId: admin.id,
    error: { type: 'TypeError', frames: expect.arrayContaining([expect.stringContaining('failures.test.ts')]) },
  });
});

it('believes X-Forwarded-For only behind a declared proxy, and only if it is an address', async () => {
  const logged = async (settings, forwarded) => {
    const { nobody, log } = await start(settings);
    await nobody.send('GET', '/v1/status', undefined, { 'x-forwarded-for': forwarded });
    await expect.poll(() => log.length).toBe(1);
    return JSON.parse(log[0]).client;
  };
  expect(await logged({}, '192.0.2.7')).toBe('127.0.0.1');
  expect(await logged({ behindProxy: true }, '192.0.2.6, 192.0.2.7')).toBe('192.0.2.7');
  expect(await logged({ behindProxy: true }, 'subject-1')).toBeUndefined();
});
