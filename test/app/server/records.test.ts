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

  it('is changed, enrolled into or erased with If-Match only while it is the one that was read', async () => {
    const { admin } = await siteOfTwo();
    const read = { 'if-match': (await admin.patch(ONE, { groups: ['lab'] })).headers.get('etag') };
    expect((await admin.get('/v1/subjects')).body.subjects[0].version).toBe(JSON.parse(read['if-match']));
    const now = (await admin.patch(ONE, { groups: [] }, read)).headers.get('etag');
    const statuses = async (headers) => [
      (await admin.patch(ONE, { groups: ['lab'] }, headers)).status,
      (await admin.patch(ONE, { name: 'b' }, headers)).status,
      (await admin.delete(`${ONE}/samples/1`, headers)).status,
      (await admin.delete(ONE, headers)).status,
      (await admin.post(`${ONE}/samples`, hand(1, 1), headers)).status,
    ];
    expect(await statuses(read)).toEqual(Array(5).fill(412));
    expect(await statuses({ 'if-match': JSON.parse(now) })).toEqual(Array(5).fill(400));
    expect((await admin.get(ONE)).headers.get('etag')).toBe(now);

    expect((await admin.delete(ONE, { 'if-match': `"other", ${now}` })).status).toBe(204);
    expect(await statuses({ 'if-match': '*' })).toEqual([404, 404, 404, 404, 412]);
    await admin.post(`${ONE}/samples`, hand(3));
    expect((await admin.delete(ONE, { 'if-match': now })).status).toBe(412);
  });

  it('gets a second hand only when that is asked for, with groups and an end date in the zone given', async () => {
    const { admin } = await siteOfTwo();
    const enrol = (more) => admin.post(`${ONE}/samples?hand=right${more}`, hand(3));
    expect((await enrol('')).body).toMatchObject({ status: 409, reason: 'second-hand' });
    expect((await enrol('&secondHand=true&groups=lab,hall&until=2090-01-01&timeZone=Asia/Tokyo')).status).toBe(201);
    const kept = { groups: ['hall', 'lab'], until: '2090-01-01T14:59:59.999Z' };
    for (const until of ['20277-01-01', '0027-01-01', '']) expect((await admin.patch(ONE, { until })).status).toBe(400);
    expect((await admin.get(ONE)).body).toMatchObject(kept);
  });

  it('shows its lock in the list, also after a change of name', async () => {
    const { admin, terminal, enrol } = await start({ subjectFailures: 1 });
    await enrol('subject-1', 1);
    await terminal.post(`${ONE}/verify`, hand(3));
    await admin.patch(ONE, { name: 'b' });
    expect((await admin.get('/v1/subjects')).body.subjects).toMatchObject([{ lockedUntil: expect.any(String) }]);
    expect((await terminal.post('/v1/subjects/b/verify', hand(1, 1))).status).toBe(429);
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

    const { body: moved } = await admin.patch(`/v1/keys/${made.id}`, { groups: ['roof'] });
    expect([made.emptyGroups, moved.emptyGroups, moved.label]).toEqual([[], ['roof'], 'lab door']);
    expect((await door.post('/v1/identify', hand(1, 1))).body).toEqual({ match: null });
    expect((await admin.patch(`/v1/keys/${admin.id}`, { groups: ['roof'] })).status).toBe(400);

    expect((await admin.get('/v1/keys')).text).not.toContain(made.key.slice(-20));
    expect((await admin.delete(`/v1/keys/${made.id}`)).status).toBe(204);
    expect((await door.post('/v1/identify', hand(1, 1))).status).toBe(401);
    expect((await admin.get(`/v1/audit?actor=${made.id}`)).body.entries[0].actorRevoked).toBe(true);
  });

  it('makes no admin key, and no group for a key that would ignore it', async () => {
    const { admin, gallery } = await start();
    for (const body of [{ role: 'admin' }, { role: 'monitor', groups: ['lab'] }, { role: 'terminal', groups: [' '] }])
      expect((await postJson(admin, '/v1/keys', body)).status).toBe(400);
    expect(await gallery.apiKeys.list()).toHaveLength(2);
  });
});

it('adds someone with cards and a start date, names them to a door, and counts failures by either card', async () => {
  const { admin, terminal, gallery } = await start({ subjectFailures: 2 });
  const record = { name: 'ann', cards: ['A1'], starts: '2099-03-01' };
  expect((await postJson(admin, '/v1/subjects?timeZone=BST', record)).status).toBe(400);
  const added = await postJson(admin, '/v1/subjects?timeZone=%2B02:00', record);
  expect(added).toMatchObject({ status: 201, body: { hands: [], starts: '2099-02-28T22:00:00.000Z' } });
  expect((await postJson(admin, '/v1/subjects', { ...record, name: 'bob' })).body.reason).toBe('card-taken');
  expect((await admin.get('/v1/subjects?unenrolled=true')).body.subjects).toMatchObject([{ status: 'not-started' }]);
  await admin.post('/v1/subjects/ann/samples?cards=A2&starts=2020-01-01', hand(1));
  const verify = async (card, number) => (await terminal.post(`/v1/subjects/${card}/verify`, hand(number, 1))).body;
  expect(await verify('A2', 1)).toEqual({ match: true, subject: 'ann' });
  expect([await verify('A1', 2), await verify('A2', 2)]).toEqual([{ match: false }, { match: false }]);
  expect(await verify('ann', 1)).toMatchObject({ locked: 'subject' });

  await gallery.record({ action: 'verify', outcome: 'no-match', actor: admin.id });
  const actors = async (query) =>
    new Set((await admin.get(`/v1/audit?action=verify&${query}`)).body.entries.map(({ actor }) => actor));
  expect(await actors('doors=true')).toEqual(new Set([terminal.id]));
  expect(await actors(`actor=${terminal.id},${admin.id}`)).toEqual(new Set([terminal.id, admin.id]));
  expect((await admin.get('/v1/audit.csv?actor=a,b')).status).toBe(400);
});

describe('the audit trail', () => {
  it('says who came in between two local times, to a reader too, and gives details only to an admin', async () => {
    const { admin, terminal, client, url, gallery } = await siteOfTwo();
    await admin.patch(ONE, { details: { Department: 'Réception' } });
    for (const [time, number] of [
      ['07:30', 1],
      ['08:30', 1],
      ['08:40', 3],
      ['09:30', 2],
    ]) {
      vi.useFakeTimers({ toFake: ['Date'], now: new Date(`2020-01-15T${time}Z`) });
      await gallery.identify(await hand(number, 1), { actor: terminal.id });
    }
    vi.useRealTimers();
    const query = 'outcome=match&since=2020-01-15T09:00&until=2020-01-15T10:00&timeZone=Europe/Berlin&names=true';
    const reader = await client('reader');
    expect((await reader.get(`/v1/audit?${query}`)).body.entries).toMatchObject([{ subject: 'subject-1' }]);
    const csv = `/v1/audit.csv?${query}&details=department`;
    expect((await reader.get(csv)).status).toBe(403);
    const response = await fetch(url + csv, { headers: { authorization: `Bearer ${admin.key}` } });
    expect(Buffer.from(await response.arrayBuffer()).toString()).toMatch(
      /^\ufeffid,.*,department\n\d+,2020-01-15T09:30:00.000\+01:00,identify,match,.*,Réception\n$/,
    );
    expect((await admin.get('/v1/audit?timeZone=Mars')).status).toBe(400);
  });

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
