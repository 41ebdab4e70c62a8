// Decisions from a veingraph server. Only bursts are sent, and only an answer of exactly the right form is a match.
import { isIPv4 } from 'node:net';
import sharp from 'sharp';
import { z } from 'zod';
import { InputError, messageOf } from '../../src/util/errors.js';
import type { Frame } from '../shared/frames.js';
import type { Answer, Decider } from './decider.js';
import { httpRequest, type HttpRequest } from './http.js';

const identification = z.object({ match: z.string().min(1).nullable() });
const verification = z.object({ match: z.boolean(), subject: z.string().optional() });
const unusable = z.object({ reason: z.string(), advice: z.string() });
const lock = z.object({ retryAfter: z.number().positive(), locked: z.string().optional() });
const problem = z.object({ detail: z.string() });

interface Reply {
  readonly status: number;
  readonly body: unknown;
}

export function serverAddress(given: string): URL {
  const url = URL.parse(given.endsWith('/') ? given : `${given}/`);
  if (!url || !['http:', 'https:'].includes(url.protocol) || url.username || url.password || url.search) {
    throw new InputError("Give the server's address as https://host:port, with no login or query.");
  }
  const { hostname } = url;
  const isLoopback = ['localhost', '[::1]'].includes(hostname) || (isIPv4(hostname) && hostname.startsWith('127.'));
  if (url.protocol === 'https:' || isLoopback) return url;
  throw new InputError(
    `Over ${url.origin}, anyone on the network could read the key and the hands, and forge a match. Use https://.`,
  );
}

async function formOf(burst: readonly Frame[]): Promise<Pick<HttpRequest, 'body' | 'headers'>> {
  const form = new FormData();
  for (const { data, width, height } of burst) {
    const image = sharp(data, { raw: { width, height, channels: 1 } }).toColourspace('b-w');
    form.append('image', new Blob([(await image.png({ compressionLevel: 1 }).toBuffer()) as BlobPart]), 'frame.png');
  }
  const encoded = new Response(form);
  return { headers: Object.fromEntries(encoded.headers), body: Buffer.from(await encoded.arrayBuffer()) };
}

function failure({ status, body }: Reply): Error {
  return new Error(`The server answered ${status}. ${problem.safeParse(body).data?.detail ?? ''}`.trim());
}

function parsed<Value>(schema: z.ZodType<Value>, reply: Reply): Value {
  const { data } = schema.safeParse(reply.body);
  if (data === undefined) throw failure(reply);
  return data;
}

export class ServerDecider implements Decider {
  private isKeyChecked = false;

  constructor(
    private readonly server: URL,
    private readonly key: string,
    private readonly ca?: string,
  ) {}

  async decide(burst: readonly Frame[], card: string | undefined, signal: AbortSignal): Promise<Answer> {
    if (!this.isKeyChecked) await this.checkKey(signal);
    // The name goes in the query, because a path cannot carry "." or "..".
    const path = card === undefined ? 'v1/identify' : `v1/subjects/-/verify?${new URLSearchParams({ subject: card })}`;
    const reply = await this.request(path, signal, await formOf(burst));
    if (reply.status === 422) return { is: 'unusable', ...parsed(unusable, reply) };
    if (reply.status === 429) {
      const { retryAfter, locked } = parsed(lock, reply);
      return { is: 'locked', what: locked === 'subject' ? 'card' : 'terminal', retryAfter };
    }
    if (reply.status === 401) this.isKeyChecked = false;
    if (reply.status !== 200) throw failure(reply);
    const verified = card === undefined ? undefined : parsed(verification, reply);
    const subject = verified ? verified.match && (verified.subject ?? card) : parsed(identification, reply).match;
    return subject ? { is: 'match', subject } : { is: 'no-match' };
  }

  async checkHealth(signal: AbortSignal): Promise<void> {
    const reply = await this.request('healthz', signal);
    if (reply.status !== 200) throw failure(reply);
    if (!this.isKeyChecked) await this.checkKey(signal);
  }

  /** The status is open to admins alone, so a valid terminal key is forbidden it. */
  private async checkKey(signal: AbortSignal): Promise<void> {
    const reply = await this.request('v1/status', signal);
    const remedy = 'Make one with "veingraph keys create --role terminal".';
    if (reply.status === 401) throw new InputError(`${this.server.origin} does not accept the terminal key. ${remedy}`);
    if (reply.status === 200) {
      throw new InputError(
        `This is an admin key, with which a thief could enrol anyone. Use a terminal key. ${remedy}`,
      );
    }
    if (reply.status !== 403) throw failure(reply);
    this.isKeyChecked = true;
  }

  private async request(path: string, signal: AbortSignal, form?: Partial<HttpRequest>): Promise<Reply> {
    const headers = { ...form?.headers, authorization: `Bearer ${this.key}` };
    const request = { body: form?.body, headers, ca: this.ca, signal };
    const { status, text } = await httpRequest(new URL(path, this.server), request).catch((error) => {
      const hint = /CERT|SIGNATURE/.test(error.code) ? ". To trust the site's own certificate, give it with --ca." : '';
      throw new Error(`${this.server.origin}: ${messageOf(error) || error.code}${hint}`, { cause: error });
    });
    try {
      return { status, body: JSON.parse(text) };
    } catch {
      // A proxy's own page.
      return { status, body: undefined };
    }
  }
}
