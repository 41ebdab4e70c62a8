import Papa from 'papaparse';
import type { AuditEntry } from '../db/tables/audit.js';
import { localTime } from './dates.js';

const COLUMNS = [
  'id',
  'at',
  'action',
  'outcome',
  'actor',
  'actorLabel',
  'pseudonym',
  'subject',
  'hand',
  'sampleId',
  'score',
  'detail',
  'count',
  'quality',
] as const;

/** What a spreadsheet would run. The library's own pattern misses a text of several lines. */
const FORMULA = /^[=+\-@\t\r]/;

/** Without it, Excel reads the file in the system's code page and garbles every accent. */
export const BYTE_ORDER_MARK = '\ufeff';

export interface CsvOptions {
  /** False for the pages after the first. */
  readonly header?: boolean;
  /** The details that the entries were read with. Each gets a column. */
  readonly details?: readonly string[];
  /** By default the process's. */
  readonly timeZone?: string;
}

/** Whole lines, so that pages can be joined. `subject` is empty unless names were asked for. */
export function auditCsv(
  entries: readonly AuditEntry[],
  { header = true, details = [], timeZone }: CsvOptions = {},
): string {
  const rows = entries.map((entry) => [
    ...COLUMNS.map((column) => (column === 'at' ? localTime(entry.at, timeZone) : (entry[column] ?? ''))),
    ...details.map((name) => entry.details?.[name] ?? ''),
  ]);
  const headingOf = (name: string): string => (COLUMNS.some((own) => own === name) ? `details.${name}` : name);
  if (header) rows.unshift([...COLUMNS, ...details.map(headingOf)]);
  if (rows.length === 0) return '';
  return `${header ? BYTE_ORDER_MARK : ''}${Papa.unparse(rows, { escapeFormulae: FORMULA, newline: '\n' })}\n`;
}
