import { beforeAll, describe, expect, it, vi } from 'vitest';
import { REFUSAL_DELAY_MS } from '../../../app/server/decide.js';
import { GUIDES_PER_SECOND } from '../../../app/server/routes/images.js';
import { MAX_FRAMES } from '../../../src/engine/limits.js';
import { darkImage, formOf, hand, scratchServers } from '../../support/service.js';

const start = scratchServers({ lasting: true });
const VERIFY = '/v1/subjects/subject-1/verify';
const burst = async (...frames) => formOf({ image: await Promise.all(frames) });
let site, admin, terminal;

beforeAll(async () => {
  site = await start({ subjectFailures: 1000 });
  ({ admin, terminal } = site);
  await site.enrol('subject-1', 1);
});

const newestEvent = async () => (await site.gallery.audit({ limit: 1 })).entries[0].id;
const failuresOf = async ({ id }) => (await site.gallery.attempts.read(`key:${id}`)).count;

describe('a burst', () => {
  it.each([
    [VERIFY, true, false],
    ['/v1/identify', 'subject-1', null],
  ])('is one decision, one audit row and one attempt at %s', async (route, yes, no) => {
    const door = await site.client('terminal');
    const before = await newestEvent();
    const genuine = await door.post(route, burst(darkImage(), hand(1, 1), hand(1, 2)));
    expect(genuine.body).toEqual({ match: yes, frames: { given: 3, used: 2 } });
    expect((await door.post(route, burst(hand(2), hand(2, 1)))).body).toEqual({ match: no });
    expect([(await newestEvent()) - before, await failuresOf(door)]).toEqual([2, 1]);
  });

  it('of different hands never matches, and counts as a failure', async () => {
    const door = await site.client('terminal');
    const swap = () => burst(hand(1, 1), hand(2));
    expect((await admin.post('/v1/identify?explain=true', swap())).body).toMatchObject({
      match: null,
      reason: 'different-hands',
    });
    expect((await door.post('/v1/identify', swap())).body).toEqual({ match: null, reason: 'different-hands' });
    // Alike for a name that is enrolled and one that is not.
    for (const route of [VERIFY, '/v1/subjects/nobody/verify'])
      expect((await door.post(route, swap())).body).toEqual({ match: false });
    expect(await failuresOf(door)).toBe(3);
  });

  it('is limited in number, must be named, and says why none of its frames is usable', async () => {
    const dark = await darkImage();
    const send = async (body) => (await admin.post('/v1/identify', body)).body;
    expect(await send(burst(...Array(MAX_FRAMES).fill(dark)))).toMatchObject({ status: 422, reason: 'too-dark' });
    expect(await send(burst(...Array(MAX_FRAMES + 1).fill(dark)))).toMatchObject({
      status: 400,
      detail: expect.stringContaining('16'),
    });
    expect((await send(formOf({ image: dark, reference: dark }))).status).toBe(400);
    expect((await admin.post('/v1/guide', burst(dark, dark))).status).toBe(400);
  });

  it('is explained with the graphs that were compared', async () => {
    const { explanation } = (await admin.post(`${VERIFY}?explain=true`, burst(hand(1, 1), hand(1, 2)))).body;
    const { probe, reference, pairs } = explanation;
    expect(pairs.length).toBeGreaterThan(5);
    for (const [from, to] of pairs) expect([probe.nodes[from], reference.nodes[to]]).not.toContain(undefined);
  });

  it("cannot use up a refusal's delay with a long extraction", async () => {
    const release = site.recogniser.hold();
    const refusal = terminal.post('/v1/subjects/nobody/verify', burst(hand(2), hand(2, 1)));
    await new Promise((resolve) => setTimeout(resolve, 2 * REFUSAL_DELAY_MS));
    const released = performance.now();
    release();
    expect((await refusal).text).toBe('{"match":false}');
    expect(performance.now() - released).toBeGreaterThan(0.9 * REFUSAL_DELAY_MS);
  });
});

describe('guidance', () => {
  it('finds the hand or says what to change, keeps quality from terminals, and leaves no trace', async () => {
    const door = await site.client('terminal');
    const before = await newestEvent();
    const { body } = await admin.post('/v1/guide', hand(2));
    expect(body).toMatchObject({ reason: null, hand: { x: expect.closeTo(0.5, 0) } });
    expect(body.quality).toBeGreaterThan(0);
    expect((await door.post('/v1/guide', darkImage())).body).toEqual({
      reason: 'too-dark',
      advice: expect.any(String),
      hand: null,
    });
    expect([(await newestEvent()) - before, await failuresOf(door)]).toEqual([0, 0]);
  });

  it('is limited for each key and second', async () => {
    const [door, dark] = [await site.client('terminal'), await darkImage()];
    const clock = vi.spyOn(performance, 'now').mockReturnValue(1e9);
    try {
      const statuses = [];
      for (let call = 0; call <= GUIDES_PER_SECOND; call++) statuses.push((await door.post('/v1/guide', dark)).status);
      expect(statuses).toEqual([...Array(GUIDES_PER_SECOND).fill(200), 429]);
      expect((await terminal.post('/v1/guide', dark)).status).toBe(200);
      clock.mockReturnValue(1e9 + 1000);
      expect((await door.post('/v1/guide', dark)).status).toBe(200);
    } finally {
      clock.mockRestore();
    }
  });
});

it('passes roi to the engine on every route that takes images', async () => {
  const image = await hand(1, 1);
  const routes = {
    [VERIFY]: 'extract',
    '/v1/identify': 'extract',
    '/v1/compare': 'extract',
    '/v1/inspect': 'capture',
    '/v1/guide': 'guide',
    '/v1/subjects/a/samples': 'capture',
  };
  for (const [route, method] of Object.entries(routes)) {
    const spy = vi.spyOn(site.recogniser, method);
    await admin.post(
      `${route}?roi=true`,
      route.endsWith('compare') ? formOf({ probe: image, reference: image }) : image,
    );
    expect(spy.mock.calls[0][1], route).toMatchObject({ roi: true });
    spy.mockRestore();
  }
});

it("enrols from a burst, at the server's least quality or the request's", async () => {
  const strict = await start({ minQuality: 100 });
  const enrol = async (query) =>
    (await strict.admin.post(`/v1/subjects/a/samples${query}`, burst(darkImage(), hand(3)))).body;
  expect(await enrol('')).toMatchObject({ status: 422, reason: 'low-quality' });
  for (const bad of ['', '101', 'x']) expect((await enrol(`?minQuality=${bad}`)).status).toBe(400);
  expect(await enrol('?minQuality=5')).toMatchObject({ samples: 1, wellEnrolled: false });
});
