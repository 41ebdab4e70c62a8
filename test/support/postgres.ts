import { execFile, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import pg from 'pg';
import { onTestFinished } from 'vitest';
import { packagePath } from '../../src/util/package.js';
import { scratchFolders } from './data.js';

const SERVER = process.env.VEINGRAPH_TEST_POSTGRES;

if (!SERVER) throw new Error('These tests need a server. Run: .ci/postgres npx vitest run --project postgres');

export const PASSWORD = new URL(SERVER).password;

export async function postgresQuery(address, text) {
  const client = new pg.Client({ connectionString: address });
  await client.connect();
  try {
    return (await client.query(text)).rows;
  } finally {
    await client.end();
  }
}

/** Call at the top of a test file; returns a function that makes an empty database and gives a gallery's options. */
export function postgresPlaces() {
  const folder = scratchFolders();
  return async () => {
    const name = `test_${randomUUID().replaceAll('-', '')}`;
    await postgresQuery(SERVER, `CREATE DATABASE ${name}`);
    return { db: new URL(name, SERVER).href, keyFile: path.join(folder(), 'gallery.key') };
  };
}

/** Starts a server for one test alone, which it may stop and start without harming the others. */
export async function ownServer() {
  const report = 'echo "$VEINGRAPH_TEST_POSTGRES $VEINGRAPH_TEST_PG_CTL"; read -r';
  const child = spawn(packagePath('.ci/postgres'), ['bash', '-c', report], { stdio: ['pipe', 'pipe', 'inherit'] });
  const closed = once(child, 'close');
  onTestFinished(async () => {
    child.stdin.end('\n');
    await closed;
  });
  const [line] = await once(createInterface(child.stdout), 'line');
  const [db, control] = line.split(' ');
  return { db, pgCtl: (...args) => promisify(execFile)(control, args) };
}
