import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { readCards } from '../../../app/terminal/card-reader.js';
import { sourceOf } from '../../../app/terminal/ffmpeg.js';
import { frameSplitter } from '../../../app/terminal/frame-pipe.js';
import { serverAddress, ServerDecider } from '../../../app/terminal/server-decider.js';
import { flatFrame, httpServer } from '../../support/terminal.js';

const OPTIONS = { size: '640x480' };

it("puts ffmpeg's frames together however the pipe cuts them", () => {
  const frames = ['P5\n1 1\n255\nx'.padEnd(12, 'y'), '\n'.repeat(12), 'abcdefghijkl'];
  const bytes = Buffer.from(frames.map((frame) => `P5\n4 3\n255\n${frame}`).join(''));
  const property = fc.property(fc.uniqueArray(fc.nat(bytes.length)), (places) => {
    const found = [];
    const take = frameSplitter({
      allocate: Buffer.alloc,
      take: ({ data, width, height }) => found.push([String(data), width, height]),
    });
    const cuts = [0, ...places.sort((a, b) => a - b)];
    cuts.forEach((from, k) => take(bytes.subarray(from, cuts[k + 1])));
    expect(found).toEqual(frames.map((frame) => [frame, 4, 3]));
  });
  fc.assert(property, { seed: 1 });
});

it("tells sources apart, and keeps a camera's password out of its label", () => {
  expect(sourceOf('/dev/video-absent', { ...OPTIONS, inputFormat: 'gray' })).toMatchObject({
    kind: 'device',
    input: '-f v4l2 -video_size 640x480 -input_format gray -i /dev/video-absent'.split(' '),
  });
  expect(sourceOf('rtsp://user:p@ss@camera.example/live?password=x', OPTIONS).label).toBe('rtsp://camera.example/live');
  expect(() => sourceOf('absent.avi', OPTIONS)).toThrow('absent.avi is no video file');
  expect(() => sourceOf('ftp://camera.example', OPTIONS)).toThrow('rtsp://');
});

it('reads cards with any line end and padding, and ignores what is no name', async () => {
  const [names, warnings] = [[], []];
  const chunks = ['\ufeffs0', '01\r\n\r\n', '\x020042\x03\r', 'x'.repeat(5000), 'y\n', [0xff, 10], ' Zoë \n', 'last'];
  const stream = Readable.from(
    chunks.map((chunk) => Buffer.from(chunk)),
    { objectMode: false },
  );
  await readCards(
    stream,
    (name) => names.push(name),
    (text) => warnings.push(text),
  );
  expect([names, warnings.length]).toEqual([['s001', '0042', 'Zoë', 'last'], 2]);
});

it('allows plain HTTP to a server on loopback alone', () => {
  for (const address of ['http://localhost:1', 'http://127.0.0.2', 'http://[::1]/', 'https://gallery.example/under']) {
    expect(serverAddress(address).href).toMatch(/\/$/);
  }
  for (const address of [
    'http://192.0.2.1',
    'http://127.0.0.1.example',
    'https://a:b@gallery.example',
    'gallery:8080',
  ]) {
    expect(() => serverAddress(address)).toThrow('https://');
  }
});

it.each([
  [undefined, 200, '{"match":"ann"}', { is: 'match', subject: 'ann' }],
  ['ann', 200, '{"match":true}', { is: 'match', subject: 'ann' }],
  ['ann', 200, '{"match":false}', { is: 'no-match' }],
  ['ann', 429, '{"retryAfter":9,"locked":"subject"}', { is: 'locked', what: 'card', retryAfter: 9 }],
  ['ann', 200, '{"match":"false"}', 'a fault'],
  [undefined, 200, '{"match":true}', 'a fault'],
  [undefined, 200, '<p>Sign in to this network</p>', 'a fault'],
  [undefined, 307, '{"match":"ann"}', 'a fault'],
  [undefined, 500, '{"match":"ann"}', 'a fault'],
])('with the card %s, takes %d %s for %j', async (card, status, body, answer) => {
  const url = await httpServer((request, response) => {
    response.writeHead(request.method === 'GET' ? 403 : status, { location: '/' }).end(body);
  });
  const deciding = new ServerDecider(serverAddress(url), 'key').decide([flatFrame(0, 0, 0)], card, undefined);
  expect(await deciding.catch(() => 'a fault')).toEqual(answer);
});
