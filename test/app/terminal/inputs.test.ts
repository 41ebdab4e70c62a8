import { spawn } from 'node:child_process';
import { Readable } from 'node:stream';
import { expect, it, onTestFinished } from 'vitest';
import { checkCardDevice, readCards, watchCardReader } from '../../../app/terminal/card-reader.js';
import { KeyRefusedError } from '../../../app/terminal/decider.js';
import { serverAddress, ServerClient } from '../../../app/terminal/server-client.js';
import { ServerDecider } from '../../../app/terminal/server-decider.js';
import { eventually } from '../../support/eventually.js';
import { flatFrame, httpServer } from '../../support/terminal.js';

it('reads cards with any line end and padding, and ignores what is no name', async () => {
  const [names, warnings] = [[], []];
  const chunks = [
    '\ufeffs0',
    '01\r\n\r\n',
    '\x020042\x03\r',
    '\x0200000\x03',
    '\0\0\n',
    '7\x020A1B\x03\x020C\x03',
    'x'.repeat(5000),
    'y\n',
    [0xff, 10],
    ' Zoë \n',
    'last',
  ];
  const stream = Readable.from(
    chunks.map((chunk) => Buffer.from(chunk)),
    { objectMode: false },
  );
  await readCards(
    stream,
    (name) => names.push(name),
    (text) => warnings.push(text),
  );
  expect([names, warnings.length]).toEqual([['s001', '0042', '0A1B', '0C', 'Zoë', 'last'], 2]);
});

it('sets a serial reader raw, so that ETX ends a card and nothing is echoed', async () => {
  // script gives its command a new tty in the usual mode, and types its own input there.
  const tty = spawn('script', ['-qc', 'tty; trap "" INT; exec sleep 60', '/dev/null']);
  const stop = new AbortController();
  onTestFinished(() => (stop.abort(), void tty.kill('SIGKILL')));
  let said = '';
  tty.stdout.on('data', (data) => (said += data));
  await eventually(() => said).toMatch(/\n/);
  const names = [];
  void watchCardReader(said.trim(), (name) => names.push(name), expect.unreachable, stop.signal);
  await eventually(() => (tty.stdin.write('\x020A1B\x03'), names)).toContain('0A1B');
  tty.stdin.write('\x02SECOND\x03');
  await eventually(() => names).toContain('SECOND');
  expect(said).not.toContain('SECOND');
});

it('refuses a reader that acts as a keyboard', () => {
  for (const device of ['/dev/input/event99', '/dev/input/by-id/usb-reader-event-kbd', '/dev/hidraw99']) {
    expect(() => checkCardDevice(device)).toThrow('a program of its own');
  }
  expect(() => checkCardDevice('/dev/ttyUSB99')).not.toThrow();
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
  [undefined, 409, '{"reason":"lent"}', { is: 'lent' }],
  [undefined, 200, '{"match":"ann","threshold":50}', 'a refused key'],
  [undefined, 401, '{"type":"urn:veingraph:problem:unauthorised","detail":"Revoked."}', 'a refused key'],
  [undefined, 403, '<p>Blocked by a proxy</p>', 'a fault'],
  [undefined, 500, '{"match":"ann"}', 'a fault'],
])('with the card %s, takes %d %s for %j', async (card, status, body, answer) => {
  const url = await httpServer((_, response) => response.writeHead(status, { location: '/' }).end(body));
  const decider = new ServerDecider(new ServerClient(serverAddress(url), 'key'));
  const deciding = decider.decide([flatFrame(0, 0, 0)], { card, visit: 'visit' }, undefined);
  const kindOf = (error) => (error instanceof KeyRefusedError ? 'a refused key' : 'a fault');
  expect(await deciding.catch(kindOf)).toEqual(answer);
});
