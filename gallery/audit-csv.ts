import Papa from 'papaparse';
import type { AuditEntry } from '../db/tables/audit.js';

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
] as const;

/** What a spreadsheet would run. The library's own pattern misses a text of several lines. */
const FORMULA = /^[=+\-@\t\r]/;

/** Whole lines, so that pages can be joined. `subject` is empty unless names were asked for. */
export function auditCsv(entries: readonly AuditEntry[], { header = true } = {}): string {
  const rows = entries.map((entry) => COLUMNS.map((column) => entry[column] ?? ''));
  if (header) rows.unshift([...COLUMNS]);
  return rows.length === 0 ? '' : `${Papa.unparse(rows, { escapeFormulae: FORMULA, newline: '\n' })}\n`;
}
