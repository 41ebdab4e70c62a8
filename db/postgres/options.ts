/** The options of a connection, under libpq's names. Each is honoured or refused: one that was ignored might be a guard. */
import { z } from 'zod';
import { InputError } from '../../src/util/errors.js';

const text = z.string();
const tlsVersion = z.enum(['TLSv1.2', 'TLSv1.3']);
const wholeNumber = z.string().regex(/^\d+$/).transform(Number);

const HONOURED = {
  host: text,
  port: wholeNumber.refine((port) => port >= 1 && port < 2 ** 16),
  dbname: text,
  user: text,
  password: text,
  options: text,
  application_name: text,
  fallback_application_name: text,
  connect_timeout: wholeNumber,
  sslmode: z.enum(['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full', 'no-verify']),
  sslnegotiation: z.enum(['postgres', 'direct']),
  sslrootcert: text,
  sslcrl: text,
  sslcert: text,
  sslkey: text,
  sslpassword: text,
  ssl_min_protocol_version: tlsVersion,
  ssl_max_protocol_version: tlsVersion,
  // The driver offers channel binding, but cannot insist on it.
  channel_binding: z.enum(['disable', 'prefer']),
  // Of these, only the values that ask for what happens anyway.
  client_encoding: z.enum(['UTF8', 'utf8', 'UTF-8', 'utf-8']),
  gssencmode: z.enum(['disable', 'prefer']),
  target_session_attrs: z.enum(['any']),
  load_balance_hosts: z.enum(['disable']),
  sslcertmode: z.enum(['allow']),
  sslsni: z.enum(['1']),
  keepalives: z.enum(['1']),
};

export type ConnectionOptions = { readonly [Name in keyof typeof HONOURED]?: z.output<(typeof HONOURED)[Name]> };

/** Where libpq looks for an option that the address lacks. Those that veingraph refuses are refused there too. */
const ENVIRONMENT = {
  host: 'PGHOST',
  hostaddr: 'PGHOSTADDR',
  port: 'PGPORT',
  dbname: 'PGDATABASE',
  user: 'PGUSER',
  password: 'PGPASSWORD',
  service: 'PGSERVICE',
  options: 'PGOPTIONS',
  application_name: 'PGAPPNAME',
  connect_timeout: 'PGCONNECT_TIMEOUT',
  requiressl: 'PGREQUIRESSL',
  sslmode: 'PGSSLMODE',
  sslnegotiation: 'PGSSLNEGOTIATION',
  sslrootcert: 'PGSSLROOTCERT',
  sslcrl: 'PGSSLCRL',
  sslcrldir: 'PGSSLCRLDIR',
  sslcert: 'PGSSLCERT',
  sslkey: 'PGSSLKEY',
  sslcertmode: 'PGSSLCERTMODE',
  sslsni: 'PGSSLSNI',
  ssl_min_protocol_version: 'PGSSLMINPROTOCOLVERSION',
  ssl_max_protocol_version: 'PGSSLMAXPROTOCOLVERSION',
  min_protocol_version: 'PGMINPROTOCOLVERSION',
  channel_binding: 'PGCHANNELBINDING',
  require_auth: 'PGREQUIREAUTH',
  requirepeer: 'PGREQUIREPEER',
  gssencmode: 'PGGSSENCMODE',
  target_session_attrs: 'PGTARGETSESSIONATTRS',
  load_balance_hosts: 'PGLOADBALANCEHOSTS',
};

/** Other spellings that libpq reads as an `sslmode`. */
const SSL_MODES = new Map([
  ['ssl=true', 'require'],
  ['requiressl=1', 'require'],
  ['requiressl=0', 'prefer'],
]);

export type NamedValues = readonly (readonly [name: string, value: string])[];

/** As in libpq, the address's parts take the place of the environment, and each option that of any before it. */
export function readOptions(parts: NamedValues, options: NamedValues): ConnectionOptions {
  const found = new Map<string, { value: string; source: string }>();
  const take = (name: string, value: string, source: string): void => {
    const sslmode = SSL_MODES.get(`${name}=${value}`);
    found.set(sslmode ? 'sslmode' : name, { value: sslmode ?? value, source });
  };
  for (const [name, variable] of Object.entries(ENVIRONMENT)) {
    const value = process.env[variable];
    if (value && `${variable}=${value}` !== 'PGREQUIRESSL=0') take(name, value, `The variable ${variable}`);
  }
  for (const [name, value] of parts) take(name, value, `The ${name} of the address`);
  // What follows a password among the options may be the rest of it, after an "&" that was not encoded.
  let mayBeSecret = false;
  for (const [name, value] of options) {
    take(name, value, `${mayBeSecret ? 'An option after the password' : `The option "${name}"`} of the address`);
    mayBeSecret ||= name.endsWith('password');
  }
  const entries = [...found].map(([name, { value, source }]) => {
    const schema = Object.hasOwn(HONOURED, name) ? HONOURED[name as keyof typeof HONOURED] : undefined;
    const parsed = schema?.safeParse(value);
    if (parsed?.success) return [name, parsed.data];
    const allowed =
      schema instanceof z.ZodEnum ? `It takes only ${schema.options.join(', ')}.` : 'Correct or remove it.';
    throw new InputError(
      `${source} ${schema ? 'has a value' : 'is one'} that veingraph cannot honour for PostgreSQL. ${allowed}`,
    );
  });
  return Object.fromEntries(entries);
}
