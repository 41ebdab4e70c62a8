/** The doors of a gallery: whether each is alive, and how well people get through it. */
import { z } from 'zod';
import { KEYLESS_DOOR } from '../db/tables/actors.js';
import type { ApiKeys } from '../db/tables/api-keys.js';
import { recordRepeated } from '../db/tables/audit.js';
import { countVisits, readDoors, storeDoor, type VisitCount } from '../db/tables/doors.js';
import type { Vault } from '../db/vault.js';
import { checked } from '../src/util/arguments.js';
import { CAPTURE_ADVICE } from '../src/util/errors.js';
import { DAY_MS } from './dates.js';
import { type Door, type DoorReport, doorReport } from './door-report.js';

/** A terminal reports every five seconds, so three reports may be lost. */
export const OFFLINE_AFTER_MS = 20_000;

/** A door with no key cannot be revoked, so it is taken to be retired after this long a silence. */
const RETIRED_AFTER_MS = 30 * DAY_MS;

const total = (counts: readonly VisitCount[]): number => counts.reduce((sum, { visits }) => sum + visits, 0);

function medianOf(counts: readonly VisitCount[], field: 'score' | 'quality'): number | null {
  const sorted = counts.filter((row) => row[field] !== null).sort((a, b) => Number(a[field]) - Number(b[field]));
  let left = total(sorted) / 2;
  return sorted.find(({ visits }) => (left -= visits) <= 0)?.[field] ?? null;
}

/** Other details of a visit, such as a suspension, say nothing of the door. */
const isAdvice = ({ outcome, detail }: VisitCount): boolean =>
  outcome === 'unusable' || Object.hasOwn(CAPTURE_ADVICE, detail ?? '');

function figuresOf(counts: readonly VisitCount[]): Door['day'] {
  const visits = total(counts);
  const matches = counts.filter(({ outcome }) => outcome === 'match');
  const advised = counts.filter(isAdvice);
  const [advice = null] = [...new Set(advised.flatMap(({ detail }) => detail ?? []))]
    .sort()
    .map((reason) => ({ reason, visits: total(advised.filter(({ detail }) => detail === reason)) }))
    .sort((a, b) => b.visits - a.visits);
  return {
    visits,
    matched: visits > 0 ? total(matches) / visits : null,
    score: medianOf(matches, 'score'),
    quality: medianOf(counts, 'quality'),
    advice,
  };
}

export class Doors {
  constructor(
    private readonly vault: Vault,
    private readonly apiKeys: ApiKeys,
  ) {}

  /** Notes that a door was heard from just now. */
  async report(id: string, report: DoorReport): Promise<void> {
    const actor = checked("A door's id", z.string().regex(/^[\w:-]{1,80}$/, "expected a door's actor"), id);
    const { name, faults, verifies, abandoned } = checked("A door's report", doorReport, report);
    await storeDoor(this.vault.store, { actor, name, faults, heardAt: Date.now() });
    const action = verifies ? 'verify' : 'identify';
    for (const detail of abandoned) await recordRepeated(this.vault, { action, outcome: 'unusable', actor, detail });
  }

  /** Each terminal key that is valid, and each terminal that opens the gallery itself. */
  async states(): Promise<Omit<Door, 'day' | 'week'>[]> {
    const [rows, keys] = await Promise.all([readDoors(this.vault.store), this.apiKeys.list()]);
    const now = Date.now();
    const keyed = keys.filter(({ role, revokedAt }) => role === 'terminal' && !revokedAt);
    const keyless = rows
      .filter(({ actor, heardAt }) => actor.startsWith(KEYLESS_DOOR) && now - heardAt < RETIRED_AFTER_MS)
      .map(({ actor }) => ({ id: actor, label: null }));
    return [...keyed, ...keyless].map(({ id, label }) => {
      const { name = null, heardAt, faults = [] } = rows.find(({ actor }) => actor === id) ?? {};
      // A report from the future was dated by a wrong clock, and must not keep a dead door online.
      const isHeard = heardAt !== undefined && Math.abs(now - heardAt) < OFFLINE_AFTER_MS;
      const status = !isHeard ? 'offline' : faults.length > 0 ? 'fault' : 'online';
      return { id, label, name, status, lastHeard: heardAt ? new Date(heardAt).toISOString() : null, faults };
    });
  }

  /** The same, with the figures of the last 24 hours and of the last seven days. */
  async list(): Promise<Door[]> {
    const [states, day, week] = await Promise.all([
      this.states(),
      countVisits(this.vault.store, Date.now() - DAY_MS),
      countVisits(this.vault.store, Date.now() - 7 * DAY_MS),
    ]);
    return states.map((state) => {
      const own = (counts: VisitCount[]): Door['day'] => figuresOf(counts.filter(({ actor }) => actor === state.id));
      return { ...state, day: own(day), week: own(week) };
    });
  }
}
