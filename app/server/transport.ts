// Where and how the server listens: the rules on hosts and TLS, time limits, and a stop that loses no request.
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import http from 'node:http';
import https from 'node:https';
import { type AddressInfo, BlockList, isIPv6, type Socket } from 'node:net';
import { createSecureContext } from 'node:tls';
import { InputError, messageOf } from '../../src/util/errors.js';
import type { ServerSettings } from './settings.js';

/** For the TLS handshake, and again for the headers: no honest client needs longer. */
const GREETING_TIMEOUT_MS = 10_000;
const TIMEOUT_CHECK_MS = 500;
/** Longer than the 60 s for which proxies commonly reuse a connection, so that they are the ones to close it. */
const KEEP_ALIVE_MS = 65_000;
/** Under the 30 s after which Kubernetes kills a process. */
const SHUTDOWN_GRACE_MS = 25_000;

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

export interface Transport extends Pick<ServerSettings, 'port' | 'uploadTimeout'> {
  readonly address: string;
  readonly tls?: { readonly cert: Buffer; readonly key: Buffer };
}

export interface Listener {
  readonly url: string;
  /** Takes no more requests, and resolves once those in flight are answered. */
  close(): Promise<void>;
}

async function readTls({ tlsCert, tlsKey }: ServerSettings): Promise<Transport['tls']> {
  if (tlsCert === undefined && tlsKey === undefined) return undefined;
  if (tlsCert === undefined || tlsKey === undefined) throw new InputError('TLS needs both --tls-cert and --tls-key.');
  try {
    const tls = { cert: await readFile(tlsCert), key: await readFile(tlsKey) };
    createSecureContext(tls);
    return tls;
  } catch (error) {
    const cause = messageOf(error);
    throw new InputError(`${tlsCert} and ${tlsKey} are not a PEM certificate and its unencrypted key: ${cause}`);
  }
}

/** Checks the settings without opening anything. A name is judged by the address that it stands for. */
export async function planTransport(settings: ServerSettings): Promise<Transport> {
  const { host, port, uploadTimeout } = settings;
  const tls = await readTls(settings);
  // To Node, an empty host means every interface.
  if (host.trim() === '') throw new InputError('The host is empty. Give an address such as 127.0.0.1.');
  const { address, family } = await lookup(host).catch(() => {
    throw new InputError(`The host "${host}" is neither an address nor a known name.`);
  });
  if (!tls && !settings.behindProxy && !LOOPBACK.check(address, family === 6 ? 'ipv6' : 'ipv4')) {
    throw new InputError(
      `On ${host}, keys and images would cross the network in the clear. ` +
        'Give --tls-cert and --tls-key, or --behind-proxy if a proxy in front ends TLS.',
    );
  }
  return { address, port, tls, uploadTimeout };
}

function createServer({ tls, uploadTimeout }: Transport): http.Server {
  const limits = {
    requestTimeout: uploadTimeout * 1000,
    headersTimeout: Math.min(GREETING_TIMEOUT_MS, uploadTimeout * 1000),
    connectionsCheckingInterval: TIMEOUT_CHECK_MS,
    keepAliveTimeout: KEEP_ALIVE_MS,
  };
  if (!tls) return http.createServer(limits);
  return https.createServer({ ...limits, ...tls, minVersion: 'TLSv1.2', handshakeTimeout: GREETING_TIMEOUT_MS });
}

export async function listen(transport: Transport, handler: http.RequestListener): Promise<Listener> {
  const server = createServer(transport);
  const sockets = new Set<Socket>();
  const inFlight = new Set<http.ServerResponse>();
  let onDrained: (() => void) | undefined;

  const accept: http.RequestListener = (request, response) => {
    if (onDrained) response.setHeader('Connection', 'close');
    inFlight.add(response);
    response.once('close', () => {
      inFlight.delete(response);
      if (inFlight.size === 0) onDrained?.();
    });
    handler(request, response);
  };
  // With a `checkContinue` listener, a client that asks first is refused before it has sent its image.
  server.on('request', accept).on('checkContinue', accept);
  server.on('connection', (socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));

  const host = isIPv6(transport.address) ? `[${transport.address}]` : transport.address;
  await once(server.listen(transport.port, transport.address), 'listening').catch((error: NodeJS.ErrnoException) => {
    const cause = error.code === 'EADDRINUSE' ? 'the port is in use. Choose another with --port.' : error.message;
    throw new InputError(`Cannot listen on ${host}:${transport.port}: ${cause}`);
  });

  return {
    url: `${transport.tls ? 'https' : 'http'}://${host}:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close();
      for (const response of inFlight) if (!response.headersSent) response.setHeader('Connection', 'close');
      await new Promise<void>((resolve) => {
        onDrained = resolve;
        if (inFlight.size === 0) resolve();
        else setTimeout(resolve, SHUTDOWN_GRACE_MS).unref();
      });
      for (const socket of sockets) socket.destroy();
    },
  };
}
