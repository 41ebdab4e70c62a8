// The built terminal with real ffmpeg, a network camera that the test directs, and our own server.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { appendFile } from 'node:fs/promises';
import path from 'node:path';
import sharp from 'sharp';
import { expect, it, onTestFinished } from 'vitest';
import { revokeKey } from '../../../app/server/api-keys.js';
import { CLI, veingraph } from '../../support/cli.js';
import { scratchFolders } from '../../support/data.js';
import { hand, scratchServers } from '../../support/service.js';
import { eventually } from '../../support/eventually.js';
import { certificateIn, networkCamera, startTerminal } from '../../support/terminal.js';

const scratch = scratchFolders();
const start = scratchServers();

async function twoEnrolled() {
  const site = await start();
  for (const number of [1, 2]) await site.enrol(`subject-${number}`, number);
  return site;
}

const outcomes = async ({ gallery }, action) => (await gallery.audit({ action })).entries.map(({ outcome }) => outcome);

/** Runs `veingraph serve` as a process that can be killed. Started again, it takes the same port. */
function killableServer(args) {
  const server = {
    url: 'https://127.0.0.1:0',
    async start() {
      const options = ['--json', '--workers', '1', '--port', new URL(server.url).port];
      server.child = spawn(process.execPath, [CLI, 'serve', ...args, ...options], {
        stdio: ['ignore', 'pipe', 'ignore'],
      });
      server.url = JSON.parse(await once(server.child.stdout, 'data')).url;
    },
  };
  onTestFinished(() => void server.child.kill('SIGKILL'));
  return server;
}

it('decides over TLS, and outlives a killed server, a stalled stream and a frozen camera', async () => {
  const [site, camera, folder] = [await twoEnrolled(), await networkCamera(hand(1)), scratch()];
  const { file: cert, keyFile: certKey } = certificateIn(folder);
  const keyFile = path.join(folder, 'door.key');
  writeFileSync(keyFile, `\ufeff${site.terminal.key}\r\n`);
  const server = killableServer(['--db', site.db, '--tls-cert', cert, '--tls-key', certKey]);
  await server.start();
  const source = `${camera.url.replace('//', '//viewer:hunter2@')}/user=admin&password=hunter2`;
  const args = [
    '--source',
    source,
    '--server',
    server.url,
    '--ca',
    cert,
    '--terminal-key-file',
    keyFile,
    '--name',
    'lab',
  ];
  const terminal = startTerminal([...args, '--on-match', 'echo "opened for $VEINGRAPH_SUBJECT"'], { TMPDIR: folder });
  await terminal.next('ready');
  await camera.show(hand(1, 1));
  const { at, expires, ...match } = await terminal.next('match');
  expect(match).toEqual({ event: 'match', door: 'lab', subject: 'subject-1' });
  expect(Date.parse(expires) - Date.parse(at)).toBe(3000);

  // The hand rests through both faults, and is not decided again.
  camera.mode = 'stalled';
  await terminal.next('camera-lost');
  camera.mode = 'frozen';
  await terminal.next('camera-frozen');
  await eventually(() => site.gallery.doors.states()).toMatchObject([{ faults: [{ fault: 'camera-frozen' }] }]);
  camera.mode = 'live';
  await terminal.next('camera-recovered');
  expect(camera.connections).toBeGreaterThan(1);

  server.child.kill('SIGKILL');
  await camera.show(hand(2, 1));
  await terminal.next('server-unreachable');
  await terminal.next('no-decision');
  expect(terminal.verdicts()).toEqual(['subject-1']);
  await server.start();
  await terminal.next('server-recovered');
  await terminal.next('match');
  await camera.show(hand(3));
  await terminal.next('no-match');
  await revokeKey(site.gallery, site.terminal.id);
  await terminal.next('key-refused');

  expect([await terminal.stop(), terminal.verdicts()]).toEqual([0, ['subject-1', 'subject-2', null]]);
  expect(await outcomes(site, 'identify')).toEqual(['no-match', 'match', 'match']);
  expect(terminal.stderr).toBe('opened for subject-1\nopened for subject-2\n');
  expect(JSON.stringify(terminal.events)).not.toContain('hunter2');
  expect(new Set(terminal.events.map(({ door }) => door))).toEqual(new Set(['lab']));
  expect(readdirSync(folder)).toHaveLength(3);
});

it('verifies cards against its own gallery, within a group and the limits on attempts', async () => {
  const [site, camera] = [await twoEnrolled(), await networkCamera(hand(1))];
  await site.gallery.update('subject-1', { groups: ['lab'] });
  const reader = path.join(scratch(), 'reader');
  execFileSync('mkfifo', [reader]);
  const terminal = startTerminal(['--source', camera.url, '--db', site.db, '--group', 'lab', '--card', reader]);
  await terminal.next('ready');
  async function visit(image, card, event) {
    await camera.show(image);
    expect((await terminal.next('advice')).reason).toBe('no-card');
    await appendFile(reader, `${card}\r\n`);
    return terminal.next(event);
  }
  expect(await visit(hand(1, 1), 'subject-1', 'match')).toMatchObject({ subject: 'subject-1', card: 'subject-1' });
  expect(await visit(hand(2, 1), 'subject-2', 'no-match')).not.toHaveProperty('subject');

  // The server's failures count at this door too, and the door's own failure is the fifth.
  for (let count = 0; count < 4; count++) await site.admin.post('/v1/subjects/subject-1/verify', hand(3));
  await visit(hand(4), 'subject-1', 'no-match');
  expect(await visit(hand(1, 2), 'subject-1', 'locked')).toMatchObject({
    card: 'subject-1',
    retryAfter: expect.any(Number),
  });
  expect(await site.gallery.doors.list()).toMatchObject([
    {},
    { lastHeard: expect.any(String), day: { visits: 4, matched: 0.25 } },
  ]);
  expect([await terminal.stop(), terminal.verdicts()]).toEqual([0, ['subject-1', null, null]]);
});

it('reads a pipe to its end', async () => {
  const [site, camera] = [await twoEnrolled(), await networkCamera(hand(1))];
  const terminal = startTerminal(['--source', '-', '--server', site.url], {
    VEINGRAPH_TERMINAL_KEY: site.terminal.key,
  });
  const options = `-loglevel error -analyzeduration 1 -i ${camera.url} -c copy -f mjpeg -`;
  const producer = spawn('ffmpeg', options.split(' '), { stdio: ['ignore', 'pipe', 'ignore'] });
  onTestFinished(() => void producer.kill('SIGKILL'));
  producer.stdout.pipe(terminal.child.stdin);
  await terminal.next('ready');
  await camera.show(hand(2, 1));
  await eventually(terminal.verdicts).toEqual(['subject-2']);
  producer.kill();
  expect(await terminal.exited).toBe(0);
});

it("restarts the camera's command, and leaves the door safe though a command hangs", async () => {
  const [site, camera, folder] = [await twoEnrolled(), await networkCamera(hand(1)), scratch()];
  const relay = path.join(folder, 'relay');
  const states = () => readFileSync(relay, 'utf8').trim().split('\n');
  const fetching = `ffmpeg -loglevel error -probesize 32 -analyzeduration 1 -i '${camera.url}/?a=1&b=2' -c copy -f mjpeg -`;
  const onMatch = `echo on >> ${relay}; sleep 60; echo late >> ${relay}`;
  const args = [
    '--camera-command',
    fetching,
    '--db',
    site.db,
    '--on-match',
    onMatch,
    '--on-stop',
    `echo off >> ${relay}`,
  ];
  const terminal = startTerminal(args);
  await terminal.next('ready');
  camera.mode = 'stalled';
  await terminal.next('camera-lost');
  await eventually(() => camera.connections).toBeGreaterThan(1);
  camera.mode = 'live';
  await camera.show(hand(1, 1));
  await eventually(states).toEqual(['off', 'on']);
  // The terminal's standard error closes only once no command holds it.
  expect([await terminal.stop(), states()]).toEqual([0, ['off', 'on', 'off']]);
  expect((await veingraph(['terminal', ...args, '--make-safe'])).code).toBe(0);
  expect(states()).toEqual(['off', 'on', 'off', 'off']);
});

it('opens for no hand that a slow link shows late, and lets a command finish after it has been killed', async () => {
  const [site, camera, folder] = [await twoEnrolled(), await networkCamera(hand(1)), scratch()];
  camera.link = 0.6;
  const onMatch = `cd ${folder}; echo on; until [ -e go ]; do sleep 0.1; done; echo off`;
  const terminal = startTerminal(['--source', camera.url, '--db', site.db, '--on-match', onMatch]);
  await terminal.next('camera-slow');
  await eventually(() => camera.connections).toBeGreaterThan(1);
  camera.link = Infinity;
  await camera.show(hand(1, 1));
  await eventually(() => terminal.stderr).toBe('on\n');
  terminal.child.kill('SIGKILL');
  writeFileSync(path.join(folder, 'go'), '');
  await eventually(() => terminal.stderr).toBe('on\noff\n');
});

it('aims a mirrored camera, with or without the right to search, and never opens', async () => {
  const [site, camera] = [await twoEnrolled(), await networkCamera(hand(1))];
  await camera.show(
    sharp(await hand(1, 1))
      .flop()
      .toBuffer(),
  );
  const args = ['--aim', '--source', camera.url, '--on-match', 'echo opened'];
  const admin = startTerminal([...args, '--server', site.url], { VEINGRAPH_TERMINAL_KEY: site.admin.key });
  await eventually(() => admin.events.at(-1)).toMatchObject({
    measures: { handWidth: expect.any(Number) },
    geometry: { recognised: true, mirrored: true, stretch: 1 },
  });
  expect([await admin.stop(), admin.stderr, await outcomes(site, 'identify')]).toEqual([0, '', []]);
  const alone = startTerminal([...args, '--db', path.join(scratch(), 'none.db')]);
  await eventually(() => alone.events.at(-1)).toMatchObject({ quality: expect.any(Number), geometry: null });
});

it('refuses to start with a mistake, and says which', async () => {
  const site = await start();
  const notVideo = path.join(scratch(), 'notes.avi');
  writeFileSync(notVideo, 'no video');
  const server = ['--server', site.url];
  const mistakes = [
    [server, { VEINGRAPH_TERMINAL_KEY: '' }, 'needs a key'],
    [server, { VEINGRAPH_TERMINAL_KEY: site.admin.key }, 'admin key'],
    [server, { VEINGRAPH_TERMINAL_KEY: (await site.client('reader')).key }, 'the key has reader'],
    [['--on-stop', 'exit 3'], {}, '--on-stop failed: exit 3'],
    [['--camera-command', 'true'], {}, 'either --source or --camera-command'],
    [server, { PATH: scratch() }, 'apt install ffmpeg'],
    [server, {}, 'notes.avi cannot be read as video'],
    [[...server, '--group', 'lab'], {}, 'those of the key'],
    [[...server, '--card', notVideo], {}, 'no card reader'],
  ];
  const refusals = mistakes.map(async ([args, variables, words]) => {
    const env = { ...process.env, VEINGRAPH_TERMINAL_KEY: site.terminal.key, ...variables };
    const { code, stderr } = await veingraph(['terminal', '--source', notVideo, ...args], { env });
    expect([code, stderr]).toEqual([2, expect.stringContaining(words)]);
  });
  await Promise.all(refusals);
});
