import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { createKey } from '../../server/api-keys.js';
import { DEFAULT_SETTINGS, type ServerSettings } from '../../server/settings.js';
import { note, print } from '../output.js';
import { stopSignal } from './stop-signal.js';

export interface DemoOptions {
  readonly port?: number;
  /** A loopback address: the demo has no TLS. */
  readonly host?: string;
  readonly model?: string;
  readonly json?: boolean;
}

/** Trying strangers is the point of the demo, so it never locks anyone out. */
const DEMO_SETTINGS = { workers: 1, logLevel: 'error', subjectFailures: Infinity, keyFailures: Infinity } as const;

/** Serves a scratch gallery of synthetic hands until the process is asked to stop, and then erases it. */
export async function serveDemo(options: DemoOptions = {}): Promise<void> {
  const { port = DEFAULT_SETTINGS.port, host = DEFAULT_SETTINGS.host, model } = options;
  const settings: ServerSettings = { ...DEFAULT_SETTINGS, ...DEMO_SETTINGS, port, host };
  const { openGallery } = await import('../../../gallery/gallery.js');
  const { enrolDemoHands } = await import('../../demo/hands.js');
  const { startServer } = await import('../../server/server.js');

  const stopped = stopSignal();
  const folder = await mkdtemp(path.join(tmpdir(), 'veingraph-demo-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  // Someone may try their own hand. With the key in memory alone, even a killed demo leaves nothing readable.
  const secret = randomBytes(32).toString('hex');
  const db = path.join(folder, 'demo.db');
  const gallery = await openGallery({ db, key: secret, create: true, model, workers: settings.workers });
  try {
    note('Enrolling synthetic hands in a scratch gallery…');
    const demo = await enrolDemoHands(gallery);
    const { key } = await createKey(gallery, 'admin', 'demo');
    const server = await startServer(gallery, settings, { demo });
    const link = `${server.url}/#key=${key}`;
    print(
      options,
      { url: server.url, key, console: link },
      `Open ${link}\nCtrl-C stops the demo and erases its gallery.`,
    );
    await stopped;
    await server.close();
  } finally {
    await gallery.close();
  }
}
