// Posts events as the Standard Webhooks specification (1.0.0) describes.
import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { Webhook } from 'standardwebhooks';
import { InputError, messageOf } from '../../../src/util/errors.js';
import { MATCH_DELIVERY_MS, type Output, type TerminalEvent, type Warn } from '../events.js';
import { httpRequest } from '../http.js';
import { pauseUnless, within } from '../time.js';
import { PendingJobs } from './pending.js';

/** The specification asks for 24 to 64 random bytes, in base64. */
const SECRET_FORM = /^(whsec_)?[A-Za-z0-9+/]{32,86}={0,2}$/;

/** The least that the specification advises. */
const TIMEOUT_MS = 15_000;

/** The pauses before each retry. A match and advice are of the moment, and get none. */
const RETRY_AFTER_MS = [5000, 300_000];
const NEVER_RETRIED = ['match', 'advice'];

/** Past this many undelivered events, new ones are not retried. */
const MOST_PENDING = 100;

export interface WebhookOptions {
  readonly url: string;
  readonly secret?: string;
  readonly ca?: string;
}

function signerOf(secret = ''): Webhook {
  if (SECRET_FORM.test(secret.trim()) && secret.trim().replace('whsec_', '').length % 4 === 0)
    return new Webhook(secret);
  throw new InputError(
    'A webhook needs VEINGRAPH_WEBHOOK_SECRET: "whsec_" and 24 to 64 random bytes in base64, ' +
      'as from: echo "whsec_$(openssl rand -base64 32)"',
  );
}

export function webhookOutput({ url: given, secret, ca }: WebhookOptions, warn: Warn): Output {
  const url = URL.parse(given);
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    throw new InputError("A webhook's address starts with https:// or http://.");
  }
  const signer = signerOf(secret);
  const pending = new PendingJobs();
  const closing = new AbortController();
  const closed = new AbortController();
  setMaxListeners(0, closing.signal, closed.signal);

  /** Resolves with what went wrong, if anything did. */
  const post = (id: string, body: string, timeoutMs: number): Promise<string | undefined> => {
    const now = new Date();
    const headers = {
      'content-type': 'application/json',
      'webhook-id': id,
      'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
      'webhook-signature': signer.sign(id, now, body),
    };
    return within(timeoutMs, (signal) => httpRequest(url, { headers, body, ca, signal }), closed.signal).then(
      ({ status }) => (status >= 200 && status < 300 ? undefined : `it answered ${status}`),
      messageOf,
    );
  };

  const deliver = async (event: TerminalEvent): Promise<void> => {
    const id = `msg_${randomUUID()}`;
    const body = JSON.stringify({ type: `terminal.${event.event.replace('-', '_')}`, timestamp: event.at, ...event });
    const pauses = NEVER_RETRIED.includes(event.event) || pending.size >= MOST_PENDING ? [] : RETRY_AFTER_MS;
    let trouble = await post(id, body, event.event === 'match' ? MATCH_DELIVERY_MS : TIMEOUT_MS);
    for (const pause of pauses) {
      if (trouble === undefined || !(await pauseUnless(closing.signal, pause))) break;
      trouble = await post(id, body, TIMEOUT_MS);
    }
    if (trouble !== undefined) warn(`The webhook at ${url.origin} did not take the event ${event.event}: ${trouble}`);
  };

  return {
    send: (event) => pending.add(deliver(event)),
    async close() {
      closing.abort();
      await pending.drain();
      closed.abort();
    },
  };
}
