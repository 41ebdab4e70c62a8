/** Galleries as versions 0.2.0 and 0.3.0 stored them. */
import { writeFileSync } from 'node:fs';
import { withConnection } from '../../db/sqlite/connection.js';
import { migrate, MIGRATIONS } from '../../db/sqlite/schema.js';

/** Owners before what they own. */
export const SCHEMA_2_TABLES =
  'gallery model subjects memberships samples templates hand_references fused_templates erasures api_keys audit'.split(
    ' ',
  );

/** Writes what schema 2 can hold of a SQLite gallery of this version. */
export async function writeSchema2(source, file) {
  writeFileSync(file, '');
  await withConnection(file, {}, async (connection) => {
    await migrate(connection, true, MIGRATIONS.slice(0, 2));
    await connection.query('ATTACH $1 AS source', source);
    await connection.run('DELETE FROM main.index_state');
    for (const table of [...SCHEMA_2_TABLES, 'vectors', 'index_state']) {
      const columns = (await connection.query(`PRAGMA main.table_info(${table})`)).map(({ name }) => name);
      await connection.run(`INSERT INTO main.${table} SELECT ${columns} FROM source.${table}`);
    }
  });
}
