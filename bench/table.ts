/** What the benches print: Markdown tables, ready for the docs. */
import { mean, sampleStandardDeviation } from 'simple-statistics';
import { markdownTable } from '../research/report/format.js';

export type Row = Record<string, string | number>;

/** The rows all have the same keys, which are the headings. */
export function printTable(rows: readonly Row[]): void {
  console.log(`${markdownTable(Object.keys(rows[0]), rows.map(Object.values))}\n`);
}

/** The mean of a figure over some runs, and with several its standard deviation. */
export function spread<Run>(runs: readonly Run[], figure: (run: Run) => number, digits: number): string {
  const values = runs.map(figure);
  const centre = mean(values).toFixed(digits);
  return values.length > 1 ? `${centre} ± ${sampleStandardDeviation(values).toFixed(digits)}` : centre;
}
