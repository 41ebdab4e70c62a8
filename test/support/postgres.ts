import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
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
export function postgresPlaces(server = SERVER) {
  const folder = scratchFolders();
  return async () => {
    const name = `test_${randomUUID().replaceAll('-', '')}`;
    await postgresQuery(server, `CREATE DATABASE ${name}`);
    return { db: new URL(name, server).href, keyFile: path.join(folder(), 'gallery.key') };
  };
}

/** Stops or starts the server that `.ci/postgres` runs. */
export const pgCtl = (...args) => promisify(execFile)(process.env.VEINGRAPH_TEST_PG_CTL, args);
