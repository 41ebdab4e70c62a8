import { describe, expect, it } from 'vitest';
import { CAPTURE_ADVICE } from '../../../src/util/errors.js';
import { darkImage, formOf, hand, scratchServers } from '../../support/service.js';

const start = scratchServers();

describe('enrolment', () => {
  it('stores a raw body and a multipart form, and a repeated image once', async () => {
    const { admin } = await start();
    const first = await admin.post('/v1/subjects/subject-1/samples?hand=left', hand(1));
    expect(first).toMatchObject({ status: 201, body: { subject: 'subject-1', hand: 'left', alreadyStored: false } });
    const second = await admin.post(
      '/v1/subjects/subject-1/samples',
      formOf({ image: await hand(2), hand: 'right', secondHand: 'true' }),
    );
    expect(second).toMatchObject({ status: 201, body: { hand: 'right' } });
    const again = await admin.post('/v1/subjects/subject-1/samples', hand(1));
    expect(again).toMatchObject({ status: 200, body: { sampleId: first.body.sampleId, alreadyStored: true } });

    const { body } = await admin.get('/v1/subjects/subject-1');
    expect(body.samples.map(({ id }) => id)).toEqual([first.body.sampleId, second.body.sampleId]);
    expect(Object.keys(body.samples[0])).toEqual(['id', 'hand', 'quality', 'enrolledAt']);
  });

  it("answers 409 for another subject's hand, unless forced", async () => {
    const { admin, enrol } = await start();
    await enrol('subject-1', 1);
    const refused = await admin.post('/v1/subjects/subject-2/samples?force=false', hand(1, 1));
    expect(refused).toMatchObject({ status: 409, body: { reason: 'duplicate', owner: { subject: 'subject-1' } } });
    expect((await admin.post('/v1/subjects/subject-1/samples', hand(2))).body).toMatchObject({
      status: 409,
      reason: 'disagrees',
    });
    expect((await admin.post('/v1/subjects/subject-2/samples?force=true', hand(1, 1))).status).toBe(201);
  });

  it('answers 422 with advice for an unusable capture, and 400 for what is no image', async () => {
    const { admin, gallery } = await start();
    const { status, body } = await admin.post('/v1/subjects/subject-1/samples', darkImage());
    expect(status).toBe(422);
    expect(body.advice).toBe(CAPTURE_ADVICE[body.reason]);
    for (const bad of [undefined, 'package.json', (await hand(1)).subarray(0, 500)]) {
      expect((await admin.post('/v1/subjects/subject-1/samples', bad)).status).toBe(400);
    }
    expect((await gallery.stats()).subjects).toBe(0);
  });
});

describe('names', () => {
  it('carries any name in the path or in the query', async () => {
    const { admin } = await start();
    const inPath = [
      'a/b',
      '100%',
      '%2F',
      'a b+c?d#e',
      '<img src=x>',
      '山田 🖐',
      "'; DROP TABLE subjects; --",
      '__proto__',
    ];
    const routes = [
      ...inPath.map((name) => [name, (rest) => `/v1/subjects/${encodeURIComponent(name)}${rest}?`]),
      ...['..', '.', '-', 'a/b'].map((name) => [
        name,
        (rest) => `/v1/subjects/-${rest}?${new URLSearchParams({ subject: name })}`,
      ]),
    ];
    for (const [subject, route] of routes) {
      expect(await admin.post(route('/samples'), hand(1))).toMatchObject({ status: 201, body: { subject } });
      expect((await admin.get('/v1/subjects')).body.subjects).toMatchObject([{ subject }]);
      expect((await admin.get(route(''))).body.subject).toBe(subject);
      expect((await admin.delete(route(''))).status).toBe(204);
    }
  });

  it('enrols nobody from a form whose name is missing, blank or not UTF-8', async () => {
    const { admin, gallery } = await start();
    const image = await hand(1);
    const enrol = async (name, type = '') => {
      const field = `--x\r\nContent-Disposition: form-data; name="subject"\r\n${type}\r\n${name}\r\n`;
      const file = '--x\r\nContent-Disposition: form-data; name="image"; filename="a"\r\n\r\n';
      const body = Buffer.concat([Buffer.from(field + file, 'latin1'), image, Buffer.from('\r\n--x--')]);
      return (await admin.post('/v1/subjects/-/samples', body, { 'content-type': 'multipart/form-data; boundary=x' }))
        .body;
    };
    expect((await admin.post('/v1/subjects/-/samples', image)).status).toBe(400);
    expect((await enrol(' ')).status).toBe(400);
    expect((await enrol('Jos\xe9')).detail).toContain('not UTF-8');
    expect((await enrol('Jos\xe9', 'Content-Type: text/plain; charset=unheard-of\r\n')).detail).toContain('not UTF-8');
    expect((await gallery.stats()).subjects).toBe(0);
    expect((await enrol('Jos\xc3\xa9')).subject).toBe('José');
  });

  it('finds a name in any normal form', async () => {
    const { admin, enrol } = await start();
    await enrol('Zo\u00eb', 1);
    expect((await admin.get(`/v1/subjects/${encodeURIComponent('Zoe\u0308')}`)).status).toBe(200);
  });

  it.each([
    '100%',
    'Jos%E9',
    '-?subject=Jos%E9',
    '%20',
    'x'.repeat(257),
    'one?subject=other',
    'one?id=other',
    '-?subject=',
    '-',
  ])('answers 400 for /v1/subjects/%.20s', async (name) => {
    const { admin } = await start();
    expect((await admin.get(`/v1/subjects/${name}`)).body).toMatchObject({ status: 400 });
  });
});

describe('listing and erasing', () => {
  it('pages and searches', async () => {
    const { admin, enrol } = await start();
    for (const [index, name] of ['Staff-1', 'guest-1', 'staff-2'].entries()) await enrol(name, index + 1);
    const page = async (query) => {
      const { subjects, next } = (await admin.get(`/v1/subjects?${query}`)).body;
      return { names: subjects.map(({ subject }) => subject), next };
    };
    const first = await page('limit=2');
    expect(first.names).toEqual(['Staff-1', 'guest-1']);
    expect(await page(`limit=2&after=${first.next}`)).toEqual({ names: ['staff-2'], next: null });
    expect((await page('search=STAFF')).names).toEqual(['Staff-1', 'staff-2']);
    for (const query of ['limit=0', 'limit=1001', 'limit=1.5', 'after=x', 'after=1e30', 'limit=1&limit=2', 'page=2']) {
      expect((await admin.get(`/v1/subjects?${query}`)).status, query).toBe(400);
    }
  });

  it("erases one sample, but not through another subject's name", async () => {
    const { admin, enrol, gallery } = await start();
    const [{ sampleId }] = [await enrol('subject-1', 1), await enrol('subject-2', 2)];
    await gallery.enroll('subject-1', await hand(1, 1));
    expect((await admin.delete(`/v1/subjects/subject-2/samples/${sampleId}`)).status).toBe(404);
    expect((await admin.delete('/v1/subjects/subject-1/samples/..')).status).toBe(404);
    expect((await admin.delete(`/v1/subjects/subject-1/samples/${sampleId}`)).status).toBe(204);
    expect((await admin.get('/v1/subjects/subject-1')).body.samples).toHaveLength(1);
  });

  it('erases a subject, who then matches no more and has no name in the audit trail', async () => {
    const { admin, enrol } = await start();
    await enrol('subject-1', 1);
    const trail = async () => (await admin.get('/v1/audit?names=true&action=enroll')).body.entries;
    expect(await trail()).toMatchObject([{ subject: 'subject-1' }]);
    expect((await admin.delete('/v1/subjects/subject-1')).status).toBe(204);
    expect((await admin.delete('/v1/subjects/subject-1')).status).toBe(404);
    expect((await admin.post('/v1/identify', hand(1))).body).toMatchObject({ match: null, candidates: [] });
    expect(await trail()).toMatchObject([{ subject: null }]);
    expect((await admin.get('/v1/audit?action=remove')).body.entries).toMatchObject([{ actor: admin.id }]);
  });

  it('answers unknown routes and methods with problem details', async () => {
    const { admin } = await start();
    expect((await admin.get('/v1/subjects/a/b')).body).toMatchObject({
      status: 404,
      detail: expect.stringContaining('%2F'),
    });
    const { body, headers } = await admin.send('PUT', '/v1/subjects/a');
    expect([body.status, headers.get('allow')]).toEqual([405, 'GET, PATCH, DELETE']);
  });
});
