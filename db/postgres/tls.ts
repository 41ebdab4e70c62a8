/** TLS as libpq's options ask for it, but stricter: the certificate is always checked, and there is no plain fallback. */
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import type * as tls from 'node:tls';
import { InputError } from '../../src/util/errors.js';
import type { ConnectionOptions } from './options.js';

/** What libpq reads in `~/.postgresql` where no option names a file. */
const DEFAULT_FILES = {
  sslrootcert: 'root.crt',
  sslcrl: 'root.crl',
  sslcert: 'postgresql.crt',
  sslkey: 'postgresql.key',
};

const REVOCATION_LIST = /-----BEGIN X509 CRL-----[^-]+-----END X509 CRL-----/g;

function readFile(options: ConnectionOptions, name: keyof typeof DEFAULT_FILES): Buffer | undefined {
  const file = options[name] || path.join(homedir(), '.postgresql', DEFAULT_FILES[name]);
  if (!options[name] && !existsSync(file)) return undefined;
  try {
    return readFileSync(file);
  } catch {
    throw new InputError(`Cannot read ${file}, the ${name} of the PostgreSQL connection.`);
  }
}

/** Node reads only the first list of a text, and a chain of authorities has one list for each. */
function revocationLists(options: ConnectionOptions): string[] | undefined {
  const lists = readFile(options, 'sslcrl')?.toString().match(REVOCATION_LIST);
  if (lists === null) throw new InputError('The sslcrl of the PostgreSQL connection holds no revocation list in PEM.');
  return lists;
}

/** Without an `sslmode`, any option that has a meaning only for TLS asks for it. */
function modeOf(options: ConnectionOptions): NonNullable<ConnectionOptions['sslmode']> {
  const { sslmode, sslrootcert, sslcrl, sslcert, sslkey, ssl_min_protocol_version, sslnegotiation } = options;
  const isImplied =
    sslrootcert || sslcrl || sslcert || sslkey || ssl_min_protocol_version || sslnegotiation === 'direct';
  const mode = sslmode ?? (isImplied ? 'require' : 'disable');
  const contradicts =
    (mode === 'disable' && (sslnegotiation === 'direct' || sslrootcert === 'system')) ||
    (mode === 'no-verify' && (sslrootcert || sslcrl));
  if (!contradicts) return mode;
  throw new InputError(`sslmode=${mode} contradicts the other TLS options of the PostgreSQL connection.`);
}

export function tlsOf(options: ConnectionOptions): tls.ConnectionOptions | false {
  // As in libpq, a Unix socket has no TLS.
  const mode = options.host?.startsWith('/') ? 'disable' : modeOf(options);
  if (mode === 'disable') return false;
  const cert = readFile(options, 'sslcert');
  const own = {
    ...(cert && { cert, key: readFile(options, 'sslkey'), passphrase: options.sslpassword }),
    minVersion: options.ssl_min_protocol_version,
    maxVersion: options.ssl_max_protocol_version,
  };
  if (mode === 'no-verify') return { ...own, rejectUnauthorized: false };
  const ca = options.sslrootcert === 'system' ? undefined : readFile(options, 'sslrootcert');
  // Anyone can get a certificate from a public authority, so there the name is checked under every mode.
  const anyName = ca && mode !== 'verify-full' && { checkServerIdentity: () => undefined };
  return { ...own, ca, crl: revocationLists(options), rejectUnauthorized: true, ...anyName };
}
