import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { CLI, veingraph } from '../../../support/cli.js';
import { scratchFolders } from '../../../support/data.js';
import { clientOf, hand, rawRequest, serverProcesses } from '../../../support/service.js';

const scratch = scratchFolders();
const launch = serverProcesses();
const serve = (db, env?) => launch(['serve', '--db', db, '--workers', '1'], env);
const eventually = (read) => expect.poll(read, { timeout: 60_000 });

it('makes one key on the first start, finishes an upload on SIGTERM, and honours a revocation at once', async () => {
  const db = path.join(scratch(), 'site.db');
  const first = await serve(db);
  expect(first.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  expect(first.printed).toEqual({ url: first.url, keyFile: expect.stringContaining(path.dirname(db)) });
  expect(statSync(first.keyFile).mode & 0o777).toBe(0o600);
  const image = await hand(1);
  const headers = { Authorization: `Bearer ${first.key}`, 'Content-Length': image.length, Expect: '100-continue' };
  const enrolment = await rawRequest(first.url, 'POST /v1/subjects/subject-1/samples', headers);
  await eventually(() => enrolment.received).toContain('100 Continue');
  const exited = first.stop();
  await eventually(() => first.output.stderr).toContain('stopping');
  enrolment.socket.write(image);
  await enrolment.closed;
  expect(enrolment.received).toContain('201 Created');
  expect(await exited).toBe(0);
  expect(first.output.stderr).toContain('"status":201');
  expect(first.output.stderr).not.toMatch(new RegExp(`subject-1|${first.key}`));

  const second = await serve(db);
  expect(second.key).toBeUndefined();
  const admin = clientOf(second.url, first.key);
  expect((await admin.post('/v1/identify', hand(1, 1))).body.match).toBe('subject-1');
  await veingraph(['backup', `${db}.backup`, '--db', db]);
  expect(await veingraph(['restore', `${db}.backup`, '--db', db])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Stop its servers'),
  });
  await veingraph(['keys', 'revoke', first.key, '--db', db]);
  expect((await admin.post('/v1/identify', hand(1, 1))).status).toBe(401);
  await second.stop();

  const third = await serve(db);
  await third.stop();
  expect(third.key).toBeUndefined();
  expect(third.output.stderr).toContain('Every API key is revoked');
});

// `script` of util-linux gives the server a terminal.
it.runIf(process.platform === 'linux')('shows the first key to a terminal, and writes no file then', async () => {
  const cwd = scratch();
  const command = `exec "${process.execPath}" "${CLI}" serve --port 0 --workers 1`;
  const terminal = spawn('script', ['-qc', command, '/dev/null'], { cwd });
  let shown = '';
  terminal.stdout.on('data', (data) => (shown += data));
  await eventually(() => shown).toMatch(/only this once: vg_\w{77}/);
  terminal.stdin.write('\x03');
  await once(terminal, 'exit');
  expect(readdirSync(cwd).join()).not.toContain('admin');
});

it('refuses an open host in the clear before it makes a gallery', async () => {
  const folder = scratch();
  const { code, stderr } = await veingraph(['serve', '--host', '192.0.2.1', '--db', path.join(folder, 'site.db')]);
  expect([code, readdirSync(folder)]).toEqual([2, []]);
  expect(stderr).toContain('--tls-cert');
});

it('goes on serving, and stops, when nothing reads its log', async () => {
  const { url, child } = await serve(path.join(scratch(), 'site.db'));
  child.stderr.pause();
  // More lines than the pipe holds.
  for (let line = 0; line < 1200; line++) expect((await clientOf(url).get('/v1/status')).status).toBe(401);
  child.kill('SIGTERM');
  expect(await once(child, 'exit')).toEqual([0, null]);
});

it('fails one request when a worker dies, and replaces the worker', async () => {
  const folder = scratch();
  const [preload, trigger] = ['preload.cjs', 'die'].map((name) => path.join(folder, name));
  // Once the trigger exists, the next worker that is about to hand in a result exits instead.
  writeFileSync(
    preload,
    `const fs = require('node:fs');
    const { isMainThread, MessagePort } = require('node:worker_threads');
    const { postMessage } = MessagePort.prototype;
    if (!isMainThread) MessagePort.prototype.postMessage = function (...args) {
      if (args[0]?.taskId === undefined || !fs.existsSync(${JSON.stringify(trigger)})) return postMessage.apply(this, args);
      fs.rmSync(${JSON.stringify(trigger)});
      process.exit(1);
    };`,
  );
  const server = await serve(path.join(folder, 'site.db'), { NODE_OPTIONS: `--require ${JSON.stringify(preload)}` });
  const admin = clientOf(server.url, server.key);
  expect((await admin.post('/v1/subjects/subject-1/samples', hand(1))).status).toBe(201);

  writeFileSync(trigger, '');
  const answers = await Promise.all([1, 2, 3, 4].map(() => admin.post('/v1/subjects/subject-1/verify', hand(1, 1))));
  expect(answers.map(({ status, body }) => `${status} ${body.match}`).sort()).toEqual([
    '200 true',
    '200 true',
    '200 true',
    '500 undefined',
  ]);
  expect(await server.stop()).toBe(0);
});

it.each([[[]], [['--key-file', 'site.db.key']]])('makes no gallery where only its key is left: %j', async (more) => {
  const cwd = scratch();
  writeFileSync(path.join(cwd, 'site.db.key'), '1'.repeat(64));
  const { code, stderr } = await veingraph(['serve', '--port', '0', '--db', 'site.db', ...more], { cwd });
  expect([code, readdirSync(cwd)]).toEqual([2, ['site.db.key']]);
  expect(stderr).toContain('a gallery may be lost');
});

it('tells systemd that it is ready only once the first admin key is written', async () => {
  const [folder, programs] = [scratch(), scratch()];
  const told = path.join(programs, 'told');
  writeFileSync(told, '');
  const script = `#!/bin/sh\necho "$1" $(cat "${folder}"/first-admin-*.key) > "${told}"`;
  writeFileSync(path.join(programs, 'systemd-notify'), script, { mode: 0o755 });
  const env = { NOTIFY_SOCKET: path.join(programs, 'socket'), PATH: `${programs}:${process.env.PATH}` };
  const server = await serve(path.join(folder, 'site.db'), env);
  await eventually(() => readFileSync(told, 'utf8')).toBe(`--ready ${server.key}\n`);
  await server.stop();
});
