// Node's `fetch` cannot be told which certificates to trust, so requests go through `node:http` and `node:https`.
import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';

/** Far more than any answer that the terminal reads. */
const LONGEST_ANSWER = 2 ** 16;

export interface HttpRequest {
  readonly headers: Record<string, string>;
  /** With a body, the request is a POST. */
  readonly body?: string | Uint8Array;
  /** PEM certificates to trust in place of the public authorities. */
  readonly ca?: string;
  readonly signal: AbortSignal;
}

/**
 * Follows no redirect, which could carry a key or a burst to another host. Each request has its own connection, so
 * that the server sees it close when the request is given up.
 */
export async function httpRequest(
  url: URL,
  { body, ...options }: HttpRequest,
): Promise<{ status: number; text: string }> {
  const client = url.protocol === 'https:' ? https : http;
  const request = client.request(url, { ...options, method: body ? 'POST' : 'GET', agent: false });
  // A server may answer and hang up before it has read the whole body.
  request.on('error', () => undefined).end(body);
  const [response] = (await once(request, 'response')) as [IncomingMessage];
  let text = '';
  for await (const part of response.setEncoding('utf8')) if ((text += part).length > LONGEST_ANSWER) break;
  return { status: response.statusCode ?? 0, text };
}
