import { execFileSync } from 'node:child_process';
import { appendFileSync, chownSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { open } from '../../support/gallery.js';
import { ownServer, postgresQuery } from '../../support/postgres.js';

function certify(folder, name) {
  const subject = ['-subj', '/CN=database.test', '-addext', 'subjectAltName=DNS:localhost'];
  const [key, certificate] = ['key', 'crt'].map((kind) => path.join(folder, `${name}.${kind}`));
  const kind = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes'];
  execFileSync('openssl', ['req', '-x509', ...kind, ...subject, '-keyout', key, '-out', certificate], {
    stdio: 'ignore',
  });
  const { uid, gid } = statSync(folder);
  chownSync(key, uid, gid);
  return certificate;
}

/** A list from the certificate's own key, which revokes that certificate or none. */
function revocationList(certificate, revokes) {
  const [list, index, config] = ['crl', 'index', 'cnf'].map((kind) => `${certificate}.${revokes}.${kind}`);
  writeFileSync(index, '');
  writeFileSync(config, `[ca]\ndefault_ca = own\n[own]\ndatabase = ${index}\ndefault_md = sha256\n`);
  const authority = ['ca', '-config', config, '-cert', certificate, '-keyfile', certificate.replace(/crt$/, 'key')];
  if (revokes) execFileSync('openssl', [...authority, '-revoke', certificate], { stdio: 'ignore' });
  execFileSync('openssl', [...authority, '-gencrl', '-crldays', '1', '-out', list], { stdio: 'ignore' });
  return list;
}

test('connects to a server with a private certificate as psql would, or says what to change', async () => {
  const { db, pgCtl } = await ownServer();
  const [{ data_directory: data }] = await postgresQuery(db, 'SHOW data_directory');
  const [own, other] = [certify(data, 'server'), certify(data, 'other')];
  const [none, revoked] = [revocationList(own, false), revocationList(own, true)];
  appendFileSync(path.join(data, 'postgresql.conf'), 'ssl = on\n');
  writeFileSync(path.join(data, 'pg_hba.conf'), 'hostssl all all 127.0.0.1/32 scram-sha-256\n');
  await pgCtl('restart');

  const connect = async (address) => (await open({ db: address, key: '1'.repeat(64) })).health();
  const working = [
    `${db}?sslmode=require&sslrootcert=${own}`,
    `${db}?sslmode=verify-ca&sslrootcert=${own}`,
    `${db.replace('127.0.0.1', 'localhost')}?sslmode=verify-full&sslrootcert=${own}`,
    `${db}?sslmode=no-verify`,
    `${db}?requiressl=1&sslrootcert=${own}&channel_binding=prefer&sslcrl=${none}`,
    `${db}?sslrootcert=${own}&sslnegotiation=direct&ssl_min_protocol_version=TLSv1.3`,
  ];
  for (const address of working) await connect(address);
  const failing = [
    [db, /only if the address has an sslmode/],
    [`${db}?sslmode=require`, /sslrootcert=<file>/],
    [`${db}?requiressl=1`, /sslrootcert=<file>/],
    [`${db}?sslmode=verify-ca&sslrootcert=${own}&sslcrl=${revoked}`, /revoked/],
    [`${db}?sslmode=verify-ca&sslrootcert=${own}&sslcrl=${own}`, /no revocation list/],
    [`${db}?sslrootcert=system`, /sslrootcert=<file>/],
    [`${db}?sslmode=require&sslrootcert=${other}`, /self.signed/],
    [`${db}?sslmode=verify-full&sslrootcert=${own}`, /name in the certificate/],
    [`${db}?sslmode=verify-full&sslrootcert=${own}.gone`, /Cannot read .*gone/],
  ];
  for (const [address, cause] of failing) await expect(connect(address)).rejects.toThrow(cause);

  onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv('PGSSLROOTCERT', own);
  await connect(`${db}?sslmode=verify-ca`);
  vi.stubEnv('PGSSLCRL', revoked);
  await expect(connect(db)).rejects.toThrow(/revoked/);
});
