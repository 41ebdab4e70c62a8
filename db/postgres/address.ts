/** Reads a `postgres://` address. No message shows any part of it but the host, the port and the database. */
import pg from 'pg';
import { InputError } from '../../src/util/errors.js';
import { type NamedValues, readOptions } from './options.js';
import { tlsOf } from './tls.js';

export interface Address {
  /** Names the database without its user, password or options. */
  readonly label: string;
  readonly config: pg.ClientConfig;
}

/** Unless `connect_timeout` gives another. A server that has fallen silent must become an error. */
const CONNECT_LIMIT_SECONDS = 5;

/** No "@" may follow the host: it would mean that a password's "/", "?" or "#" was read as the end of the host. */
const ADDRESS = new RegExp(
  String.raw`^\w+://(?:(?<user>[^/?#:]*)(?::(?<password>[^/?#]*))?@)?` +
    String.raw`(?:\[(?<ipv6>[^\]@]+)\]|(?<host>[^/?#@:]*))(?::(?<port>\d*))?` +
    String.raw`(?:/(?<dbname>[^?#@]*))?(?:\?(?<query>[^#@]*))?$`,
);

/** The driver's own parser would pass over what it does not know. As in libpq, a "+" is no space. */
function partsOf(address: string): [parts: NamedValues, options: NamedValues] {
  try {
    const { query = '', ipv6, ...parts } = ADDRESS.exec(address)?.groups as Record<string, string | undefined>;
    const named = Object.entries({ ...parts, host: ipv6 ?? parts.host }).filter(([, value]) => value);
    const options = query.split('&').flatMap((option) => (option ? [option.split(/=(.*)/s)] : []));
    const decoded = (pairs: (string | undefined)[][]): NamedValues =>
      pairs.map(([name, value]) => {
        if (name === undefined || value === undefined) throw new Error('no value');
        return [decodeURIComponent(name), decodeURIComponent(value)];
      });
    return [decoded(named), decoded(options)];
  } catch {
    throw new InputError(
      'The PostgreSQL address must have the form postgres://user:password@host:port/database?option=value, ' +
        'with any of / ? # @ % in the password percent-encoded.',
    );
  }
}

function refuseSeveralHosts(hosts = ''): void {
  if (!hosts.includes(',')) return;
  throw new InputError(
    'The PostgreSQL address names several hosts, and veingraph takes one. Give a name or a proxy that leads to ' +
      'the primary.',
  );
}

export function readAddress(address: string): Address {
  refuseSeveralHosts(/^\w+:\/\/(?:[^/?#]*@)?([^/?#@]*)[^@]*$/.exec(address)?.[1]);
  const options = readOptions(...partsOf(address));
  refuseSeveralHosts(options.host);
  const ssl = tlsOf(options);
  const config = {
    host: options.host,
    port: options.port,
    database: options.dbname,
    user: options.user,
    password: options.password,
    options: options.options,
    application_name: options.application_name,
    fallback_application_name: options.fallback_application_name || 'veingraph',
    connectionTimeoutMillis: 1000 * (options.connect_timeout ?? CONNECT_LIMIT_SECONDS),
    ssl,
    sslnegotiation: (ssl && options.sslnegotiation) || 'postgres',
    enableChannelBinding: Boolean(ssl) && options.channel_binding === 'prefer',
  } as const;
  const { host, port, database } = new pg.Client(config);
  return { label: `postgres://${host}:${port}/${database}`, config };
}

const REMEDIES: readonly [RegExp, string][] = [
  [
    /SELF_SIGNED|UNABLE_TO_(VERIFY_LEAF|GET_ISSUER)/,
    "Unlike psql, veingraph checks the server's certificate under every sslmode. Add sslrootcert=<file> with that " +
      'certificate or its authority, or sslmode=no-verify to encrypt without checking.',
  ],
  [
    /ERR_TLS_CERT_ALTNAME_INVALID/,
    'Connect by the name in the certificate, or give sslmode=verify-ca and sslrootcert.',
  ],
  [
    /does not support SSL/,
    'Unlike psql, veingraph never falls back to plain text. Give sslmode=disable if you mean that.',
  ],
  [/no encryption|SSL off/, 'The server may ask for TLS, which veingraph uses only if the address has an sslmode.'],
];

/** Why a connection failed, with the remedy where the address would have worked in `psql`. */
export function connectionFault(code: string, message: string): string {
  if (message.includes('password must be a')) return 'it needs a password. Give one in PGPASSWORD or in the address.';
  const remedy = REMEDIES.find(([fault]) => fault.test(`${code} ${message}`))?.[1];
  return remedy ? `${message.replace(/[.\s]*$/, '')}. ${remedy}` : message || code;
}
