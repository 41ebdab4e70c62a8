import { beforeAll, describe, expect, it, vi } from 'vitest';
import { REFUSAL_DELAY_MS } from '../../../app/server/decide.js';
import { darkImage, formOf, hand, scratchServers } from '../../support/service.js';

const start = scratchServers({ lasting: true });
const VERIFY = '/v1/subjects/subject-1/verify';
let site, admin, terminal;

beforeAll(async () => {
  site = await start({ subjectFailures: 1000 });
  ({ admin, terminal } = site);
  await site.enrol('subject-1', 1);
  await site.enrol('subject-2', 2);
});

describe('for an admin key', () => {
  it("verifies and identifies with the library's results", async () => {
    const image = await hand(1, 1);
    const [verified, identified] = [await admin.post(VERIFY, image), await admin.post('/v1/identify', image)];
    expect([verified.body.match, identified.body.match]).toEqual([true, 'subject-1']);
    expect(verified.body).toEqual(await site.gallery.verify('subject-1', image));
    expect(identified.body).toEqual(await site.gallery.identify(image));
    expect((await admin.post('/v1/identify?top=1', formOf({ image }))).body.candidates).toHaveLength(1);
  });

  it.each([{ fpir: 0.01 }, { fpir: 1e-6 }, { fpir: 0.01, fmr: 1e-4 }])(
    "has the library's threshold at %j",
    async (rates) => {
      const { body } = await admin.post(`/v1/identify?${new URLSearchParams(rates)}`, hand(1, 1));
      expect(body.threshold).toBe((await site.gallery.identify(await hand(1, 1), rates)).threshold);
    },
  );

  it('rejects an impostor with 200, and an unknown subject with 404', async () => {
    expect(await admin.post(VERIFY, hand(3))).toMatchObject({ status: 200, body: { match: false } });
    expect(await admin.post('/v1/identify', hand(3))).toMatchObject({ status: 200, body: { match: null } });
    expect((await admin.post('/v1/subjects/nobody/verify', hand(1))).status).toBe(404);
  });

  it('takes a threshold in the query or in a field, but not in both', async () => {
    const image = await hand(1, 1);
    expect((await admin.post(`${VERIFY}?fmr=1e-3`, image)).body.threshold).toBeCloseTo(30);
    expect((await admin.post(VERIFY, formOf({ image, fmr: '1e-7' }))).body.threshold).toBeCloseTo(70);
    expect((await admin.post(`${VERIFY}?fmr=1e-3`, formOf({ image, fmr: '1e-7' }))).status).toBe(400);
    for (const fmr of ['0', '1', '-1', 'NaN', '', '0,001'])
      expect((await admin.post(`${VERIFY}?fmr=${fmr}`, image)).status).toBe(400);
  });

  it('compares two images, and says which of them it refuses', async () => {
    const compare = async (parts) => (await admin.post('/v1/compare', formOf(parts))).body;
    const [probe, reference] = [await hand(1, 1), await hand(1)];
    const same = await compare({ probe, reference });
    expect(same.match).toBe(true);
    expect(await compare({ reference, probe })).toEqual(same);
    expect(await compare({ a: probe, b: reference })).toEqual(same);
    expect((await compare({ probe, reference: await hand(2) })).match).toBe(false);
    expect(await compare({ reference: await darkImage(), probe })).toMatchObject({
      status: 422,
      detail: expect.stringMatching(/^reference/),
    });
    expect((await compare({ probe })).status).toBe(400);
  });

  it('inspects a capture without storing it', async () => {
    const { body } = await admin.post('/v1/inspect', hand(3));
    expect(body.picture).toMatch(/^data:image\/png;base64,iVBOR/);
    expect(body.nodes.length).toBeGreaterThan(10);
    expect(Math.max(...body.edges.flat())).toBeLessThan(body.nodes.length);
    expect((await site.gallery.stats()).samples).toBe(2);
  });

  it.each([
    [VERIFY, 'fmr'],
    ['/v1/identify', 'fpir'],
  ])("%s shows the enrolled hand only to a capture that matches it at the server's threshold", async (route, rate) => {
    const explain = async (image, more = '') =>
      (await admin.post(`${route}?explain=true${more}`, image)).body.explanation;
    const { probe, reference, pairs } = await explain(hand(1, 1));
    expect(pairs.length).toBeGreaterThan(5);
    for (const [from, to] of pairs) expect([probe.nodes[from].length, reference.nodes[to].length]).toEqual([2, 2]);
    expect(await explain(hand(3))).toMatchObject({ reference: null, pairs: [] });
    expect(await explain(hand(1, 1), `&${rate}=0.999`)).toMatchObject({ reference: null, pairs: [] });
  });
});

describe('for a terminal key', () => {
  it('gives the decision and nothing else', async () => {
    expect((await terminal.post(VERIFY, hand(1, 1))).text).toBe('{"match":true}');
    expect((await terminal.post(VERIFY, hand(3))).text).toBe('{"match":false}');
    expect((await terminal.post('/v1/identify', hand(1, 1))).text).toBe('{"match":"subject-1"}');
    expect((await terminal.post('/v1/identify', hand(3))).text).toBe('{"match":null}');
  });

  it('does not tell who is enrolled, by its answer or by answering early', async () => {
    for (const image of [await hand(3), await darkImage(), 'no image']) {
      const [known, unknown] = await Promise.all(
        [VERIFY, '/v1/subjects/nobody/verify'].map((route) => terminal.post(route, image)),
      );
      expect([unknown.status, unknown.text]).toEqual([known.status, known.text]);
    }
    const began = performance.now();
    await terminal.post('/v1/subjects/nobody/verify', hand(3));
    expect(performance.now() - began).toBeGreaterThan(0.9 * REFUSAL_DELAY_MS);
  });

  it.each([
    [VERIFY, 'fmr', '2e-5', 403],
    [VERIFY, 'fpir', '0.5', 400],
    [VERIFY, 'threshold', '0', 400],
    [VERIFY, 'fmr[]', '0.5', 400],
    [VERIFY, 'explain', 'true', 403],
    [VERIFY, 'fmr', '1e-6', 200],
    ['/v1/identify', 'fpir', '2e-3', 403],
    ['/v1/identify', 'fmr', '0.5', 403],
    ['/v1/identify', 'top', '5', 403],
    ['/v1/identify', 'explain', '1', 403],
    ['/v1/identify', 'fpir', '1e-4', 200],
  ])('%s with %s=%s answers %i, from the query and from a form', async (route, name, value, status) => {
    const image = await hand(1, 1);
    expect((await terminal.post(`${route}?${name}=${value}`, image)).status).toBe(status);
    expect((await terminal.post(route, formOf({ [name]: value, image }))).status).toBe(status);
  });

  it("is held to the server's threshold, not to the default", async () => {
    const strict = await start({ db: site.db, fmr: 1e-7 });
    expect((await strict.terminal.post(`${VERIFY}?fmr=1e-5`, hand(1, 1))).status).toBe(403);
    expect((await strict.admin.post(VERIFY, hand(1, 1))).body.threshold).toBeCloseTo(70);
  });

  it('learns of a pattern that many hands share, but no name or score, and not who is enrolled', async () => {
    const own = await start();
    for (const number of [1, 2, 3, 5]) await own.enrol(`subject-${number}`, number);
    const alike = { score: 60, fmr: 1e-6, evidence: 3, pairs: [], rotation: 0 };
    vi.spyOn(own.recogniser, 'compare').mockImplementation(async (_, references) => references.map(() => alike));
    const shared = { reason: 'shared-pattern', advice: expect.stringContaining('shadows') };
    expect((await own.terminal.post('/v1/identify', hand(4))).body).toEqual({ match: null, ...shared });
    expect((await own.terminal.post(VERIFY, hand(4))).text).toBe('{"match":false}');
    expect((await own.admin.post(VERIFY, hand(4))).body).toMatchObject({ match: false, ...shared });
  });

  it('names nobody when two subjects match', async () => {
    for (const [capture, subject] of ['twin-1', 'twin-2'].entries())
      await site.gallery.enroll(subject, await hand(4, capture), { force: true });
    expect((await admin.post('/v1/identify', hand(4, 2))).body).toMatchObject({ match: null, ambiguous: true });
    expect((await terminal.post('/v1/identify', hand(4, 2))).text).toBe('{"match":null}');
  });
});
