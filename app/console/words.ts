// Figures and codes in plain words.
import type { Hand } from '../../db/names.js';
import { type Child, html } from './dom.js';

export const count = (number: number, noun: string): string =>
  `${number.toLocaleString('en-GB')} ${noun}${number === 1 ? '' : 's'}`;

export const handWords = (hand: Hand | null): string => (hand ? `${hand} hand` : 'hand');

export const sideWords = (hand: Hand | null): string => (hand ? capitalised(hand) : 'Not stated');

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export const oneIn = (rate: number): string =>
  `1 in ${(1 / rate).toLocaleString('en-GB', { maximumSignificantDigits: 2 })}`;

export const timeWords = (iso: string): string =>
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
  return html('dl', { class: 'figures' }, ...items);
}

export const qualityWords = (quality: number): string => `${Math.round(quality)} of 100`;
