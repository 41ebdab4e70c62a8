import { InputError } from '../../src/util/errors.js';
import { Random } from '../random.js';
import { distinct, identityOf, naturalOrder } from './labels.js';
import type { DatasetRow } from './types.js';

export const PROTOCOLS = ['all-pairs', 'cross-session', 'bosphorus'] as const;

export type ProtocolName = (typeof PROTOCOLS)[number];

/** The condition that people enrol in, and that the others are measured against. */
export const NORMAL_CONDITION = 'normal';

/** The GCAN paper trains on 50 of Bosphorus's 100 people. The other protocols test everyone. */
const TRAIN_SHARES: Record<ProtocolName, number> = { 'all-pairs': 0, 'cross-session': 0, bosphorus: 0.5 };

export interface ProtocolOptions {
  readonly protocol: ProtocolName;
  readonly seed: number;
  /** The share of people set aside for training, from 0 up to 1. */
  readonly trainShare?: number;
}

/** Which probes are compared with which references. */
export interface Pairing {
  readonly references: readonly DatasetRow[];
  readonly probes: readonly DatasetRow[];
  /** The places in `references` that the probe at this place is compared with. */
  referencesOf(probe: number): number[];
}

/** Both hands of a person fall on one side, which depends on the seed and the names, not on the order of the rows. */
export function splitByPerson(
  rows: readonly DatasetRow[],
  options: ProtocolOptions,
): { train: DatasetRow[]; test: DatasetRow[] } {
  const { protocol, seed, trainShare } = options;
  if (!PROTOCOLS.includes(protocol)) throw new InputError(`The protocol must be one of ${PROTOCOLS.join(', ')}.`);
  const share = trainShare ?? TRAIN_SHARES[protocol];
  if (!(share >= 0 && share < 1)) throw new InputError('The share of people to train on must be from 0 up to 1.');
  // The paper's 600 training and 600 test images are all of left hands.
  const used = protocol === 'bosphorus' ? rows.filter((row) => row.hand !== 'right') : rows;
  const people = new Random('split', seed).shuffled(distinct(used.map((row) => row.subject)).sort());
  const trained = new Set(people.slice(0, Math.floor(people.length * share + 1e-9)));
  return {
    train: used.filter((row) => trained.has(row.subject)),
    test: used.filter((row) => !trained.has(row.subject)),
  };
}

/** Every probe with every reference, but never a file with itself under one label. */
export function pairAcross(references: readonly DatasetRow[], probes: readonly DatasetRow[]): Pairing {
  const places = [...references.keys()];
  const isSame = (a: DatasetRow, b: DatasetRow): boolean => a.path === b.path && identityOf(a) === identityOf(b);
  return { references, probes, referencesOf: (probe) => places.filter((at) => !isSame(references[at], probes[probe])) };
}

/** Each unordered pair once, its reference being the image that a site would more likely have enrolled. */
function pairAll(rows: readonly DatasetRow[]): Pairing {
  const abnormal = (row: DatasetRow): number => Number(row.condition !== NORMAL_CONDITION);
  const sorted = rows.toSorted((a, b) => abnormal(a) - abnormal(b) || naturalOrder(a.session ?? '', b.session ?? ''));
  const firsts = new Map(sorted.toReversed().map((row) => [identityOf(row), row]));
  const later = (row: DatasetRow): number => Number(firsts.get(identityOf(row)) !== row);
  const ordered = sorted.sort((a, b) => later(a) - later(b));
  return { references: ordered, probes: ordered, referencesOf: (probe) => [...Array(probe).keys()] };
}

/** Each hand's first session gives its references, and its later ones its probes. */
function pairSessions(rows: readonly DatasetRow[]): Pairing {
  const firstSessions = new Map<string, string>();
  for (const row of rows) {
    if (row.session === null) throw new InputError(`${row.key} has no session, which cross-session needs.`);
    const first = firstSessions.get(identityOf(row));
    if (first === undefined || naturalOrder(row.session, first) < 0) firstSessions.set(identityOf(row), row.session);
  }
  const isFirst = (row: DatasetRow): boolean => row.session === firstSessions.get(identityOf(row));
  const probes = rows.filter((row) => !isFirst(row));
  if (probes.length === 0) throw new InputError('No hand has a second session. Use the protocol all-pairs.');
  return pairAcross(rows.filter(isFirst), probes);
}

export function pairByProtocol(rows: readonly DatasetRow[], options: ProtocolOptions): Pairing {
  const { test } = splitByPerson(rows, options);
  return options.protocol === 'cross-session' ? pairSessions(test) : pairAll(test);
}
