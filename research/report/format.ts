// Figures as the page and the terminal show them.

export const NO_FIGURE = '–';

const THREE_DIGITS = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });
const FIVE_DIGITS = new Intl.NumberFormat('en', { maximumSignificantDigits: 5, useGrouping: false });

export function percent(rate: number | null | undefined): string {
  if (typeof rate !== 'number' || Number.isNaN(rate)) return NO_FIGURE;
  // Near 100% it is the shortfall that needs digits, so that an error never rounds away.
  const decimals = Math.min(8, 1 - Math.floor(Math.log10(100 * (1 - rate))));
  return `${rate > 0.9 ? Number((100 * rate).toFixed(Math.max(1, decimals))) : THREE_DIGITS.format(100 * rate)}%`;
}

export function area(auc: number): string {
  if (!Number.isFinite(auc)) return NO_FIGURE;
  return auc === 1 ? '1' : auc.toFixed(Math.min(12, Math.max(4, 1 - Math.floor(Math.log10(1 - auc)))));
}

export const scoreText = (score: number): string => (Number.isFinite(score) ? FIVE_DIGITS.format(score) : NO_FIGURE);

export const countText = (count: number): string => count.toLocaleString('en');

export const rangeText = (interval: readonly number[], format: (value: number) => string = percent): string =>
  interval.map(format).join(' to ');

/** A difference, with its sign. */
export const signed =
  (format: (value: number) => string) =>
  (value: number): string =>
    `${value > 0 ? '+' : value < 0 ? '−' : ''}${format(Math.abs(value))}`;

/** A small difference or deviation of an area, which four decimals would hide. */
export const smallNumber = (value: number): string => (Number.isFinite(value) ? THREE_DIGITS.format(value) : NO_FIGURE);

/** The name of a system's own file, without its extension. Systems count from 0. */
export const numbered = (stem: string, system: number): string => (system > 0 ? `${stem}-${system + 1}` : stem);

export function markdownTable(head: readonly string[], rows: readonly (readonly (string | number)[])[]): string {
  return [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}
