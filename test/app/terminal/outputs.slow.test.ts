import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import net from 'node:net';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import tls from 'node:tls';
import { connectAsync } from 'mqtt';
import { Webhook } from 'standardwebhooks';
import { expect, it, onTestFinished, vi } from 'vitest';
import { commandOutput } from '../../../app/terminal/outputs/command.js';
import { mqttOutput } from '../../../app/terminal/outputs/mqtt.js';
import { webhookOutput } from '../../../app/terminal/outputs/webhook.js';
import { scratchFolders } from '../../support/data.js';
import { eventually } from '../../support/eventually.js';
import { certificateIn, httpServer } from '../../support/terminal.js';

const scratch = scratchFolders();
const at = '2030-01-01T09:00:00.000Z';
const match = (subject) => ({ event: 'match', at, subject, expires: '2030-01-01T09:00:03.000Z' });

/** Mosquitto on a free port, which it keeps when it is started again. */
async function mosquitto(settings = 'allow_anonymous true') {
  const spare = net.createServer().listen(0, '127.0.0.1');
  await once(spare, 'listening');
  const { port } = spare.address();
  await once(spare.close(), 'close');
  const config = path.join(scratch(), 'mosquitto.conf');
  writeFileSync(config, `listener ${port} 127.0.0.1\n${settings}\n`);
  const broker = {
    url: `mqtt://127.0.0.1:${port}`,
    async start() {
      broker.child = spawn('mosquitto', ['-c', config], { env: { PATH: `${process.env.PATH}:/usr/sbin` } });
      let log = '';
      broker.child.stderr.on('data', (data) => (log += data));
      await eventually(() => log).toContain('running');
    },
    /** Resolves with the list that each message is added to, retained ones first. */
    async listen() {
      const messages = [];
      const client = await connectAsync(broker.url, { reconnectPeriod: 0, protocolVersion: 5 });
      onTestFinished(() => client.endAsync(true));
      client.on('error', () => undefined);
      client.on('message', (topic, payload, { qos, retain, properties }) =>
        messages.push({ topic, text: String(payload), qos, retain, ...properties }),
      );
      await client.subscribeAsync('#', { qos: 1 });
      return messages;
    },
  };
  await broker.start();
  onTestFinished(() => void broker.child.kill('SIGKILL'));
  return broker;
}

const texts = (messages, end) => messages.filter(({ topic }) => topic.endsWith(end)).map(({ text }) => text);

it("gives a command the event in its environment, keeps it from the terminal's secrets, and does not wait for it", async () => {
  const folder = scratch();
  vi.stubEnv('VEINGRAPH_TERMINAL_KEY', 'secret');
  vi.stubEnv('PGPASSWORD', 'secret');
  onTestFinished(() => vi.unstubAllEnvs());
  const script = `cd ${folder}; printf '%s\\n' "$VEINGRAPH_EVENT $VEINGRAPH_SUBJECT$VEINGRAPH_TERMINAL_KEY$PGPASSWORD" >> log`;
  const warnings = [];
  const output = commandOutput(`${script}; until [ -e done ]; do sleep 0.1; done; exit 7`, 'match', (text) =>
    warnings.push(text),
  );
  const name = '"; touch injected; $(touch injected)';
  for (const event of [match(name), { event: 'no-match', at }, match('ann')]) output.send(event);
  const log = path.join(folder, 'log');
  await eventually(() => readFileSync(log, 'utf8').trim().split('\n').sort()).toEqual([`match ${name}`, 'match ann']);
  writeFileSync(path.join(folder, 'done'), '');
  await eventually(() => warnings).toEqual(Array(2).fill('The command of --on-match failed: exit 7.'));
  expect(existsSync(path.join(folder, 'injected'))).toBe(false);
});

it('says when hung commands leave no room for another, and when there is room again', async () => {
  const done = path.join(scratch(), 'done');
  execFileSync('mkfifo', [done]);
  const output = commandOutput(`: < ${done}`, 'match', () => undefined);
  for (let count = 0; count < 32; count++) {
    expect(output.stuck).toBeUndefined();
    output.send(match('ann'));
  }
  expect(output.stuck).toContain('32 are still running');
  const writer = await open(done, 'r+');
  await output.close();
  await eventually(() => output.stuck).toBeUndefined();
  await writer.close();
});

it('signs webhooks, and retries a fault under the same id but never a match', async () => {
  const secret = `whsec_${randomBytes(32).toString('base64')}`;
  const received = [];
  const url = await httpServer(async (request, response) => {
    received.push({
      id: request.headers['webhook-id'],
      ...new Webhook(secret).verify(await text(request), request.headers),
    });
    response.writeHead(503).end();
  });
  expect(() => webhookOutput({ url, secret: 'password' })).toThrow('VEINGRAPH_WEBHOOK_SECRET');
  const output = webhookOutput({ url, secret }, () => undefined);
  output.send(match('Zoë'));
  await eventually(() => received).toHaveLength(1);
  output.send({ event: 'camera-lost', at });
  await eventually(() => received).toHaveLength(3);
  await output.close();
  const fault = { id: received[1].id, type: 'terminal.camera_lost', timestamp: at, event: 'camera-lost', at };
  expect(received).toEqual([
    { id: expect.any(String), type: 'terminal.match', timestamp: at, ...match('Zoë') },
    fault,
    fault,
  ]);
});

it('announces itself to Home Assistant, and keeps no match for a broker that stalls or comes back', async () => {
  const broker = await mosquitto();
  const warnings = [];
  const output = await mqttOutput({ url: broker.url, name: 'lab' }, (text) => warnings.push(text));
  onTestFinished(() => output.close());
  const subjects = (messages) => texts(messages, '/event').map((text) => JSON.parse(text).subject);
  const first = await broker.listen();
  output.send(match('timely'));
  await eventually(() => subjects(first)).toEqual(['timely']);
  const [entity, trigger] = texts(first, '/config').map((text) => JSON.parse(text));
  const sent = first.find(({ topic }) => topic === entity.state_topic);
  expect([sent.qos, JSON.parse(sent.text).event_type, trigger.topic]).toEqual([0, 'match', 'veingraph/lab/event']);
  expect([sent.messageExpiryInterval > 0, trigger.value_template]).toEqual([true, expect.stringContaining('expires')]);
  expect(entity.event_types).toEqual(expect.arrayContaining(['match', 'no-match', 'camera-frozen']));
  expect(texts(first, entity.availability_topic)).toEqual(['online']);

  broker.child.kill('SIGSTOP');
  output.send(match('while stalled'));
  await eventually(() => warnings).toHaveLength(1);
  broker.child.kill('SIGCONT');
  const second = await broker.listen();
  output.send(match('after the stall'));
  await eventually(() => [subjects(first), subjects(second)]).toEqual([
    ['timely', 'after the stall'],
    ['after the stall'],
  ]);

  broker.child.kill('SIGKILL');
  await eventually(() => warnings.at(-1)).toContain('cannot be reached');
  output.send(match('while down'));
  await broker.start();
  const third = await broker.listen();
  await eventually(() => [texts(third, '/availability'), texts(third, '/config').length]).toEqual([['online'], 2]);
  output.send(match('after the return'));
  await output.close();
  await eventually(() => texts(third, '/availability')).toEqual(['online', 'offline']);
  expect(subjects(third)).toEqual(['after the return']);
});

/** Passes connections on to the broker, each after `admit` has seen its first packet. */
async function relayTo(broker, admit) {
  const sockets = [];
  const relay = net.createServer(async (client) => {
    const [first] = await once(client, 'data');
    const upstream = net.connect(new URL(broker.url).port, '127.0.0.1');
    for (const socket of [client, upstream]) sockets.push(socket.on('error', () => undefined));
    if (!admit(first, client)) return;
    upstream.write(first);
    client.pipe(upstream, { end: false }).pipe(client);
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  const close = () => (relay.close(), sockets.forEach((socket) => socket.destroy()));
  onTestFinished(close);
  return { url: `mqtt://127.0.0.1:${relay.address().port}`, close };
}

it('stays online when the broker learns of the last run only after the next has begun', async () => {
  const broker = await mosquitto();
  const messages = await broker.listen();
  let deadRun;
  const relay = await relayTo(broker, (_, client) => !deadRun && (deadRun = client));
  const first = await mqttOutput({ url: relay.url, name: 'lab' }, () => undefined);
  await eventually(() => texts(messages, '/availability')).toEqual(['online']);
  deadRun.unpipe().destroy();
  const second = await mqttOutput({ url: broker.url, name: 'lab' }, () => undefined);
  onTestFinished(() => Promise.all([first.close(), second.close()]));
  await eventually(() => texts(messages, '/availability').filter((text) => text === 'online')).toHaveLength(2);
  relay.close();
  second.send(match('afterwards'));
  await eventually(() => texts(messages, '/event')).toHaveLength(1);
  expect(texts(messages, '/availability').at(-1)).toBe('online');
});

it('falls back to MQTT 3.1.1 for a broker that knows no later version', async () => {
  const broker = await mosquitto();
  const messages = await broker.listen();
  const refusal = Buffer.of(0x20, 2, 0, 1);
  const relay = await relayTo(broker, (hello, client) => !hello.includes('MQTT\x05') || !client.end(refusal));
  const output = await mqttOutput({ url: relay.url, name: 'lab' }, () => undefined);
  await eventually(() => texts(messages, '/availability')).toEqual(['online']);
  output.send(match('ann'));
  await output.close();
  await eventually(() => texts(messages, '/event')).toHaveLength(1);
});

it('names a missing user, a refused login and a certificate that is not trusted', async () => {
  await expect(mqttOutput({ url: 'mqtt://127.0.0.1:1', name: 'lab', password: 'x' })).rejects.toThrow('needs a user');
  const { pem, key } = certificateIn(scratch());
  const secure = tls.createServer({ cert: pem, key }).listen(0, '127.0.0.1');
  await once(secure, 'listening');
  onTestFinished(() => void secure.close());
  const closed = await mosquitto('allow_anonymous false');
  for (const [url, words] of [
    [closed.url, 'refuses the user or the password'],
    [`mqtts://127.0.0.1:${secure.address().port}`, 'give it with --ca'],
  ]) {
    const warnings = [];
    await (await mqttOutput({ url, name: 'lab' }, (text) => warnings.push(text))).close();
    expect(warnings).toEqual([expect.stringContaining(words)]);
  }
});
