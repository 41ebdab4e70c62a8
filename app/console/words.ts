// Figures and codes in plain words.
import { type Child, html } from './dom.js';

type Side = 'left' | 'right' | null;

export const count = (number: number, noun: string): string =>
  `${number.toLocaleString('en-GB')} ${noun}${number === 1 ? '' : 's'}`;

export const handWords = (hand: Side): string => (hand ? `${hand} hand` : 'hand');

export const sideWords = (hand: Side): string => (hand ? capitalised(hand) : 'Not stated');

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export const oneIn = (rate: number): string =>
  `1 in ${(1 / rate).toLocaleString('en-GB', { maximumSignificantDigits: 2 })}`;

/** Rounded down, so that a score just under the threshold never reads as equal to it. */
export const points = (score: number): string => (Math.floor(score * 10) / 10).toFixed(1);

export function timeOf(iso: string): HTMLElement {
  const text = new Date(iso).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'medium' });
  return html('time', { datetime: iso }, text);
}

export function figures(values: Record<string, Child>): HTMLElement {
  const items = Object.entries(values).map(([name, value]) =>
    html('div', {}, html('dt', {}, name), html('dd', {}, value)),
  );
  return html('dl', { class: 'figures' }, ...items);
}

export const qualityWords = (quality: number): string => `${Math.round(quality)} of 100`;
