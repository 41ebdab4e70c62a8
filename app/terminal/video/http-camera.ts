// Fetches a network camera's stream. ffmpeg could, but some of its builds do not check a certificate's host name, and
// its command line would show the password to other users.
import { createHash, randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { unescape } from 'node:querystring';
import { InputError } from '../../../src/util/errors.js';
import { httpResponse } from '../http.js';

/** Room for a login and some redirections. */
const MOST_REQUESTS = 6;

const md5 = (...parts: string[]): string => createHash('md5').update(parts.join(':')).digest('hex');

/** Basic, or Digest with MD5 as RFC 2617 has it, whichever the camera asks for. */
function authorisation(challenge: string, url: URL, login: URL): string {
  const user = unescape(login.username);
  const password = unescape(login.password);
  const digest = /\bDigest (.*)/i.exec(challenge)?.[1];
  if (!digest) return `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
  const field = (name: string): string => new RegExp(`\\b${name}=("[^"]*"|[^, ]*)`, 'i').exec(digest)?.[1] ?? '';
  const [realm, nonce, opaque] = ['realm', 'nonce', 'opaque'].map((name) => field(name).replaceAll('"', ''));
  const uri = url.pathname + url.search;
  const cnonce = randomBytes(8).toString('hex');
  const counted = field('qop') ? ['00000001', cnonce, 'auth'] : [];
  const response = md5(md5(user, realm, password), nonce, ...counted, md5('GET', uri));
  const quoted = Object.entries({ username: user, realm, nonce, uri, response, opaque }).filter(([, value]) => value);
  const more = counted.length > 0 ? [`qop=auth, nc=00000001, cnonce="${cnonce}"`] : [];
  return `Digest ${[...quoted.map(([name, value]) => `${name}="${value}"`), ...more].join(', ')}`;
}

async function open(login: URL, ca: string | undefined, signal: AbortSignal): Promise<IncomingMessage> {
  let url = Object.assign(new URL(login), { username: '', password: '' }) as URL;
  let headers = {};
  for (let count = 1; ; count++) {
    const response = await httpResponse(url, { headers, ca, signal });
    const status = response.statusCode ?? 0;
    const { location, 'www-authenticate': challenge = '' } = response.headers;
    if (status === 200) return response;
    response.destroy();
    const next = status < 400 && location ? URL.parse(location, url.href) : null;
    const mayLogIn =
      status === 401 && login.username && url.hostname === login.hostname && !('authorization' in headers);
    if (count < MOST_REQUESTS && mayLogIn) headers = { authorization: authorisation(challenge, url, login) };
    else if (count < MOST_REQUESTS && next && ['https:', url.protocol].includes(next.protocol)) {
      url = next;
      headers = {};
    } else throw new Error(`It answered ${status}.${status === 401 ? ' Check the user and the password.' : ''}`);
  }
}

/** A stream's bytes. It throws to complain, and ends when `signal` is aborted. */
export type Feed = (signal: AbortSignal) => AsyncIterable<Buffer>;

export function httpCamera(address: string, ca?: string): Feed {
  const url = URL.parse(address);
  if (!url)
    throw new InputError(
      'The camera\'s address is not valid. In a password, write "/", "?" and "#" as %2F, %3F and %23.',
    );
  return async function* (signal) {
    yield* await open(url, ca, signal);
  };
}
