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

/** What to add to the message of an error from a connection. */
export function certificateHint({ code = '' }: NodeJS.ErrnoException): string {
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') return '. Use a host name that its certificate has.';
  return /CERT|SIGNATURE/.test(code) ? ". To trust the site's own certificate, give it with --ca." : '';
}

/**
 * Follows no redirect, which could carry a key or a burst to another host. Each request has its own connection, so
 * that the server sees it close when the request is given up.
 */
export async function httpResponse(url: URL, { body, ...options }: HttpRequest): Promise<IncomingMessage> {
  const client = url.protocol === 'https:' ? https : http;
  const request = client.request(url, { ...options, method: body ? 'POST' : 'GET', agent: false });
  // A server may answer and hang up before it has read the whole body.
  request.on('error', () => undefined).end(body);
  const [response] = await once(request, 'response').catch((error) => {
    throw new Error(`${error.message || error.code}${certificateHint(error)}`, { cause: error });
  });
  return response;
}

export async function httpRequest(url: URL, request: HttpRequest): Promise<{ status: number; text: string }> {
  const response = await httpResponse(url, request);
  let text = '';
  for await (const part of response.setEncoding('utf8')) if ((text += part).length > LONGEST_ANSWER) break;
  return { status: response.statusCode ?? 0, text };
}
