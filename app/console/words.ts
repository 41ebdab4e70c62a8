// Figures and codes in plain words.
import type { Hand } from '../../db/names.js';
import type { Actor } from '../server/schemas/results.js';
import { capitalised } from '../shared/display.js';
import { type Child, html } from './dom.js';
import type { Tone } from './states.js';

export const count = (number: number, noun: string): string =>
  `${number.toLocaleString('en-GB')} ${noun}${number === 1 ? '' : 's'}`;

export const handWords = (hand: Hand | null): string => (hand ? `${hand} hand` : 'hand');

export const sideWords = (hand: Hand | null): string => (hand ? capitalised(hand) : 'Not stated');

export const oneIn = (rate: number): string =>
  `1 in ${(1 / rate).toLocaleString('en-GB', { maximumSignificantDigits: 2 })}`;

const timeWords = (iso: string): string =>
  new Date(iso).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'medium' });

export const timeOf = (iso: string): HTMLElement => html('time', { datetime: iso }, timeWords(iso));

export const dateWords = (iso: string): string => new Date(iso).toLocaleDateString('en-GB', { dateStyle: 'medium' });

/** The operator's, which need not be the server's. The server reads days and times in it. */
export const TIME_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** The operator's own day, as a date field holds it. Swedish dates are written in that form. */
export const dayOf = (iso: string): string => new Date(iso).toLocaleDateString('sv').padStart('yyyy-mm-dd'.length, '0');

export function figures(values: Record<string, Child>): HTMLElement {
  const items = Object.entries(values).map(([name, value]) =>
    html('div', {}, html('dt', {}, name), html('dd', {}, value)),
  );
  return html('dl', { class: 'figures' }, items);
}

export const qualityWords = (quality: number): string => `${Math.round(quality)} of 100`;

export const ACTIONS: Record<string, string> = {
  identify: 'Identification',
  verify: 'Verification',
  enroll: 'Enrolment',
  create: 'New record',
  update: 'Change of record',
  rename: 'Change of name',
  remove: 'Erasure',
  export: 'Export',
  key: 'API key',
  unlock: 'Lock lifted',
  loan: "Loan of a door's camera",
  aim: 'Check of a camera',
  prune: 'Old events deleted',
  clock: 'Clock',
  backup: 'Backup',
  restore: 'Restore',
};

export const OUTCOME_TONES: Record<string, Tone> = {
  match: 'good',
  stored: 'good',
  'no-match': 'bad',
  'unknown-subject': 'bad',
  refused: 'bad',
  'locked-out': 'bad',
  locked: 'bad',
  withheld: 'bad',
  undelivered: 'warn',
  ambiguous: 'warn',
  forced: 'warn',
  unusable: 'warn',
};

/** Those that do not read well with their hyphens taken out. */
const REASONS = new Map(
  Object.entries({
    'too-small': 'The hand was too far away',
    'too-dark': 'The image was too dark',
    overexposed: 'The image was too bright',
    'no-card': 'No card was presented',
    'no-hand': 'No hand was in view',
    'several-hands': 'Several hands were in view',
    'partly-out-of-view': 'The hand was partly out of view',
    blurred: 'The image was blurred',
    flicker: 'The light flickered',
    'too-noisy': 'The image was too noisy',
    'no-veins': 'No veins were visible',
    'low-quality': 'Not clear enough to enrol',
    'different-hands': 'The frames showed different hands',
    'shared-pattern': 'The capture resembled many hands',
    suspended: 'The subject is suspended',
    expired: "The subject's access has ended",
    'not-started': "The subject's access has not begun",
    'wrong-clock': 'The clock is behind the audit trail',
    'not-in-group': "The subject is in none of the key's groups",
    duplicate: 'The hand is enrolled under another name',
    'wrong-hand': 'It is their other hand',
    'second-hand': 'A second hand was not confirmed',
    'widens-access': 'It would have widened their access',
    disagrees: 'It does not match their samples',
    'too-many-samples': 'The hand has all the samples that it can have',
    'similar-name': 'The name looks like an enrolled one',
    'conflicting-details': 'The details differ from those on record',
    'card-taken': 'The card belongs to somebody else',
    key: 'Too many failures with this key',
    subject: 'Too many failures for this name',
    unusable: 'Too many unusable captures with this key',
  }),
);

export const codeWords = (code: string): string => capitalised(code.replaceAll('-', ' '));

export const reasonWords = (reason: string): string => REASONS.get(reason) ?? codeWords(reason);

const ISO_TIME = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;
const KEY_ID = /\b[0-9a-f]{12}\b/g;

export function actorWords(actor: string, actors: readonly Actor[]): string {
  const { label, revoked } = actors.find((known) => known.actor === actor) ?? {};
  // Keys of earlier versions, and revoked ones, may share a label.
  const isShared = actors.filter((other) => other.label === label && other.revoked === revoked).length > 1;
  const name = label ? `${label}${isShared ? `, ${actor}` : ''}` : actor === 'cli' ? 'The command line' : actor;
  return revoked ? `${name} (revoked)` : name;
}

/** Details that are no reason, such as the fields of a change, get local times and the labels of keys. */
export function detailWords(action: string, detail: string, actors: readonly Actor[]): string {
  if (['enroll', 'verify', 'identify'].includes(action)) return reasonWords(detail);
  return detail.replace(ISO_TIME, timeWords).replace(KEY_ID, (id) => actorWords(id, actors));
}
