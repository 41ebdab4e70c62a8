/** Who has asked for something, or has a key to do so. */
import type { Sql } from '../store.js';

/** A terminal that opens the gallery itself has no key, and acts under this and its name. */
export const KEYLESS_DOOR = 'terminal:';

export interface Actor {
  /** As the audit trail has it. */
  readonly actor: string;
  /** The label of the key, or the name of a terminal that has none. */
  readonly label: string | null;
  readonly revoked: boolean;
  /** A terminal, as against a desk or the command line. */
  readonly door: boolean;
}

/** Steps through the index from one actor to the next, and so does not read the whole trail. */
const SELECT = `
  WITH RECURSIVE seen (actor) AS (
    SELECT min(actor) FROM audit
    UNION ALL SELECT (SELECT min(actor) FROM audit WHERE actor > seen.actor) FROM seen WHERE seen.actor IS NOT NULL
  )
  SELECT actor, label, role, revoked_at
  FROM (SELECT actor FROM seen WHERE actor IS NOT NULL UNION SELECT key_id FROM api_keys) AS actors
  LEFT JOIN api_keys ON key_id = actor ORDER BY id NULLS LAST, actor`;

export async function listActors(sql: Sql): Promise<Actor[]> {
  const rows = await sql.query<Pick<Actor, 'actor' | 'label'> & { role: string | null; revoked_at: number | null }>(
    SELECT,
  );
  return rows.map(({ actor, label, role, revoked_at }) => {
    const ownName = actor.startsWith(KEYLESS_DOOR) ? actor.slice(KEYLESS_DOOR.length) : null;
    return {
      actor,
      label: label ?? ownName,
      revoked: revoked_at !== null,
      door: role === 'terminal' || ownName !== null,
    };
  });
}
