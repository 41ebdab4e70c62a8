// A terminal's requests to a veingraph server.
import { isIPv4 } from 'node:net';
import sharp, { type Sharp } from 'sharp';
import { z } from 'zod';
import { InputError, messageOf } from '../../src/util/errors.js';
import type { Frame } from '../shared/frames.js';
import { httpRequest, type HttpRequest } from './http.js';

const problem = z.object({ detail: z.string() });

export interface Reply {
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

export function imageOf({ data, width, height }: Omit<Frame, 'at'>): Sharp {
  return sharp(data, { raw: { width, height, channels: 1 } }).toColourspace('b-w');
}

export async function formOf(burst: readonly Frame[]): Promise<Pick<HttpRequest, 'body' | 'headers'>> {
  const form = new FormData();
  const images = await Promise.all(burst.map((frame) => imageOf(frame).png({ compressionLevel: 1 }).toBuffer()));
  for (const image of images) form.append('image', new Blob([image as BlobPart]), 'frame.png');
  const encoded = new Response(form);
  return { headers: Object.fromEntries(encoded.headers), body: Buffer.from(await encoded.arrayBuffer()) };
}

export function failure({ status, body }: Reply): Error {
  return new Error(`The server answered ${status}. ${problem.safeParse(body).data?.detail ?? ''}`.trim());
}

export function parsed<Value>(schema: z.ZodType<Value>, reply: Reply): Value {
  const { data } = schema.safeParse(reply.body);
  if (data === undefined) throw failure(reply);
  return data;
}

export class ServerClient {
  constructor(
    private readonly server: URL,
    private readonly key: string,
    private readonly ca?: string,
  ) {}

  async post(path: string, { body, headers }: Partial<HttpRequest>, signal: AbortSignal): Promise<Reply> {
    const request = { body, headers: { ...headers, authorization: `Bearer ${this.key}` }, ca: this.ca, signal };
    const { status, text } = await httpRequest(new URL(path, this.server), request).catch((error) => {
      throw new Error(`${this.server.origin}: ${messageOf(error)}`, { cause: error });
    });
    try {
      return { status, body: JSON.parse(text) };
    } catch {
      // A proxy's own page.
      return { status, body: undefined };
    }
  }
}
