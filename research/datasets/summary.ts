import { distinct, identityOf, naturalOrder } from './labels.js';
import type { Dataset, LeftOut } from './types.js';

/** A terminal lists this many of what was left out; JSON has them all. */
const MAX_LISTED = 20;

export interface DatasetSummary extends Omit<Dataset, 'rows'> {
  readonly images: number;
  readonly people: number;
  readonly hands: number;
  readonly sessions: readonly string[];
  readonly conditions: readonly string[];
}

export function summariseDataset({ source, layout, rows, leftOut }: Dataset): DatasetSummary {
  return {
    source,
    layout,
    images: rows.length,
    people: distinct(rows.map((row) => row.subject)).length,
    hands: distinct(rows.map(identityOf)).length,
    sessions: distinct(rows.map((row) => row.session)).sort(naturalOrder),
    conditions: distinct(rows.map((row) => row.condition)).sort(naturalOrder),
    leftOut,
  };
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString('en')} ${count === 1 ? one : many}`;
}

export function describeFound({ images, people, hands, sessions, conditions }: DatasetSummary): string {
  return [
    counted(images, 'image'),
    counted(people, 'person', 'people'),
    counted(hands, 'hand'),
    ...(sessions.length > 0 ? [counted(sessions.length, 'session')] : []),
    ...(conditions.length > 0 ? [counted(conditions.length, 'condition')] : []),
  ].join(', ');
}

/** One indented line each, bad rows first. */
export function describeLeftOut(leftOut: readonly LeftOut[]): string[] {
  const lines = leftOut
    .toSorted((a, b) => Number(b.bad) - Number(a.bad))
    .slice(0, MAX_LISTED)
    .map(({ key, line, reason }) => `  ${[line && `line ${line}`, key].filter(Boolean).join(', ')}: ${reason}`);
  return leftOut.length > MAX_LISTED ? [...lines, `  and ${leftOut.length - MAX_LISTED} more`] : lines;
}

export function describeDataset(dataset: Dataset): string {
  const found = `${dataset.source} (${dataset.layout}): ${describeFound(summariseDataset(dataset))}`;
  if (dataset.leftOut.length === 0) return found;
  return [found, `Left out ${dataset.leftOut.length}:`, ...describeLeftOut(dataset.leftOut)].join('\n');
}
