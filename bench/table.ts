/** What the benches print: Markdown tables, ready for the docs. */
import { mean, sampleStandardDeviation } from 'simple-statistics';

type Cell = string | number;

export function printTable(headings: readonly string[], rows: readonly (readonly Cell[])[]): void {
  const lines = [headings, headings.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`);
  console.log(`${lines.join('\n')}\n`);
}

/** Rows that all have the same keys, which are the headings. */
export function printRecords(rows: readonly Record<string, Cell>[]): void {
  printTable(Object.keys(rows[0]), rows.map(Object.values));
}

export const percent = (share: number): string => `${(100 * share).toFixed(2)}%`;

export const whole = (value: number): string => Math.round(value).toLocaleString('en');

/** The mean, and with several seeds their standard deviation. */
export function spread(values: readonly number[], digits: number): string {
  const centre = mean([...values]).toFixed(digits);
  return values.length > 1 ? `${centre} ± ${sampleStandardDeviation([...values]).toFixed(digits)}` : centre;
}
