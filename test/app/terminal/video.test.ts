import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import sharp from 'sharp';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { Camera } from '../../../app/terminal/video/camera.js';
import * as ffmpeg from '../../../app/terminal/video/ffmpeg.js';
import { FrameAssembler } from '../../../app/terminal/video/frame-pipe.js';
import { MjpegSplitter } from '../../../app/terminal/video/mjpeg.js';
import { commandSource, sourceOf } from '../../../app/terminal/video/source.js';
import { scratchFolders } from '../../support/data.js';
import { certificateIn, flatFrame, httpServer } from '../../support/terminal.js';

const scratch = scratchFolders();
const OPTIONS = { size: '640x480' };

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

const jpegOf = (width, height) =>
  sharp({ create: { width, height, channels: 3, background: 'grey' } })
    .jpeg()
    .toBuffer();

const cut = (bytes, places) => [0, ...places.sort((a, b) => a - b)].map((from, k) => bytes.subarray(from, places[k]));

/** Reads a source to its end, or until it has given `most` frames. */
async function read(source, most = Infinity) {
  const frames = [];
  const stop = new AbortController();
  const take = (frame) => frames.push(frame) >= most && stop.abort();
  const complaint = await ffmpeg.readFrames(source, { allocate: Buffer.alloc, take }, stop.signal);
  stop.abort();
  return { frames, complaint };
}

describe('frames', () => {
  it('are put together however the pipe cuts them, and whether their notices come early or late', () => {
    const frames = ['x'.repeat(12), '\n'.repeat(6), 'abcdefghijkl'];
    const bytes = Buffer.from(frames.join(''));
    const property = fc.property(fc.uniqueArray(fc.nat(bytes.length)), fc.nat(3), (places, early) => {
      const found = [];
      const assembler = new FrameAssembler({ allocate: Buffer.alloc, take: ({ data }) => found.push(String(data)) });
      const announce = ({ length }) => assembler.announce({ width: length / 3, height: 3 });
      frames.slice(0, early).forEach(announce);
      for (const chunk of cut(bytes, places)) assembler.push(chunk);
      frames.slice(early).forEach(announce);
      expect(found).toEqual(frames);
    });
    fc.assert(property, { seed: 1 });
  });

  it('are cut from Motion JPEG with headers, thumbnails and broken frames in it', async () => {
    const plain = await jpegOf(16, 16);
    const withThumbnail = Buffer.concat([Buffer.from('ffd8ffe10006ffd8ffd9', 'hex'), plain.subarray(2)]);
    const frames = [plain, withThumbnail, plain.subarray(0, -3), plain];
    const bytes = Buffer.concat([
      Buffer.from('--x\r\n\r\n'),
      frames[0],
      Buffer.from('\r\n--x\r\n'),
      ...frames.slice(1),
    ]);
    const property = fc.property(fc.uniqueArray(fc.nat(bytes.length), { maxLength: 60 }), (places) => {
      const splitter = new MjpegSplitter();
      expect(cut(bytes, places).flatMap((chunk) => splitter.split(chunk, 0))).toEqual(frames);
    });
    fc.assert(property, { seed: 1 });
  });

  it('come from a pipe as soon as each is whole, and keep their shape when the size changes', async () => {
    const file = path.join(scratch(), 'film.mjpeg');
    writeFileSync(file, Buffer.concat(await Promise.all([jpegOf(64, 48), jpegOf(64, 48), jpegOf(96, 54)])));
    const { frames } = await read(commandSource(`cat ${file}; sleep 600`), 3);
    expect(frames.map(({ width, height, streamMs }) => [width, height, streamMs])).toEqual([
      [64, 48, undefined],
      [64, 48, undefined],
      [96, 54, undefined],
    ]);
  });

  it.each([
    ['h264', undefined],
    ['matroska', 100],
  ])('of %s tell key frames apart, and have a time only if the stream does', async (format, streamMs) => {
    const film = `ffmpeg -v error -f lavfi -i testsrc=s=64x48:r=10:d=1 -c:v libx264 -tune zerolatency -f ${format} -`;
    const { frames, complaint } = await read(commandSource(film));
    expect([frames.length, complaint]).toEqual([10, undefined]);
    expect(frames.slice(0, 2)).toMatchObject([{ isKey: true }, { isKey: false, streamMs }]);
  });
});

describe('a link', () => {
  /** How long before the end of 5 s of frames the link was last seen idle. `reads` gives the bytes sent by each time. */
  function unseenMs(sentBy, tickMs) {
    const frame = Buffer.concat([Buffer.from('ffd8ffda', 'hex'), Buffer.alloc(29_994), Buffer.from('ffd9', 'hex')]);
    const stream = Buffer.concat(Array(60).fill(frame));
    const splitter = new MjpegSplitter();
    for (let at = tickMs; at <= 5000; at += tickMs) {
      const chunk = stream.subarray(sentBy(at - tickMs), sentBy(at));
      if (chunk.length > 0) splitter.split(chunk, at);
    }
    return 5000 - splitter.idleAt;
  }
  const made = (at) => 30_000 * Math.floor(at / 100);

  it.each([5, 20, 100])('is seen to be full or idle, when it is read every %d ms', (tickMs) => {
    expect(unseenMs(made, tickMs)).toBe(0);
    expect(unseenMs((at) => made(at) - (made(at) % 4096), tickMs)).toBeLessThan(300);
    for (const share of [0.31, 0.61, 0.91]) expect(unseenMs((at) => 300 * share * at, tickMs)).toBeGreaterThan(4000);
  });
});

describe('a camera', () => {
  /**
   * Plays `seconds` of a camera that takes a frame every `everyMs`, on a simulated clock. `arrival` gives when a frame
   * that was taken at a time arrives, from when the one before did; or nothing if it is dropped.
   */
  async function play({
    kind = 'camera',
    seconds = 30,
    everyMs = 100,
    isTimed = false,
    arrival = (taken) => taken,
    idleAt = () => undefined,
    black,
  }) {
    vi.useFakeTimers({ toFake: ['performance', 'setInterval', 'clearInterval'] });
    const stop = new AbortController();
    const result = { states: [], worstLag: 0, judged: [], connections: 0 };
    vi.spyOn(ffmpeg, 'readFrames').mockImplementation(async (_, { take }, signal) => {
      result.connections++;
      for (let taken = performance.now(), count = 0; !signal.aborted; taken += everyMs) {
        const at = arrival(taken, performance.now());
        if (at === undefined) continue;
        vi.advanceTimersByTime(Math.max(0, at - performance.now()));
        if (performance.now() > 1000 * seconds) stop.abort();
        const frame = flatFrame(40, count++, performance.now());
        if (black?.(taken)) frame.data.fill(0);
        take({ ...frame, taken, isKey: true, idleAt: idleAt(frame.at), streamMs: isTimed ? taken : undefined });
      }
    });
    const onFrames = (frames) => {
      const { at, taken } = frames.at(-1);
      result.worstLag = Math.max(result.worstLag, at - taken);
      result.judged.push(taken);
    };
    const listener = { onFrames, onGap: () => undefined, onState: ({ is }) => result.states.push(is) };
    await new Camera({ kind, label: 'It' }, listener).run(stop.signal);
    return result;
  }
  /** The limit, and the time that a connection's first frame takes, which nothing shows. */
  const MOST_LAG_MS = 1000 + 200;
  const during = (from, to) => (ms) => ms >= 1000 * from && ms < 1000 * to;
  const throttled = (isSlow) => (taken, last) => Math.max(taken, last + (isSlow(last) ? 167 : 20));

  it.each([
    ['a link that slows down', { arrival: throttled(during(5, 20)) }],
    ['a pipe that slows down', { arrival: throttled(during(5, 20)), kind: 'pipe' }],
    ['a link that is slow from the start, by its times', { arrival: throttled(during(0, 20)), isTimed: true }],
  ])('judges no late frame of %s, reports it once, and recovers', async (_, options) => {
    const { states, worstLag, judged } = await play({ ...options, seconds: 35 });
    expect([states, worstLag < MOST_LAG_MS, judged.at(-1) > 34_000]).toEqual([
      ['working', 'slow', 'working'],
      true,
      true,
    ]);
  });

  it.each([
    [8, 1],
    [8, 70],
    [30, 20],
  ])('judges no late frame of a pipe that stalls for %d s and catches up at %d ms a frame', async (stall, ms) => {
    const arrival = (taken, last) => Math.max(taken, last + ms, during(5, 5 + stall)(taken) ? 1000 * (5 + stall) : 0);
    const { states, worstLag } = await play({ kind: 'pipe', arrival, seconds: 50 });
    expect([states[1], states.at(-1), worstLag < MOST_LAG_MS]).toEqual(['lost', 'working', true]);
  });

  it.each([
    ['jitters', (taken) => taken + ((taken * 7) % 190)],
    ['drops a frame now and then', (taken) => (taken % 1300 === 0 ? undefined : taken)],
    ['drops two seconds', (taken) => (during(10, 12)(taken) ? undefined : taken)],
    ['begins with a rush', (taken, last) => Math.max(taken - 3000, last + 5)],
  ])('has no fault when it %s', async (_, arrival) => {
    expect(await play({ arrival })).toMatchObject({ states: ['working'], connections: 1 });
  });

  it('does not take the rush of a long backlog for its pace', async () => {
    const arrival = (taken, last) => Math.max(taken - 15_000, last + 25);
    const { states, judged } = await play({ kind: 'pipe', arrival, idleAt: (at) => (at < 5000 ? 0 : at), seconds: 12 });
    expect([states, judged.length > 70]).toEqual([['working', 'slow', 'working'], true]);
  });

  it('takes a lasting change of rate for its new pace', async () => {
    const arrival = (taken) => (taken > 5000 && taken % 200 > 0 ? undefined : taken);
    expect((await play({ kind: 'pipe', arrival, seconds: 80 })).states).toEqual(['working', 'slow', 'working']);
  });

  it('reports a frame every two seconds, and a black picture, with nobody there', async () => {
    for (const isTimed of [false, true])
      expect((await play({ everyMs: 2000, isTimed })).states).toEqual(['working', 'slow']);
    expect((await play({ black: during(5, 15) })).states).toEqual(['working', 'dark', 'working']);
  });
});

describe('a source', () => {
  it('is told by its name', () => {
    expect(sourceOf('/dev/video-absent', { ...OPTIONS, inputFormat: 'gray' })).toMatchObject({
      kind: 'camera',
      input: '-f v4l2 -video_size 640x480 -input_format gray -i /dev/video-absent'.split(' '),
    });
    expect(() => sourceOf('absent.avi', OPTIONS)).toThrow('absent.avi is no video file');
    expect(() => sourceOf('ftp://camera.example', OPTIONS)).toThrow('rtsp://');
  });

  it('gives out no more of an address than its scheme and host, whatever fails', async () => {
    const host = new URL(await httpServer((_, response) => response.writeHead(404).end())).host;
    const addresses = [
      `user:p@ss hunter2@${host}/live?password=hunter2`,
      `${host}/user=admin&password=hunter2: x`,
      `${host}/password=p@hunter2`,
    ];
    const sources = addresses.flatMap((rest) =>
      ['rtsp', 'http'].map((scheme) => sourceOf(`${scheme}://${rest}`, OPTIONS)),
    );
    expect(sources.map(({ label }) => label.slice('rtsp://'.length))).toEqual([host, host, host, host, '…', '…']);
    const command = commandSource(`echo 'Cannot open rtsp://${addresses[0]}' >&2; exit 3`);
    for (const source of [...sources, command]) {
      const { complaint } = await read(source);
      expect([complaint.startsWith(source.label), complaint]).toEqual([true, expect.not.stringContaining('hunter2')]);
    }
  });

  it('logs in to a camera in the way that it asks for, after a redirection', async () => {
    const md5 = (words) => createHash('md5').update(words).digest('hex');
    const isRight = {
      Basic: (given) => given === `Basic ${btoa('the user:p:ss')}`,
      Digest(given) {
        const cnonce = /cnonce="(\w+)"/.exec(given)?.[1];
        return given.includes(md5(`${md5('the user:a, b:p:ss')}:n1:00000001:${cnonce}:auth:${md5('GET:/live?x=1')}`));
      },
    };
    for (const [scheme, accepts] of Object.entries(isRight)) {
      const url = await httpServer(({ url: route, headers }, response) => {
        if (route === '/') response.writeHead(302, { location: '/live?x=1' });
        else if (!accepts(headers.authorization ?? '')) {
          response.writeHead(401, { 'www-authenticate': `${scheme} qop="auth,auth-int", realm="a, b", nonce="n1"` });
        }
        response.end('frames');
      });
      const fetched = (login) => text(sourceOf(url.replace('//', `//${login}@`), OPTIONS).input());
      expect(await fetched('the user:p:ss')).toBe('frames');
      await expect(fetched('the user:wrong')).rejects.toThrow('Check the user and the password');
    }
  });

  it("checks the host name in a camera's certificate", async () => {
    const fetched = async (name) => {
      const certificate = certificateIn(scratch(), name);
      const url = await httpServer((_, response) => response.end('frames'), certificate);
      return text(sourceOf(url, { ...OPTIONS, ca: certificate.pem }).input());
    };
    expect(await fetched('IP:127.0.0.1')).toBe('frames');
    await expect(fetched('DNS:printer.example')).rejects.toThrow('host name');
  });
});
