import type { Hand } from '../names.js';
import { insertRows, type Sql } from '../store.js';
import { namesOf, requireSubject } from './subjects.js';
import type { Vault } from '../vault.js';

/** Stored in the clear, so no field may hold a name. */
export interface AuditEvent {
  /** `enroll`, `verify`, `identify`, `remove`, `export`, `reindex`, `rekey`, `backup`, `copy`, or an application's own. */
  readonly action: string;
  readonly outcome: string;
  /** Who asked, such as the id of an API key. */
  readonly actor?: string | null;
  /** The subject's number. Once they are erased, nothing ties it to their name. */
  readonly pseudonym?: number | null;
  readonly hand?: Hand | null;
  readonly sampleId?: number | null;
  readonly score?: number | null;
  readonly detail?: string | null;
}

export interface AuditEntry extends Required<AuditEvent> {
  readonly id: number;
  /** In ISO 8601. */
  readonly at: string;
  /** Present when names were asked for; null for an erased subject, or where the event has none. */
  readonly subject?: string | null;
}

export interface AuditQuery {
  /** `next` of the page before. */
  readonly before?: number;
  /** `DEFAULT_AUDIT_PAGE` unless given. */
  readonly limit?: number;
  readonly subject?: string;
  readonly pseudonym?: number;
  readonly action?: string;
  /** Look up the names of subjects who are still enrolled. */
  readonly names?: boolean;
}

export interface AuditPage {
  /** Newest first. */
  readonly entries: AuditEntry[];
  readonly next: number | null;
}

const DEFAULT_AUDIT_PAGE = 100;

export function recordEvents(sql: Sql, events: readonly AuditEvent[]): Promise<void> {
  return insertRows(
    sql,
    'audit',
    events.map((event) => ({
      at: Date.now(),
      action: event.action,
      outcome: event.outcome,
      actor: event.actor ?? null,
      pseudonym: event.pseudonym ?? null,
      hand: event.hand ?? null,
      sample_id: event.sampleId ?? null,
      // Whole points explain a decision; finer ones would say more about the hand.
      score: typeof event.score === 'number' ? Math.floor(event.score) : null,
      detail: event.detail ?? null,
    })),
  );
}

export function recordEvent({ store }: Vault, event: AuditEvent): Promise<void> {
  return store.write((tx) => recordEvents(tx, [event]));
}

export async function readAudit(vault: Vault, query: AuditQuery): Promise<AuditPage> {
  const { limit = DEFAULT_AUDIT_PAGE } = query;
  const pseudonym =
    query.subject === undefined ? query.pseudonym : await requireSubject(vault, vault.store, query.subject);
  const filters = Object.entries({
    'id <': query.before ?? Number.MAX_SAFE_INTEGER,
    'pseudonym =': pseudonym,
    'action =': query.action,
  }).flatMap(([test, value]) => (value === undefined ? [] : [{ test, value }]));
  const rows = await vault.store.query<Omit<AuditEntry, 'at'> & { at: number }>(
    `SELECT id, at, action, outcome, actor, pseudonym, hand, sample_id AS "sampleId", score, detail FROM audit
     WHERE ${filters.map(({ test }, index) => `${test} $${index + 2}`).join(' AND ')} ORDER BY id DESC LIMIT $1`,
    Math.min(limit + 1, Number.MAX_SAFE_INTEGER),
    ...filters.map(({ value }) => value),
  );
  const page = rows.slice(0, limit);
  if (query.names) await vault.state();
  const names = query.names
    ? await namesOf(
        vault,
        page.flatMap((row) => row.pseudonym ?? []),
      )
    : undefined;
  return {
    entries: page.map((row) => ({
      ...row,
      at: new Date(row.at).toISOString(),
      ...(names && { subject: names.get(row.pseudonym ?? 0) ?? null }),
    })),
    next: rows.length > limit ? page[limit - 1].id : null,
  };
}
