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
  /** The details that the entries were read with. Each gets a column. */
  readonly details?: readonly string[];
  /** By default the process's. */
  readonly timeZone?: string;
}

const linesOf = (rows: unknown[][]): string => `${Papa.unparse(rows, { escapeFormulae: FORMULA, newline: '\n' })}\n`;

/** Whole lines, a page at a time, so that memory sets no bound. `subject` is empty unless names were asked for. */
export async function* auditCsv(
  pages: AsyncIterable<readonly AuditEntry[]>,
  { details = [], timeZone }: CsvOptions = {},
): AsyncGenerator<string> {
  const headingOf = (name: string): string => (COLUMNS.some((own) => own === name) ? `details.${name}` : name);
  yield BYTE_ORDER_MARK + linesOf([[...COLUMNS, ...details.map(headingOf)]]);
  for await (const entries of pages) {
    const rows = entries.map((entry) => [
      ...COLUMNS.map((column) => (column === 'at' ? localTime(entry.at, timeZone) : (entry[column] ?? ''))),
      ...details.map((name) => entry.details?.[name] ?? ''),
    ]);
    if (rows.length > 0) yield linesOf(rows);
  }
}
