import { setImmediate as breathe } from 'node:timers/promises';
import { type Hand, likenessOf } from '../names.js';
import { insertRows, type Row, type SqlValue, type Transaction } from '../store.js';
import type { Vault } from '../vault.js';
import { recordsOf, type SubjectRecord } from './subjects.js';
import { joinFirstTry } from './visits.js';

/** Stored in the clear, so no field may hold a name. */
export interface AuditEvent {
  /** The name of a command, such as `enroll`, `verify` or `rekey`, or an application's own. */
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
  /** Of the capture that was decided on. */
  readonly quality?: number | null;
  /** The least score that would have matched. */
  readonly threshold?: number | null;
  /** How many captures a visit took, where one entry stands for it. */
  readonly tries?: number | null;
  /** The same for both tries of one visit, which then share an entry. */
  readonly visit?: string;
}

export interface AuditEntry extends Required<Omit<AuditEvent, 'visit'>> {
  readonly id: number;
  /** In ISO 8601. */
  readonly at: string;
  /** The label of the API key that is the actor. */
  readonly actorLabel: string | null;
  /** That key has been revoked since. */
  readonly actorRevoked: boolean;
  /** How many events the entry stands for: more than one only in a run of unusable captures or of locked attempts. */
  readonly count: number;
  /** Present when names were asked for; null for an erased subject, or where the event has none. */
  readonly subject?: string | null;
  /** The details that were asked for, as the subject has them now; null for one that they lack. */
  readonly details?: Record<string, string | null>;
}

export interface AuditFilter {
  /** Read backwards from this entry, without it: `next` of the page before. */
  readonly before?: number;
  /** Read forwards from this entry, without it: 0, and then `next` of the page before. */
  readonly after?: number;
  /** `DEFAULT_AUDIT_PAGE` unless given. */
  readonly limit?: number;
  readonly pseudonym?: number;
  /** Any of these. */
  readonly actions?: readonly string[];
  readonly outcomes?: readonly string[];
  readonly actors?: readonly string[];
  /** In milliseconds since 1970, both included. */
  readonly since?: number;
  readonly until?: number;
  /** Look up the names of subjects who are still enrolled. */
  readonly names?: boolean;
  /** Look up these details of theirs, whatever the letter case of a detail's name. */
  readonly details?: readonly string[];
}

export interface AuditPage {
  /** Newest first, or with `after` oldest first. */
  readonly entries: AuditEntry[];
  /** Where to go on. Backwards it is null at the end; forwards there is no end, and an empty page means "so far". */
  readonly next: number | null;
}

const DEFAULT_AUDIT_PAGE = 100;

/** For each actor, subject and detail. Further events add to the last entry's count, so that a camera cannot fill the disk. */
const REPEATED_ENTRIES = { most: 10, withinMs: 3_600_000 };

/** Some tens of milliseconds' work, so that decisions go on during a long pruning. */
const PRUNED_PER_COMMIT = 10_000;

/** Whole points explain a decision; finer ones would say more about the hand. */
const wholePoints = (value?: number | null): number | null => (typeof value === 'number' ? Math.floor(value) : null);

const rowOf = (event: AuditEvent): Row => ({
  at: Date.now(),
  action: event.action,
  outcome: event.outcome,
  actor: event.actor ?? null,
  pseudonym: event.pseudonym ?? null,
  hand: event.hand ?? null,
  sample_id: event.sampleId ?? null,
  score: wholePoints(event.score),
  detail: event.detail ?? null,
  quality: wholePoints(event.quality),
  threshold: wholePoints(event.threshold),
  visit: event.visit ?? null,
  tries: event.tries ?? (event.visit ? 1 : null),
});

export async function recordEvents(tx: Transaction, events: readonly AuditEvent[]): Promise<void> {
  await tx.enterAudit();
  const rows = [];
  for (const row of events.map(rowOf)) if (!(await joinFirstTry(tx, row))) rows.push(row);
  await insertRows(tx, 'audit', rows);
}

export function recordEvent({ store }: Vault, event: AuditEvent): Promise<void> {
  return store.write((tx) => recordEvents(tx, [event]));
}

/** For events that cost their sender nothing, and so may come in floods. */
export function recordRepeated(
  { store }: Vault,
  event: AuditEvent & { outcome: 'unusable' | 'locked' },
): Promise<void> {
  return store.write(async (tx) => {
    await tx.enterAudit();
    if (await joinFirstTry(tx, rowOf(event))) return;
    // The outcome is written into the statement, or the partial index on it would not be used.
    const recent = await tx.query<{ id: number }>(
      `SELECT id FROM audit WHERE outcome = '${event.outcome}' AND at > $1 AND at <= $2
         AND coalesce(actor, '') = $3 AND coalesce(pseudonym, 0) = $4 AND coalesce(detail, '') = $6
       ORDER BY at DESC, id DESC LIMIT $5`,
      Date.now() - REPEATED_ENTRIES.withinMs,
      Date.now(),
      event.actor ?? '',
      event.pseudonym ?? 0,
      REPEATED_ENTRIES.most,
      event.detail ?? '',
    );
    if (recent.length < REPEATED_ENTRIES.most) await recordEvents(tx, [event]);
    else await tx.query('UPDATE audit SET count = count + 1 WHERE id = $1', recent[0].id);
  });
}

function chosenDetails(record: SubjectRecord | undefined, names: readonly string[]): Record<string, string | null> {
  const all = Object.entries(record?.details ?? {});
  const valueOf = (name: string): string | null =>
    (all.find(([own]) => own === name) ?? all.find(([own]) => likenessOf(own) === likenessOf(name)))?.[1] ?? null;
  return Object.fromEntries(names.map((name) => [name, valueOf(name)]));
}

export async function readAudit(vault: Vault, query: AuditFilter): Promise<AuditPage> {
  const { limit = DEFAULT_AUDIT_PAGE, after, names, details = [] } = query;
  const forwards = after !== undefined;
  const last = forwards ? await vault.store.settledAuditId() : Number.MAX_SAFE_INTEGER;
  const values: SqlValue[] = [Math.min(limit + 1, Number.MAX_SAFE_INTEGER)];
  const conditions = Object.entries({
    'a.id <=': last,
    'a.id <': query.before,
    'a.id >': after,
    'pseudonym =': query.pseudonym,
    'action IN': query.actions,
    'outcome IN': query.outcomes,
    // Through the index of actors, every page would sort all that several doors have ever recorded.
    "actor || '' IN": query.actors,
    'at >=': query.since,
    'at <=': query.until,
  }).flatMap(([test, given]) => {
    if (given === undefined) return [];
    const placeholders = [given].flat().map((value) => `$${values.push(value)}`);
    return `${test} (${placeholders.join(', ') || 'NULL'})`;
  });
  const rows = await vault.store.query<
    Omit<AuditEntry, 'at' | 'actorRevoked'> & { at: number; revoked_at: number | null }
  >(
    `SELECT a.id, at, action, outcome, actor, label AS "actorLabel", pseudonym, hand, sample_id AS "sampleId", score,
       detail, count, quality, threshold, tries, revoked_at
     FROM audit a LEFT JOIN api_keys ON key_id = actor
     WHERE ${conditions.join(' AND ')}
     ORDER BY a.id ${forwards ? 'ASC' : 'DESC'} LIMIT $1`,
    ...values,
  );
  const page = rows.slice(0, limit);
  const records = names || details.length > 0 ? await recordsOf(vault, page) : undefined;
  return {
    entries: page.map(({ revoked_at, ...row }) => {
      const record = records?.get(row.pseudonym ?? 0);
      return {
        ...row,
        at: new Date(row.at).toISOString(),
        actorRevoked: revoked_at !== null,
        ...(names && { subject: record?.subject ?? null }),
        ...(details.length > 0 && { details: chosenDetails(record, details) }),
      };
    }),
    next: rows.length > limit ? page[limit - 1].id : forwards ? Math.max(after, last) : null,
  };
}

/** Deletes the entries from before a time, and returns how many. The record of it comes first, so ids go on rising. */
export async function pruneAudit(vault: Vault, before: number, actor?: string): Promise<number> {
  const count = 'SELECT count(*) AS entries FROM audit WHERE at < $1';
  const [{ entries }] = await vault.store.query<{ entries: number }>(count, before);
  const detail = `${entries} before ${new Date(before).toISOString()}`;
  await recordEvent(vault, { action: 'prune', outcome: 'done', actor, detail });
  const prune = 'DELETE FROM audit WHERE id IN (SELECT id FROM audit WHERE at < $1 LIMIT $2) RETURNING id';
  for (let removed = 0; ;) {
    const { length } = await vault.store.write((tx) => tx.query(prune, before, PRUNED_PER_COMMIT));
    removed += length;
    if (length < PRUNED_PER_COMMIT) return removed;
    await breathe();
  }
}
