import Papa from 'papaparse';
import { describe, expect, it, vi } from 'vitest';
import { clientOf, hand, scratchServers } from '../../support/service.js';

const start = scratchServers();
const ONE = '/v1/subjects/subject-1';

async function siteOfTwo() {
  const site = await start();
  await site.enrol('subject-1', 1);
  await site.enrol('subject-2', 2);
  return site;
}

const postJson = (client, route, json) => client.post(route, JSON.stringify(json));

describe("a subject's record", () => {
  it('merges details, finds them without accents, and survives a change of name with its history', async () => {
    const { admin, terminal } = await siteOfTwo();
    await admin.patch(ONE, { details: { name: 'Müller', desk: '7' }, groups: ['lab'] });
    expect((await admin.patch(ONE, { details: { desk: null } })).body.details).toEqual({ name: 'Müller' });
    expect((await admin.patch(ONE, { name: 'staff-1' })).body).toMatchObject({ subject: 'staff-1', groups: ['lab'] });
    for (const query of ['search=muller', 'group=lab'])
      expect((await admin.get(`/v1/subjects?${query}`)).body.subjects).toMatchObject([{ subject: 'staff-1' }]);
    expect((await admin.get('/v1/groups')).body).toEqual({ groups: [{ group: 'lab', subjects: 1 }] });
    expect((await terminal.post('/v1/identify', hand(1, 1))).body.match).toBe('staff-1');
    const { entries } = (await admin.get('/v1/audit?subject=staff-1&after=0')).body;
    expect(entries.map(({ action }) => action)).toEqual(['enroll', 'update', 'update', 'rename', 'identify']);
    expect((await admin.patch(ONE, { suspended: true })).status).toBe(404);
  });

  it('refuses a name that is taken or looks taken, and a bad body, changing nothing', async () => {
    const { admin } = await siteOfTwo();
    const before = (await admin.get(ONE)).body;
    expect((await admin.patch(ONE, { name: 'subject-2', force: true })).body).toMatchObject({
      status: 409,
      reason: 'name-taken',
    });
    const similar = { status: 409, reason: 'similar-name', existing: 'subject-2' };
    expect((await admin.patch(ONE, { name: 'Subject-2' })).body).toMatchObject(similar);
    expect((await admin.post('/v1/subjects/SUBJECT-2/samples', hand(3))).body).toMatchObject(similar);
    const bad = [
      { name: 'x', suspended: true },
      { name: ' ' },
      { suspend: true },
      { suspended: 'yes' },
      { until: '1/2/2030' },
      { groups: 'lab' },
      [],
      null,
    ];
    for (const body of bad) expect((await admin.patch(ONE, body)).status, JSON.stringify(body)).toBe(400);
    for (const body of [undefined, '{', Buffer.from('{"name":"Jos\xe9"}', 'latin1')])
      expect((await admin.send('PATCH', ONE, body)).status).toBe(400);
    expect((await admin.patch(ONE, { name: 'x'.repeat(70_000) })).status).toBe(413);
    expect((await admin.get(ONE)).body).toEqual(before);
  });

  it.each([
    ['suspended', { suspended: true }, { suspended: false }],
    ['expired', { until: '2020-01-31' }, { until: null }],
  ])('when %s matches nowhere, and only an admin is told why', async (reason, bar, lift) => {
    const { admin, terminal } = await siteOfTwo();
    expect((await admin.patch(ONE, bar)).body.status).toBe(reason);
    for (const [route, match] of [
      [`${ONE}/verify`, false],
      ['/v1/identify', null],
    ]) {
      expect((await admin.post(route, hand(1, 1))).body).toMatchObject({ match, reason });
      expect((await terminal.post(route, hand(1, 1))).body).toEqual({ match });
    }
    await admin.patch(ONE, lift);
    expect((await terminal.post('/v1/identify', hand(1, 1))).body.match).toBe('subject-1');
  });
});

describe('keys', () => {
  it("lets only a door's groups in, until its key is revoked", async () => {
    const { admin, terminal, url } = await siteOfTwo();
    await admin.patch(ONE, { groups: ['lab'] });
    const { body: made } = await postJson(admin, '/v1/keys', { role: 'terminal', label: 'lab door', groups: ['lab'] });
    const door = clientOf(url, made.key);
    expect((await door.post('/v1/identify', hand(1, 1))).body).toEqual({ match: 'subject-1' });
    expect((await door.post('/v1/identify', hand(2, 1))).body).toEqual({ match: null });
    expect((await door.post('/v1/subjects/subject-2/verify', hand(2, 1))).body).toEqual({ match: false });
    expect((await door.post('/v1/identify?groups=', hand(2, 1))).status).toBe(400);
    expect((await terminal.post('/v1/identify', hand(2, 1))).body).toEqual({ match: 'subject-2' });
    const { entries } = (await admin.get(`/v1/audit?actor=${made.id}`)).body;
    expect(entries).toMatchObject([{ actorLabel: 'lab door', detail: 'not-in-group' }, {}, {}]);

    expect((await admin.get('/v1/keys')).text).not.toContain(made.key.slice(-20));
    expect((await admin.delete(`/v1/keys/${made.id}`)).status).toBe(204);
    expect((await door.post('/v1/identify', hand(1, 1))).status).toBe(401);
  });

  it('makes no admin key, and no group for a key that would ignore it', async () => {
    const { admin, gallery } = await start();
    for (const body of [{ role: 'admin' }, { role: 'monitor', groups: ['lab'] }, { role: 'terminal', groups: [' '] }])
      expect((await postJson(admin, '/v1/keys', body)).status).toBe(400);
    expect(await gallery.apiKeys.list()).toHaveLength(2);
  });
});

describe('the audit trail', () => {
  it('is followed forwards, read by time, exported whole, and pruned', async () => {
    const { admin, gallery } = await start();
    vi.useFakeTimers({ toFake: ['Date'], now: new Date('2020-06-15T12:00Z') });
    for (let event = 0; event < 501; event++) await gallery.record({ action: 'old', outcome: 'done', detail: '=1+1' });
    vi.useRealTimers();
    const read = async (query) => (await admin.get(`/v1/audit?${query}`)).body;

    const first = await read('after=0&limit=1000');
    expect(await read(`after=${first.next}`)).toEqual({ entries: [], next: first.next });
    await gallery.record({ action: 'new', outcome: 'done' });
    expect((await read(`after=${first.next}`)).entries).toMatchObject([{ action: 'new' }]);
    expect((await read('since=2020-06-01&until=2020-06-30&limit=1000')).entries).toHaveLength(501);
    expect((await admin.get('/v1/audit.csv?since=yesterday')).body.status).toBe(400);

    const { text, headers } = await admin.get('/v1/audit.csv?action=old');
    const { data, errors } = Papa.parse(text, { header: true, skipEmptyLines: true });
    expect([headers.get('content-type'), errors]).toEqual(['text/csv; charset=utf-8', []]);
    expect([data.length, new Set(data.map(({ id }) => id)).size, data[500].detail]).toEqual([501, 501, "'=1+1"]);

    expect((await postJson(admin, '/v1/audit/prune', {})).status).toBe(400);
    expect((await postJson(admin, '/v1/audit/prune', { before: '2021-01-01' })).body.removed).toBe(501);
    expect((await read('limit=1')).entries).toMatchObject([{ action: 'prune', actor: admin.id }]);
  });
});
