/** What each door last said of itself, and how its visits went. A door is known by its actor in the audit trail. */
import type { Sql, Store } from '../store.js';
import type { AuditEntry } from './audit.js';

export interface DoorFault {
  /** The event that reported it, such as `camera-lost`. */
  readonly fault: string;
  readonly detail?: string;
}

export interface DoorRow {
  readonly actor: string;
  /** The terminal's own name. */
  readonly name: string;
  readonly heardAt: number;
  readonly faults: readonly DoorFault[];
}

export async function storeDoor(store: Store, { actor, name, heardAt, faults }: DoorRow): Promise<void> {
  // The id serves only to cut the table into ranges for a copy, so two doors that start together may share one.
  const upsert = `INSERT INTO doors (id, actor, name, heard_at, faults)
    VALUES ((SELECT count(*) + 1 FROM doors), $1, $2, $3, $4)
    ON CONFLICT (actor) DO UPDATE SET name = $2, heard_at = $3, faults = $4`;
  await store.write((tx) => tx.query(upsert, actor, name, heardAt, JSON.stringify(faults)));
}

export async function readDoors(sql: Sql): Promise<DoorRow[]> {
  const rows = await sql.query<Omit<DoorRow, 'faults'> & { faults: string }>(
    'SELECT actor, name, heard_at AS "heardAt", faults FROM doors ORDER BY id, actor',
  );
  return rows.map((row) => ({ ...row, faults: JSON.parse(row.faults) }));
}

/** How many visits to a door went alike. */
export interface VisitCount extends Pick<AuditEntry, 'outcome' | 'detail' | 'score' | 'quality'> {
  readonly actor: string;
  readonly visits: number;
}

/** The entries that a limit on attempts adds beside a visit's own are left out. */
export function countVisits(sql: Sql, since: number): Promise<VisitCount[]> {
  return sql.query(
    `SELECT actor, outcome, detail, score, quality, sum(count) AS visits FROM audit
     WHERE at >= $1 AND action IN ('verify', 'identify')
       AND outcome <> 'locked-out' AND (outcome <> 'withheld' OR score IS NOT NULL)
     GROUP BY actor, outcome, detail, score, quality`,
    since,
  );
}
