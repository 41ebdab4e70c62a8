import { setTimeout as sleep } from 'node:timers/promises';
import { InputError } from '../../src/util/errors.js';
import { admitGallery, earlierProgramError } from '../opening.js';
import { settingUp, type Store, type StoreOptions } from '../store.js';
import { ADVISORY_LOCKS, Pool } from './connection.js';
import { migrate, MIGRATIONS, schemaVersion } from './schema.js';
import { postgresStore } from './store.js';

/** A connection that has just begun, or just ended, looks like an earlier veingraph's for a moment. */
const LOOKS = { tries: 10, pauseMs: 100 };

/** The sessions of veingraph in this database that do not declare the schema `$1`, as `Pool` does. */
const EARLIER_SESSIONS = `SELECT pid FROM pg_stat_activity
  WHERE datname = current_database() AND application_name IN ('veingraph', current_setting('application_name'))
  EXCEPT SELECT pid FROM pg_locks
  WHERE locktype = 'advisory' AND classid = ${ADVISORY_LOCKS.inUse} AND objid = $1 AND objsubid = 2`;

async function refuseUnderEarlierProgram(pool: Pool): Promise<void> {
  for (let tries = 0; tries < LOOKS.tries; tries++) {
    if ((await pool.use((session) => session.query(EARLIER_SESSIONS, MIGRATIONS.length))).length === 0) return;
    await sleep(LOOKS.pauseMs);
  }
  throw earlierProgramError(pool.label);
}

export async function openPostgres(address: string, options: StoreOptions): Promise<Store> {
  const { create = false, exclusive, readOnly = false } = options;
  return settingUp(new Pool(address, { exclusive, schema: MIGRATIONS.length }), async (pool) => {
    const { label } = pool;
    if (exclusive) await pool.keepOthersOut();
    const isEarlier = await pool.use(async (sql) =>
      admitGallery(sql, { label, version: await schemaVersion(sql, label), latest: MIGRATIONS.length }, options),
    );
    if (isEarlier && readOnly) {
      throw new InputError(
        `${label} is of an earlier veingraph, and was left as it is. Check it and back it up with that version. ` +
          'Then stop its servers, and run "veingraph reindex".',
      );
    }
    if (isEarlier) await refuseUnderEarlierProgram(pool);
    await migrate(pool, create);
    return postgresStore(pool, readOnly);
  });
}
