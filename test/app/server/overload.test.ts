import { describe, expect, it } from 'vitest';
import { MEBIBYTE } from '../../../app/server/upload.js';
import { formOf, hand, rawRequest, scratchServers } from '../../support/service.js';

const start = scratchServers();
const eventually = (read) => expect.poll(read, { timeout: 60_000 });
const upload = (site, headers, client = site.terminal) =>
  rawRequest(site.url, 'POST /v1/identify', { Authorization: `Bearer ${client.key}`, ...headers });
const metrics = (site) => async () => (await site.admin.get('/metrics')).text;

describe('uploads', () => {
  it('answers 413 for a body over the limit, raw or multipart', async () => {
    const { terminal } = await start({ maxUpload: 1 });
    const image = Buffer.alloc(MEBIBYTE + 1);
    for (const body of [image, formOf({ image })]) {
      expect((await terminal.post('/v1/identify', body)).body).toMatchObject({
        status: 413,
        detail: expect.stringContaining('1 MiB'),
      });
    }
    expect((await terminal.post('/v1/identify', image.subarray(1))).status).toBe(400);
  });

  it('refuses a body that is too large without waiting for its end', async () => {
    const site = await start({ maxUpload: 1, uploadTimeout: 600 });
    const declared = await upload(site, { 'Content-Length': 100 * MEBIBYTE });
    const endless = await upload(site, { 'Transfer-Encoding': 'chunked' });
    endless.socket.write(`${(4 * MEBIBYTE).toString(16)}\r\n`);
    endless.socket.write(Buffer.alloc(2 * MEBIBYTE));
    for (const request of [declared, endless]) await eventually(() => request.received).toMatch(/^HTTP\/1.1 413/);
  });

  it('asks for the body only of a caller who may send one', async () => {
    const site = await start();
    const asking = { 'Content-Length': 1000, Expect: '100-continue' };
    const [allowed, refused] = [await upload(site, asking), await upload(site, asking, { key: 'wrong' })];
    await eventually(() => allowed.received).toMatch(/^HTTP\/1.1 100/);
    await eventually(() => refused.received).toMatch(/^HTTP\/1.1 401/);
    allowed.socket.destroy();
  });

  it('cuts off an upload that stalls, with or without a key', async () => {
    const site = await start({ uploadTimeout: 1 });
    const stalled = [
      await upload(site, { 'Content-Length': 1000 }),
      await upload(site, { 'Content-Length': 1000 }, { key: 'wrong' }),
    ];
    await Promise.all(stalled.map(({ closed }) => closed));
    expect(stalled.map(({ received }) => received.slice(9, 12))).toEqual(['408', '401']);
  });

  it("does not let one key's stalled uploads keep another key waiting", async () => {
    const site = await start({ queue: 0, uploadTimeout: 600 });
    const asking = { 'Content-Length': 1000, Expect: '100-continue' };
    const stalled = [await upload(site, asking), await upload(site, asking)];
    for (const request of stalled) await eventually(() => request.received).toMatch(/^HTTP\/1.1 100/);
    expect((await site.terminal.post('/v1/identify', hand(1))).status).toBe(503);
    expect((await site.admin.post('/v1/identify', hand(1))).status).toBe(200);
    for (const { socket } of stalled) socket.destroy();
    await eventually(async () => (await site.terminal.post('/v1/identify', hand(1))).status).toBe(200);
  });

  it('refuses forms and encodings that it cannot read', async () => {
    const { terminal } = await start();
    const image = await hand(1);
    const status = async (body, headers?) => (await terminal.post('/v1/identify', body, headers)).status;
    expect(await status(image, { 'content-encoding': 'gzip' })).toBe(415);
    expect(await status(image, { 'content-type': 'multipart/form-data' })).toBe(400);
    expect(await status(image, { 'content-type': 'multipart/form-data; boundary=x' })).toBe(400);
    const cutOff = '--x\r\nContent-Disposition: form-data; name="image"; filename="a.png"\r\n\r\nabc';
    expect(await status(cutOff, { 'content-type': 'multipart/form-data; boundary=x' })).toBe(400);
    expect(await status(formOf({ one: image, two: image }))).toBe(400);
    expect(await status(formOf({ image: image.toString('base64') }))).toBe(400);
    expect(await status(formOf({}))).toBe(400);
    expect(await status(image, { 'content-type': 'application/x-www-form-urlencoded' })).toBe(200);
  });
});

describe('the queue', () => {
  it('answers 503 when full, stays healthy, and recovers', async () => {
    const site = await start({ queue: 1 });
    const release = site.recogniser.hold();
    const admitted = [1, 2, 3].map(() => site.admin.post('/v1/identify', hand(1)));
    await eventually(metrics(site)).toContain('{state="waiting"} 1');

    const { body, headers } = await site.terminal.post('/v1/identify', hand(1));
    expect(body).toMatchObject({ status: 503, type: 'urn:veingraph:problem:busy' });
    expect(headers.get('retry-after')).toBe('1');
    expect((await site.nobody.get('/healthz')).status).toBe(200);
    release();
    expect((await Promise.all(admitted)).map(({ status }) => status)).toEqual([200, 200, 200]);
    expect((await site.admin.post('/v1/identify', hand(1))).status).toBe(200);
  });

  it('does no work for a client that left while it waited', async () => {
    const site = await start();
    const release = site.recogniser.hold();
    const running = [1, 2].map(() => site.admin.post('/v1/identify', hand(1)));
    await eventually(metrics(site)).toContain('{state="running"} 2');
    const image = await hand(1);
    const leaving = await upload(site, { 'Content-Length': image.length });
    leaving.socket.write(image);
    await eventually(metrics(site)).toContain('{state="waiting"} 1');
    leaving.socket.destroy();
    await eventually(metrics(site)).toContain('status="499"');
    release();
    await Promise.all(running);
    await eventually(metrics(site)).toContain('{state="running"} 0');
    expect((await site.gallery.audit({ action: 'identify' })).entries).toHaveLength(2);
  });
});
