import { randomUUID } from 'node:crypto';
import sharp from 'sharp';
import { afterEach, expect, it, vi } from 'vitest';
import { Loans } from '../../../app/server/loans.js';
import { veingraph } from '../../support/cli.js';
import { eventually } from '../../support/eventually.js';
import { hand, scratchServers } from '../../support/service.js';

const start = scratchServers();
afterEach(() => vi.useRealTimers());

const report = (door, faults = []) => door.post('/v1/health', JSON.stringify({ name: 'pi', faults }));
const loansOf = async ({ gallery }) =>
  (await gallery.audit({ action: 'loan', after: 0 })).entries.map(({ outcome, detail }) => `${outcome} ${detail}`);

it("shows a door's state and visits over HTTP, on the command line and in the metrics", async () => {
  const site = await start();
  await site.enrol('subject-1', 1);
  const front = await site.client('terminal', { label: 'Front' });
  await report(front, [{ fault: 'camera-frozen' }]);
  const visit = randomUUID();
  for (const image of [hand(2), hand(1, 1)]) await front.post(`/v1/identify?visit=${visit}`, image);
  const { doors } = (await site.admin.get('/v1/doors')).body;
  expect(doors[1]).toMatchObject({ label: 'Front', name: 'pi', faults: [{ fault: 'camera-frozen' }] });
  expect(doors[1].day).toMatchObject({ visits: 1, matched: 1, quality: expect.any(Number) });
  const { text } = await site.admin.get('/metrics');
  expect(text).toContain('veingraph_decisions_total{operation="identify",outcome="match",door="Front"} 1');
  expect(text).toContain('veingraph_door_up{door="Front"} 0');
  expect((await veingraph(['doors', '--db', site.db])).stdout).toMatch(
    /never heard.*Front .*fault: camera-frozen\n {2}last day: 1 visit, 100% matched, usual score \d+/s,
  );
});

it("passes a lent camera's frames to the borrower alone, and decides nothing for that door meanwhile", async () => {
  const site = await start();
  const { admin, terminal } = site;
  await site.enrol('subject-1', 1);
  await report(terminal);
  const release = site.recogniser.hold();
  const underWay = terminal.post('/v1/identify', hand(1, 1));
  await eventually(async () => (await admin.get('/metrics')).text).toContain('{state="running"} 1');
  const { loan } = (await admin.post(`/v1/doors/${terminal.id}/loan`)).body;
  release();
  const lent = { status: 409, reason: 'lent' };
  expect((await underWay).body).toMatchObject(lent);
  expect((await terminal.post('/v1/identify', hand(1, 1))).body).toMatchObject(lent);
  expect((await admin.post(`/v1/doors/${terminal.id}/loan`)).body).toMatchObject(lent);
  expect((await report(terminal)).body).toEqual({ loan });

  const route = `/v1/loans/${loan}/frame`;
  const sender = randomUUID();
  const send = (door, frame, from = sender) => door.post(`${route}?sender=${from}`, frame);
  await send(terminal, 'unwatched');
  let received;
  void admin.get(route).then(({ text }) => (received = text));
  await eventually(async () => {
    await send(terminal, 'of a twin', randomUUID());
    await send(terminal, 'watched');
    return received;
  }).toBe('watched');
  expect((await send(await site.client('terminal'), 'forged')).status).toBe(404);
  expect((await (await site.client('admin')).get(route)).status).toBe(404);

  await admin.delete(`/v1/loans/${loan}`);
  expect((await send(terminal, 'late')).status).toBe(404);
  expect((await terminal.post('/v1/identify', hand(1, 1))).body.match).toBe('subject-1');
  expect(await loansOf(site)).toEqual([`started door ${terminal.id}`, `ended door ${terminal.id}, returned`]);
});

it('says why a camera cannot be borrowed', async () => {
  const site = await start();
  const other = await start({ db: site.db });
  const borrow = async (door) => (await site.admin.post(`/v1/doors/${door}/loan`)).body;
  await site.gallery.doors.report('terminal:lab', { name: 'lab', faults: [] });
  await report(other.terminal);
  expect(await Promise.all([site.terminal.id, other.terminal.id, 'terminal:lab', 'none'].map(borrow))).toMatchObject([
    { reason: 'offline' },
    { reason: 'other-server', detail: expect.stringContaining('the same one') },
    { reason: 'no-server' },
    { status: 404 },
  ]);
});

it.each([
  ['nobody watches', { watches: false, sends: true }, 'unwatched', 11],
  ['the door sends nothing', { watches: true, sends: false }, 'silent', 21],
  ['it has lasted ten minutes', { watches: true, sends: true }, 'expired', 601],
])('ends a loan by itself when %s', async (_, { watches, sends }, ending, seconds) => {
  const record = vi.fn(async () => undefined);
  const loans = new Loans({ record, doors: { states: async () => [{ id: 'door', status: 'online' }] } });
  vi.useFakeTimers();
  loans.hear('door');
  const { loan } = await loans.start('door', 'admin');
  let lasted = 0;
  for (; loans.hear('door'); lasted++) {
    if (watches) loans.frame(loan, 'admin', new AbortController().signal).catch(() => undefined);
    if (sends) loans.pass(loan, 'door', 'sender', new Uint8Array());
    await vi.advanceTimersByTimeAsync(1000);
  }
  expect([lasted + 1, record.mock.lastCall[0].detail]).toEqual([seconds, `door door, ${ending}`]);
});

it('finds a mirrored or stretched camera, names nobody, and records no match', async () => {
  const site = await start();
  await site.enrol('subject-1', 1);
  const image = sharp(await hand(1, 1));
  const { width, height } = await image.metadata();
  const aim = async (picture) => (await site.admin.post('/v1/aim', picture)).body;
  const wide = image.clone().resize(Math.round((width * 4) / 3), height, { fit: 'fill' });
  expect(await aim(hand(1, 1))).toEqual({ recognised: true, mirrored: false, stretch: 1 });
  expect(await aim(wide.flop().toBuffer())).toEqual({ recognised: true, mirrored: true, stretch: 4 / 3 });
  expect((await aim(hand(2))).recognised).toBe(false);
  const { entries } = await site.gallery.audit({ actor: site.admin.id });
  expect(entries.map(({ outcome }) => outcome)).toEqual(['not-recognised', 'recognised', 'recognised']);
});

it('keeps a later loan when the record of an earlier one fails late', async () => {
  vi.useFakeTimers();
  let fail;
  const stalled = new Promise((_, reject) => (fail = reject));
  const record = vi.fn().mockReturnValueOnce(stalled).mockResolvedValue(undefined);
  const loans = new Loans({ record, doors: { states: async () => [{ id: 'door', status: 'online' }] } });
  loans.hear('door');
  const earlier = loans.start('door', 'admin');
  await vi.advanceTimersByTimeAsync(11_000);
  const { loan } = await loans.start('door', 'admin');
  fail(new Error('The store is busy.'));
  await expect(earlier).rejects.toThrow('busy');
  expect(loans.hear('door')).toBe(loan);
});
