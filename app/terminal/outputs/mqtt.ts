// Publishes events to an MQTT broker. They go at QoS 0 and are not retained, so neither this client nor the broker
// keeps one for later.
import { createHash } from 'node:crypto';
import { unescape } from 'node:querystring';
import { connect } from 'mqtt';
import { InputError, messageOf } from '../../../src/util/errors.js';
import { VERSION } from '../../../src/util/package.js';
import {
  EVENT_NAMES,
  MATCH_DELIVERY_MS,
  MATCH_VALID_MS,
  type Output,
  type TerminalEvent,
  type Warn,
} from '../events.js';
import { certificateHint } from '../http.js';
import { within } from '../time.js';
import { PendingJobs } from './pending.js';

/** The broker declares the terminal offline after one and a half times this much silence. */
const KEEPALIVE_SECONDS = 10;
const CONNECT_MS = 5000;

const RETAINED = { qos: 1, retain: true } as const;

/** Every broker takes an id of this many letters and digits. */
const CLIENT_ID_LENGTH = 23;

/** A broker's reasons for a refusal, in MQTT 3.1.1 and in MQTT 5. */
const REFUSED = { version: [1, 132], login: [4, 5, 134, 135] };

function troubleOf(error: Error & { code?: unknown }): string {
  if (REFUSED.login.includes(Number(error.code))) return 'refuses the user or the password.';
  const hint = certificateHint({ ...error, code: String(error.code) });
  if (hint) return `has a certificate that is not accepted (${error.message})${hint}`;
  return `cannot be reached (${error.message || error.code}).`;
}

export interface MqttOptions {
  readonly url: string;
  /** The terminal's name in topics. */
  readonly name: string;
  /** In place of one in the address. */
  readonly password?: string;
  readonly ca?: string;
}

/** Resolves once the first connection has been made or has failed. */
export async function mqttOutput({ url: given, name, password, ca }: MqttOptions, warn: Warn): Promise<Output> {
  const url = URL.parse(given);
  if (!url?.hostname || (url.protocol !== 'mqtt:' && url.protocol !== 'mqtts:')) {
    throw new InputError("A broker's address starts with mqtts:// or mqtt://.");
  }
  const login = {
    username: unescape(url.username) || undefined,
    password: password || unescape(url.password) || undefined,
  };
  if (login.password && !login.username) {
    throw new InputError("The broker's password needs a user, as in mqtts://user@broker.");
  }
  const topics = { event: `veingraph/${name}/event`, availability: `veingraph/${name}/availability` };
  const client = connect(`${url.protocol}//${url.host}`, {
    ...login,
    ca,
    protocolVersion: 5,
    // The same in every run, so that the broker ends a dead connection, and delivers its will, before the next begins.
    clientId: `veingraph${createHash('sha256').update(name).digest('hex')}`.slice(0, CLIENT_ID_LENGTH),
    keepalive: KEEPALIVE_SECONDS,
    connectTimeout: CONNECT_MS,
    reconnectOnConnackError: true,
    queueQoSZero: false,
    will: { topic: topics.availability, payload: 'offline', ...RETAINED },
  });

  let isDown = false;
  const reportDown = (trouble: string): void => {
    if (!isDown) warn(`The MQTT broker at ${url.host} ${trouble} Events are dropped until it is back.`);
    isDown = true;
  };
  client.on('error', (error: Error & { code?: unknown }) => {
    // With an earlier version, only the receiver can tell that a match has expired.
    if (REFUSED.version.includes(Number(error.code))) client.options.protocolVersion = 4;
    reportDown(troubleOf(error));
  });
  client.on('offline', () => reportDown('cannot be reached (the connection ended).'));
  client.on('connect', () => {
    if (isDown) warn(`The MQTT broker at ${url.host} is back.`);
    isDown = false;
    for (const [topic, config] of Object.entries(discoveryMessages(name, topics))) {
      client.publish(topic, JSON.stringify(config), RETAINED);
    }
    client.publish(topics.availability, 'online', RETAINED);
  });
  await new Promise((resolve) => client.once('connect', resolve).once('close', () => resolve(undefined)));

  // Home Assistant reads the kind of event from `event_type`.
  const publish = (event: TerminalEvent): unknown => {
    const properties = event.expires ? { messageExpiryInterval: MATCH_VALID_MS / 1000 } : undefined;
    const message = JSON.stringify({ ...event, event_type: event.event });
    return client.publish(topics.event, message, { qos: 0, properties }, () => undefined);
  };

  /** A stalled broker looks connected, and would read the match from its socket whenever it woke. So it must answer first. */
  async function publishMatch(event: TerminalEvent): Promise<void> {
    if (!client.connected) throw new Error('It is not connected.');
    // Unsubscribing from a topic that was never subscribed to is a round trip that changes nothing.
    await within(MATCH_DELIVERY_MS, () => client.unsubscribeAsync(topics.event));
    publish(event);
  }

  const pending = new PendingJobs();
  return {
    send(event) {
      if (event.event !== 'match') return void (client.connected && publish(event));
      pending.add(
        publishMatch(event).catch((error) => warn(`A match was not sent to the broker. ${messageOf(error)}`)),
      );
    },
    async close() {
      await pending.drain();
      // A proper end keeps the broker from sending the will as well.
      const leave = (): Promise<void> =>
        client.publishAsync(topics.availability, 'offline', RETAINED).then(() => client.endAsync());
      if (client.connected) pending.add(leave().catch(messageOf));
      await pending.drain();
      client.end(true);
      client.stream.destroy();
    },
  };
}

/** How Home Assistant learns of a terminal, by topic. `name` has only the characters that discovery allows in an id. */
function discoveryMessages(name: string, topics: { event: string; availability: string }): Record<string, object> {
  const id = `veingraph_${name}`;
  const device = { identifiers: [id], name, manufacturer: 'veingraph', model: 'Terminal', sw_version: VERSION };
  return {
    [`homeassistant/event/${id}/config`]: {
      name: 'Events',
      unique_id: `${id}_events`,
      state_topic: topics.event,
      event_types: EVENT_NAMES,
      availability_topic: topics.availability,
      device,
    },
    // An entity shows its last event again when it becomes available. A trigger has no state, so doors use this.
    [`homeassistant/device_automation/${id}/match/config`]: {
      automation_type: 'trigger',
      topic: topics.event,
      type: 'matched',
      subtype: 'hand',
      // A subscriber that has stalled reads what was sent long ago.
      value_template:
        "{{ value_json.event if as_timestamp(value_json.get('expires'), 0) > as_timestamp(now()) else 'expired' }}",
      payload: 'match',
      device,
    },
  };
}
