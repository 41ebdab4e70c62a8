import { execFile } from 'node:child_process';
import path from 'node:path';
import { Option } from 'commander';
import { writeNewFile } from '../../../db/files.js';
import { isAddress } from '../../../db/open-store.js';
import { messageOf } from '../../../src/util/errors.js';
import type { IssuedKey } from '../../server/api-keys.js';
import { DEFAULT_SETTINGS, type ServerSettings } from '../../server/settings.js';
import {
  galleryCommand,
  type GalleryFlags,
  galleryModelOption,
  galleryPlace,
  withGalleryAs,
} from '../gallery/options.js';
import { fmrOption, fpirOption, wholeNumber } from '../options.js';
import { note, print } from '../output.js';
import { stopSignal } from './stop-signal.js';

const MAX_PORT = 65_535;
const MAX_WORKERS = 256;
/** The decoder's own limit. */
const MAX_UPLOAD_MIB = 64;
const DAY_SECONDS = 86_400;
/** How long the last lines of the log may keep a stopped server's process alive. */
const LOG_FLUSH_MS = 2000;

function setting(flags: string, description: string, least: number, most?: number): Option {
  const option = new Option(flags, description).argParser(wholeNumber(least, most));
  return option.default(DEFAULT_SETTINGS[option.attributeName() as keyof typeof DEFAULT_SETTINGS]);
}

export const portOption = setting('--port <number>', 'the port to listen on; 0 takes any free one', 0, MAX_PORT);

const serveOptions = [
  portOption,
  new Option('--host <address>', 'any but loopback needs TLS or --behind-proxy').default(DEFAULT_SETTINGS.host),
  new Option('--tls-cert <file>', 'the certificate chain, as PEM'),
  new Option('--tls-key <file>', "the certificate's private key, as PEM"),
  new Option('--behind-proxy', 'declare that a proxy in front ends TLS, and that only it can reach the port'),
  galleryModelOption,
  fmrOption,
  fpirOption,
  setting('--min-quality <number>', 'the least quality of a sample to enrol, of 100', 0, 100),
  setting('--subject-failures <count>', 'failed verifications that a subject may have in one window', 1),
  setting('--key-failures <count>', 'failed attempts that a key may make in one window', 1),
  setting('--key-unusable <count>', 'unusable captures that a key may send in one window', 1),
  setting('--failure-window <seconds>', 'the length of that window', 1, DAY_SECONDS),
  setting('--workers <count>', 'threads that match', 1, MAX_WORKERS),
  setting('--queue <count>', 'requests that may wait for a worker before others get 503', 0),
  setting('--max-upload <MiB>', 'the largest request body', 1, MAX_UPLOAD_MIB),
  setting('--upload-timeout <seconds>', 'the time in which a request must arrive', 1, DAY_SECONDS),
  new Option('--log-level <level>', 'of the JSON log on stderr')
    .choices(['debug', 'info', 'error', 'silent'])
    .default(DEFAULT_SETTINGS.logLevel),
];

/** Output that is not a terminal ends up in a journal, so there the key goes into a file. */
function handOver({ id, key }: IssuedKey, db: string): { key?: string; keyFile?: string } {
  if (process.stdout.isTTY) return { key };
  const keyFile = path.resolve(isAddress(db) ? '.' : path.dirname(db), `first-admin-${id}.key`);
  try {
    writeNewFile(keyFile, `${key}\n`);
    return { keyFile };
  } catch (error) {
    note(`The first admin key could not be saved: ${messageOf(error)}. Make one with "veingraph keys create".`);
    return {};
  }
}

/** `systemctl start` returns only after this, for a unit of `Type=notify`. Node cannot write to such a socket itself. */
function tellSystemd(): void {
  if (!process.env.NOTIFY_SOCKET) return;
  execFile('systemd-notify', ['--ready'], (error) => {
    if (error) note(`Cannot tell systemd that the server is ready: ${messageOf(error)}`);
  });
}

async function serve(flags: GalleryFlags & ServerSettings): Promise<void> {
  const { createFirstKey } = await import('../../server/api-keys.js');
  const { startServer } = await import('../../server/server.js');
  const { planTransport } = await import('../../server/transport.js');
  const { hasKeyFile } = await import('../../../db/open-vault.js');
  const { loadModel } = await import('../../../src/engine/model-file.js');
  // Settings that will be refused must not leave a new gallery behind.
  await planTransport(flags);
  if (flags.model) await loadModel(flags.model);
  // With its key file there, a gallery has been lost, and an empty one would turn everyone away and look healthy.
  const create = !hasKeyFile(galleryPlace(flags));
  await withGalleryAs(flags, { create, workers: flags.workers }, async (gallery) => {
    const server = await startServer(gallery, flags);
    try {
      const stopped = stopSignal();
      // Only now, because a key made by a start that then failed would never be seen.
      const first = await createFirstKey(gallery);
      if (!first && (await gallery.apiKeys.list()).every(({ revokedAt }) => revokedAt !== null)) {
        note('Every API key is revoked. Make one with "veingraph keys create".');
      }
      const { key, keyFile } = first ? handOver(first, flags.db) : {};
      const lines = [
        `Listening on ${server.url}`,
        key && `The first admin key, shown only this once: ${key}`,
        keyFile && `The first admin key is in ${keyFile}. Put it somewhere safe, and delete that file.`,
      ];
      print(flags, { url: server.url, key, keyFile }, lines);
      tellSystemd();
      await stopped;
    } finally {
      await server.close();
    }
  });
  setTimeout(() => process.exit(), LOG_FLUSH_MS).unref();
}

export const commands = [
  galleryCommand(
    'serve',
    "run the HTTP API and the operator's console",
    'serve --db site.db',
    'serve --db site.db --host 0.0.0.0 --port 8443 --tls-cert cert.pem --tls-key cert.key',
  )
    .with(serveOptions)
    .action(serve),
];
