/** A filter on the audit trail is understood or refused. One that silently finds nothing would pass for an absence. */
import { setImmediate as breathe } from 'node:timers/promises';
import type { z } from 'zod';
import { likenessOf, searchForm } from '../db/names.js';
import { listActors } from '../db/tables/actors.js';
import { type AuditEntry, type AuditFilter, readAudit } from '../db/tables/audit.js';
import { recordsInSteps } from '../db/tables/subject-list.js';
import { findSubject, requireSubject } from '../db/tables/subjects.js';
import { listItems } from '../db/texts.js';
import type { Vault } from '../db/vault.js';
import { InputError } from '../src/util/errors.js';
import type { OPTIONS } from './arguments.js';

type Query = z.output<typeof OPTIONS.audit>;

/** What veingraph records. An application's own codes are known once the trail has them. */
const CODES = {
  action:
    'identify verify enroll create update rename remove export key unlock loan aim clock prune backup restore copy rekey reindex',
  outcome:
    'match no-match ambiguous unknown-subject unusable locked locked-out withheld undelivered stored forced refused ' +
    'done subject-erased sample-erased created changed revoked started resumed ended recognised not-recognised',
};

/** The command line is an actor even before it has done anything. */
const COMMAND_LINE = 'cli';

/** Few enough that reading and writing them holds up the doors for milliseconds only. */
const ENTRIES_AT_ONCE = 500;

/** Each text is taken whole if it can be, and otherwise as a list. */
async function understood(
  given: string | readonly string[],
  meaningOf: (text: string) => Promise<string[]> | string[],
  refusal: (text: string) => string,
): Promise<string[]> {
  const meanings: string[] = [];
  const texts = [given].flat();
  for (const text of texts.length > 0 ? texts : ['']) {
    const whole = await meaningOf(text);
    const items = listItems(text);
    if (whole.length === 0 && items.length <= 1) throw new InputError(refusal(text));
    meanings.push(...(whole.length > 0 ? whole : await understood(items, meaningOf, refusal)));
  }
  return meanings;
}

function codesOf({ store }: Vault, column: keyof typeof CODES, given: string | readonly string[]): Promise<string[]> {
  const known = CODES[column].split(' ');
  const meaningOf = async (text: string): Promise<string[]> => {
    if (known.includes(text)) return [text];
    const own = await store.query(`SELECT 1 FROM audit WHERE ${column} = $1 LIMIT 1`, text);
    return own.length > 0 ? [text] : known.filter((code) => code === text.trim().toLowerCase().replace(/[ _]/g, '-'));
  };
  return understood(given, meaningOf, (text) => `There is no ${column} "${text}". Give one of: ${known.join(', ')}.`);
}

/** A label stands for every key that has had it, so a door keeps its history when its key is replaced. */
async function actorsOf({ store }: Vault, { actor: given, doors }: Query): Promise<string[] | undefined> {
  if (given === undefined && !doors) return undefined;
  if (given !== undefined && doors) throw new InputError('Ask for all doors, or name some, but not both.');
  const actors = await listActors(store);
  if (given === undefined) return actors.filter(({ door }) => door).map(({ actor }) => actor);
  const meaningOf = (text: string): string[] =>
    text === COMMAND_LINE || actors.some(({ actor }) => actor === text)
      ? [text]
      : actors.filter(({ label }) => label && likenessOf(label) === likenessOf(text)).map(({ actor }) => actor);
  // What was given may be a whole key, whose secret must not be repeated.
  const shown = (text: string): string => text.replace(/[0-9a-f]{32,}/g, '…');
  return understood(given, meaningOf, (text) => `No key or door has the id or the label "${shown(text)}".`);
}

/** Takes a name, a number such as "#2", or a name in another case or without its accents if only one subject fits. */
async function pseudonymOf(vault: Vault, subject: string): Promise<number> {
  const exact = await findSubject(vault, vault.store, subject);
  if (exact) return exact.pseudonym;
  if (/^#\d+$/.test(subject)) return Number(subject.slice(1));
  const form = searchForm(subject);
  const alike = [];
  for await (const records of recordsInSteps(vault))
    alike.push(...records.filter((record) => searchForm(record.subject) === form));
  if (alike.length <= 1) return (alike.at(0) ?? (await requireSubject(vault, vault.store, subject))).pseudonym;
  const names = alike.map((record) => `"${record.subject}" (#${record.pseudonym})`);
  throw new InputError(`"${subject}" may be ${names.join(' or ')}. Give the exact name, or the number.`);
}

async function refuseUnknownDetails(vault: Vault, names: readonly string[]): Promise<void> {
  const inUse = new Map<string, string>();
  const unknown = (): string | undefined => names.find((name) => !inUse.has(likenessOf(name)));
  for await (const records of recordsInSteps(vault)) {
    for (const name of records.flatMap(({ details }) => Object.keys(details))) inUse.set(likenessOf(name), name);
    if (unknown() === undefined) return;
  }
  throw new InputError(
    `No subject has a detail "${unknown()}". They have: ${[...inUse.values()].join(', ') || 'none'}.`,
  );
}

export async function filterOf(vault: Vault, query: Query): Promise<AuditFilter> {
  const { subject, action, outcome, since = -Infinity, until = Infinity, details = [] } = query;
  if (since > until) throw new InputError('The period ends before it begins.');
  const { last_subject } = await vault.state();
  const pseudonym = subject === undefined ? query.pseudonym : await pseudonymOf(vault, subject);
  if (pseudonym !== (query.pseudonym ?? pseudonym))
    throw new InputError(`"${subject}" has the number ${pseudonym}, and not ${query.pseudonym}.`);
  if (pseudonym !== undefined && (pseudonym < 1 || pseudonym > last_subject))
    throw new InputError(`Nobody has ever had the number ${pseudonym}.`);
  if (details.length > 0) await refuseUnknownDetails(vault, details);
  return {
    ...query,
    pseudonym,
    actions: action === undefined ? undefined : await codesOf(vault, 'action', action),
    outcomes: outcome === undefined ? undefined : await codesOf(vault, 'outcome', outcome),
    actors: await actorsOf(vault, query),
  };
}

/** All entries that pass the filter, up to its limit if it has one. There is a first page, even if it is empty. */
export async function* pagesOf(vault: Vault, filter: AuditFilter): AsyncGenerator<AuditEntry[]> {
  const cursor = filter.after === undefined ? 'before' : 'after';
  let position = filter[cursor];
  for (let left = filter.limit ?? Infinity; left > 0; left -= ENTRIES_AT_ONCE) {
    const { entries, next } = await readAudit(vault, {
      ...filter,
      [cursor]: position,
      limit: Math.min(left, ENTRIES_AT_ONCE),
    });
    yield entries;
    if (next === null || entries.length < ENTRIES_AT_ONCE) return;
    position = next;
    await breathe();
  }
}
