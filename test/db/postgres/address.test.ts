import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { readAddress } from '../../../db/postgres/address.js';
import { scratchFolders } from '../../support/data.js';

// Addresses are only read here. Nothing connects.
const BASE = 'postgres://gallery:s3cret@localhost/site';
const folder = scratchFolders();

beforeEach(() => {
  for (const name of Object.keys(process.env).filter((name) => name.startsWith('PG'))) vi.stubEnv(name, undefined);
  vi.stubEnv('HOME', folder());
});
afterEach(() => vi.unstubAllEnvs());

test.each([
  'ssl_mode=verify-full',
  'SSLMODE=verify-full',
  'sslmode=verify_full',
  'sslmode=',
  'ssl=1',
  'requiressl=yes',
  'channel_binding=require',
  'gssencmode=require',
  'require_auth=scram-sha-256',
  'sslcrldir=lists',
  'target_session_attrs=read-write',
  'service=site',
  'database=other',
  'constructor=x',
  'port=70000',
])('refuses %s, and names the option', (option) => {
  expect(() => readAddress(`${BASE}?${option}`)).toThrow(`The option "${option.split('=')[0]}"`);
});

test.each([
  ['PGCHANNELBINDING', 'require'],
  ['PGSSLMODE', 'verify'],
  ['PGSERVICE', 'site'],
  ['PGSSLCRLDIR', 'lists'],
])('refuses %s=%s in the environment', (name, value) => {
  vi.stubEnv(name, value);
  expect(() => readAddress(BASE)).toThrow(`The variable ${name}`);
});

test.each(['sslmode=no-verify&sslcrl=list.pem', 'sslmode=disable&sslrootcert=system', 'sslmode', 'password=s3&cret=1'])(
  'refuses %s without showing a password',
  (options) => expect(() => readAddress(`${BASE}?${options}`)).toThrow(/^(?!.*cret)/),
);

test.each([
  [`${BASE}?dbname=other&port=6432`, { database: 'other', port: 6432, ssl: false }],
  ['postgresql://a%40b:p%2Fq+r@[::1]:5433/c%23d', { user: 'a@b', password: 'p/q+r', host: '::1', database: 'c#d' }],
  ['postgres:///site?host=%2Frun%2Fsite&sslmode=require', { host: '/run/site', ssl: false }],
  [`${BASE}?connect_timeout=9&options=-cwork_mem=8MB`, { connectionTimeoutMillis: 9000, options: '-cwork_mem=8MB' }],
  [`${BASE}?requiressl=1`, { ssl: { rejectUnauthorized: true } }],
  [`${BASE}?ssl=true`, { ssl: { rejectUnauthorized: true } }],
  [`${BASE}?sslmode=disable&sslmode=require`, { ssl: { rejectUnauthorized: true } }],
])('reads %s as libpq does', (address, config) => {
  expect(readAddress(address).config).toMatchObject(config);
});

test("takes from the environment, and from libpq's folder, what the address lacks", () => {
  const home = path.join(process.env.HOME, '.postgresql');
  mkdirSync(home);
  writeFileSync(path.join(home, 'root.crt'), 'the authority');
  vi.stubEnv('PGREQUIRESSL', '1');
  vi.stubEnv('PGDATABASE', 'other');
  expect(readAddress(BASE).config).toMatchObject({ database: 'site', ssl: { ca: Buffer.from('the authority') } });
  expect(readAddress('postgres://localhost?sslmode=disable').config).toMatchObject({ database: 'other', ssl: false });
});
