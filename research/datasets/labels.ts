import type { Hand } from '../../db/names.js';
import { InputError } from '../../src/util/errors.js';
import type { DatasetRow } from './types.js';

export const LABELS = ['subject', 'hand', 'session', 'condition'] as const;

export type Labels = Pick<DatasetRow, (typeof LABELS)[number]>;

function readHand(text: string): Hand | null {
  if (text === '') return null;
  if (/^l(eft)?$/i.test(text)) return 'left';
  if (/^r(ight)?$/i.test(text)) return 'right';
  throw new InputError(`the hand is "${text}", not left or right`);
}

/** A spreadsheet may write session 1 as 01 or 1.0. */
function readSession(text: string): string | null {
  if (text === '') return null;
  return Number.isSafeInteger(Number(text)) ? String(Number(text)) : text;
}

/** Labels in their one normal form, from a manifest's cells or a pattern's groups. */
export function readLabels(texts: Partial<Record<keyof Labels, string>>): Labels {
  const [subject, hand, session, condition] = LABELS.map((name) => (texts[name] ?? '').trim().normalize('NFC'));
  if (subject === '') throw new InputError('the subject is empty');
  return { subject, hand: readHand(hand), session: readSession(session), condition: condition.toLowerCase() || null };
}

/** One identity is one hand of one person: `subject/hand`, or `subject/` where the hand is not given. */
export function identityOf(row: Pick<DatasetRow, 'subject' | 'hand'>): string {
  return `${row.subject}/${row.hand ?? ''}`;
}

/** Equal for rows that list one file under one identity. */
export const fileOf = (row: DatasetRow): string => `${row.path}\0${identityOf(row)}`;

/** The person of an identity. Ids from other tools, which name no hand, are each a person. */
export function personOf(identity: string): string {
  return identity.replace(/\/(left|right)?$/, '');
}

export function handOf(identity: string): Hand | null {
  return readHand(identity.slice(personOf(identity).length + 1));
}

/** Orders `2` before `10`, and the same on every machine. */
export const naturalOrder = new Intl.Collator('en', { numeric: true }).compare;

export function distinct<T>(values: readonly (T | null)[]): T[] {
  return [...new Set(values)].filter((value) => value !== null);
}
