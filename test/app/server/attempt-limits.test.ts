import { afterEach, expect, it, vi } from 'vitest';
import { darkImage, hand, rawRequest, scratchServers } from '../../support/service.js';

const start = scratchServers();
const verify = (client, subject, image) => client.post(`/v1/subjects/${encodeURIComponent(subject)}/verify`, image);
const statusesOf = async (answers) => (await Promise.all(answers)).map(({ status }) => status).sort();

afterEach(() => vi.useRealTimers());

it('locks a subject for every key, under every spelling of the name, until the window ends', async () => {
  const { admin, terminal, enrol, gallery } = await start({ subjectFailures: 2, failureWindow: 600 });
  await enrol('Zo\u00eb', 1);
  await enrol('subject-2', 2);
  expect((await verify(admin, ' Zo\u00eb ', hand(3))).status).toBe(200);
  expect((await verify(terminal, 'Zoe\u0308', hand(3))).status).toBe(200);

  const locked = await verify(terminal, 'Zo\u00eb', hand(1, 1));
  expect(locked.body).toMatchObject({ status: 429, retryAfter: Number(locked.headers.get('retry-after')) });
  expect(locked.body.retryAfter).toBeGreaterThan(400);
  expect((await verify(terminal, 'subject-2', hand(2, 1))).body).toEqual({ match: true });
  expect((await gallery.audit({ subject: 'Zo\u00eb', limit: 2 })).entries).toMatchObject([
    { outcome: 'locked', actor: terminal.id },
    { outcome: 'locked-out', actor: terminal.id },
  ]);

  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 601_000 });
  expect((await verify(terminal, 'Zo\u00eb', hand(1, 1))).body).toEqual({ match: true });
});

it('locks a key after failures of either kind, and no other key', async () => {
  const { admin, terminal, enrol } = await start({ keyFailures: 2 });
  await enrol('subject-1', 1);
  await verify(terminal, 'subject-1', hand(3));
  await terminal.post('/v1/identify', hand(3));
  expect((await terminal.post('/v1/identify', hand(1, 1))).status).toBe(429);
  expect((await verify(terminal, 'subject-1', hand(1, 1))).status).toBe(429);
  expect((await admin.post('/v1/identify', hand(1, 1))).body.match).toBe('subject-1');
});

it('locks a name that nobody has like any other', async () => {
  const { terminal } = await start({ subjectFailures: 1 });
  expect((await verify(terminal, 'nobody', hand(3))).status).toBe(200);
  expect((await verify(terminal, 'nobody', hand(3))).status).toBe(429);
});

it('counts neither matches, however many at once, nor unusable captures', async () => {
  const { terminal, enrol } = await start({ subjectFailures: 1, keyFailures: 1 });
  await enrol('subject-1', 1);
  expect((await verify(terminal, 'subject-1', darkImage())).status).toBe(422);
  expect(await statusesOf([1, 2, 3, 4].map(() => verify(terminal, 'subject-1', hand(1, 1))))).toEqual([
    200, 200, 200, 200,
  ]);
});

it('answers no more parallel guesses than the limit, over two servers', async () => {
  const one = await start({ subjectFailures: 3 });
  const other = await start({ subjectFailures: 3, db: one.db });
  await one.enrol('subject-1', 1);
  const guesses = [one, other, one, other, one, other].map(({ terminal }) => verify(terminal, 'subject-1', hand(3)));
  expect(await statusesOf(guesses)).toEqual([200, 200, 200, 429, 429, 429]);
});

it('withholds a match that was still being worked on when the limit was reached', async () => {
  const slow = await start({ subjectFailures: 1 });
  const quick = await start({ subjectFailures: 1, db: slow.db });
  await slow.enrol('subject-1', 1);
  const release = slow.recogniser.hold();
  const lucky = verify(slow.terminal, 'subject-1', hand(1, 1));
  await expect
    .poll(async () => (await slow.admin.get('/metrics')).text, { timeout: 60_000 })
    .toContain('{state="running"} 1');
  await verify(quick.terminal, 'subject-1', hand(3));
  release();
  expect((await lucky).status).toBe(429);
  const { entries } = await slow.gallery.audit({ action: 'verify' });
  expect(entries.map(({ outcome }) => outcome)).toEqual(['withheld', 'locked-out', 'no-match']);
});

it("limits a key's unusable and unreadable captures apart from its failures", async () => {
  const { terminal, admin, enrol, gallery } = await start({ keyUnusable: 2 });
  await enrol('subject-1', 1);
  expect((await verify(terminal, 'subject-1', darkImage())).status).toBe(422);
  expect((await terminal.post('/v1/identify', 'no image')).status).toBe(400);
  const rows = (await gallery.audit()).entries;
  expect(rows[0]).toMatchObject({ outcome: 'locked-out', detail: 'unusable' });
  const { body, headers } = await terminal.post('/v1/identify', darkImage());
  expect([body.type, headers.has('retry-after')]).toEqual(['urn:veingraph:problem:too-many-images', true]);
  expect((await gallery.audit()).entries).toEqual(rows);
  expect((await verify(admin, 'subject-1', hand(1, 1))).body.match).toBe(true);
  await admin.delete(`/v1/keys/${terminal.id}/lock`);
  expect((await verify(terminal, 'subject-1', hand(1, 1))).body.match).toBe(true);
});

it('shows an admin the locks on a name and a key, and lets them lift each', async () => {
  const { terminal, admin, enrol, gallery } = await start({ subjectFailures: 1, keyFailures: 1 });
  await enrol('subject-1', 1);
  await verify(terminal, 'subject-1', hand(3));
  const locks = async () => [
    (await admin.get('/v1/subjects/subject-1')).body.lockedUntil !== null,
    (await admin.get('/v1/keys')).body.keys[1].lockedUntil !== null,
    (await verify(terminal, 'subject-1', hand(1, 1))).status,
  ];
  expect(await locks()).toEqual([true, true, 429]);
  await admin.delete('/v1/subjects/subject-1/lock');
  expect(await locks()).toEqual([false, true, 429]);
  await admin.delete(`/v1/keys/${terminal.id}/lock`);
  expect(await locks()).toEqual([false, false, 200]);
  expect((await gallery.audit({ action: 'unlock' })).entries).toMatchObject([
    { actor: admin.id, detail: `key ${terminal.id}` },
    { actor: admin.id, pseudonym: 1 },
  ]);
});

it('ends a lock that a wrong clock made', async () => {
  const { terminal, enrol } = await start({ subjectFailures: 1 });
  await enrol('subject-1', 1);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 365 * 86_400_000 });
  await verify(terminal, 'subject-1', hand(3));
  vi.useFakeTimers({ toFake: ['Date'], now: vi.getRealSystemTime() + 301_000 });
  expect((await verify(terminal, 'subject-1', hand(1, 1))).body).toEqual({ match: true });
});

it('says which failure locks a name, and counts the attempts that follow without a row for each', async () => {
  const { admin, enrol, gallery } = await start({ subjectFailures: 2 });
  await enrol('subject-1', 1);
  expect((await verify(admin, 'subject-1', hand(3))).body.lockedUntil).toBeUndefined();
  expect(Date.parse((await verify(admin, 'subject-1', hand(3))).body.lockedUntil)).toBeGreaterThan(Date.now());
  for (let attempt = 0; attempt < 12; attempt++)
    expect((await verify(admin, 'subject-1', hand(1, 1))).body).toMatchObject({ status: 429, locked: 'subject' });
  const locked = (await gallery.audit({ subject: 'subject-1' })).entries.filter(({ outcome }) => outcome === 'locked');
  expect(locked.map(({ count }) => count)).toEqual([3, ...Array(9).fill(1)]);
});

it('tells a locked key of its lock when it asks for guidance', async () => {
  const { admin, terminal } = await start({ keyFailures: 1 });
  const guidance = () => Promise.all([terminal, admin].map(async (key) => (await key.post('/v1/guide', hand(3))).body));
  expect((await guidance()).map(({ reason, lockedUntil }) => [reason, lockedUntil])).toEqual(
    Array(2).fill([null, undefined]),
  );
  for (const key of [terminal, admin]) await key.post('/v1/identify', hand(3));
  expect(await guidance()).toMatchObject([
    { status: 429, locked: 'key', retryAfter: expect.any(Number) },
    { reason: null, lockedUntil: expect.any(String) },
  ]);
});

it.each([
  ['/v1/identify', 1, 'undelivered', 0],
  ['/v1/subjects/subject-1/verify', 1, 'undelivered', 0],
  ['/v1/subjects/subject-1/verify', 3, 'no-match', 1],
])('records %s of hand %i as %s once its client has gone', async (route, number, outcome, failures) => {
  const { admin, terminal, enrol, gallery, recogniser, url, log } = await start();
  await enrol('subject-1', 1);
  const [image, release] = [await hand(number, 1), recogniser.hold()];
  const headers = { Authorization: `Bearer ${terminal.key}`, 'Content-Length': image.length };
  const { socket } = await rawRequest(url, `POST ${route}`, headers);
  socket.write(image);
  const patiently = (read) => expect.poll(read, { timeout: 60_000 });
  await patiently(async () => (await admin.get('/metrics')).text).toContain('{state="running"} 1');
  socket.destroy();
  await patiently(() => log.join()).toContain(terminal.id);
  release();
  await patiently(async () => (await gallery.audit({ actor: terminal.id })).entries).toMatchObject([{ outcome }]);
  await patiently(async () => (await gallery.attempts.read(`key:${terminal.id}`)).count).toBe(failures);
});
