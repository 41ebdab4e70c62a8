/** Reads a `postgres://` address. No message shows any part of it but the host, the port and the database. */
import pg from 'pg';
import { InputError } from '../../src/util/errors.js';

export interface Address {
  /** Names the database without its user, password or options. */
  readonly label: string;
  readonly connectionString: string;
}

/** What follows the user and password. */
const HOSTS = /^\w+:\/\/(?:[^/?#]*@)?([^/?#]*)/;

/**
 * The driver would warn about every `sslmode` but `verify-full`. With a root certificate they mean what they do in
 * `psql`. Without one `psql` would accept any server, and veingraph still checks against the system's authorities.
 */
function withTlsSettled(address: string): string {
  const [base, query = ''] = address.split(/\?(.*)/s);
  const options = new URLSearchParams(query);
  if (options.get('sslrootcert') === 'system') {
    options.delete('sslrootcert');
    options.set('sslmode', 'verify-full');
  }
  if (options.has('uselibpqcompat')) return address;
  if (['allow', 'prefer', 'require', 'verify-ca'].includes(options.get('sslmode') ?? '')) {
    if (options.has('sslrootcert')) options.set('uselibpqcompat', 'true');
    options.set('sslmode', options.has('sslrootcert') ? 'verify-ca' : 'verify-full');
  }
  return query === '' ? address : `${base}?${options}`;
}

export function readAddress(address: string): Address {
  // An "@" after the host means that a password's "/", "?" or "#" was read as the end of the host.
  const malformed = !HOSTS.test(address) || /^\w+:\/\/[^/?#]*[/?#].*@/s.test(address);
  if (!malformed && (HOSTS.exec(address)?.[1].includes(',') || /[?&]host=[^&]*(,|%2c)/i.test(address))) {
    throw new InputError(
      'The PostgreSQL address names several hosts, and veingraph takes one. Give a name or a proxy that leads to ' +
        'the primary.',
    );
  }
  try {
    if (malformed) throw new Error('malformed');
    const connectionString = withTlsSettled(address);
    const { host, port, database } = new pg.Client({ connectionString });
    return { label: `postgres://${host}:${port}/${database}`, connectionString };
  } catch (error) {
    const { path } = error as { path?: string };
    // Without its cause, which holds the address.
    throw new InputError(
      path
        ? `Cannot read ${path}, which the PostgreSQL address names.`
        : 'The PostgreSQL address must have the form postgres://user:password@host:port/database, ' +
            'with any of / ? # @ % in the password percent-encoded.',
    );
  }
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
