// The main table as files for a spreadsheet, a README and a paper. Names stay text in each.
import { formatRow } from '../datasets/table.js';
import type { Metrics } from '../evaluation/metrics.js';
import { warningsOf } from '../evaluation/figures/warnings.js';
import { NO_FIGURE } from './format.js';
import { type FigureTable, mainTables, plainText } from './main-table.js';

export const TABLE_CSV = 'table.csv';

/** One row for each figure of each system, with every digit. */
function asCsv(tables: readonly FigureTable[]): string {
  const lines = tables.flatMap(({ kind, columns, rows }) =>
    columns.flatMap((system, column) =>
      rows.flatMap(({ key, cells }) => {
        const cell = cells[column];
        if (!cell) return [];
        const numbers = [cell.value, cell.interval?.[0], cell.interval?.[1], cell.deviation];
        return [formatRow([kind, system, key]), ...numbers].join(',');
      }),
    ),
  );
  return ['table,system,figure,value,low,high,deviation', ...lines, ''].join('\n');
}

/** Counts beside an interval would make a printed table too wide. */
function textRows({ columns, rows }: FigureTable): string[][] {
  const body = rows.map(({ heading, format, cells }) => [
    heading,
    ...cells.map((cell) =>
      cell ? plainText(cell.interval ? { ...cell, counts: undefined } : cell, format) : NO_FIGURE,
    ),
  ]);
  return [['', ...columns], ...body];
}

const oneLine = (text: string): string => text.replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, ' ');

const markdownText = (text: string): string => oneLine(text).replace(/[\\`*_[\]<>|&~$]/g, '\\$&');

function asMarkdown(table: FigureTable): string {
  const [head, ...body] = textRows(table).map((cells) => cells.map(markdownText));
  const lines = [head, head.map(() => '---'), ...body].map((cells) => `| ${cells.join(' | ')} |`);
  return [table.caption, '', ...lines].join('\n');
}

const LATEX_SYMBOLS: Record<string, string> = {
  '\\': '\\textbackslash{}',
  '~': '\\textasciitilde{}',
  '^': '\\textasciicircum{}',
  '<': '\\textless{}',
  '>': '\\textgreater{}',
  '|': '\\textbar{}',
  '−': '$-$',
  '±': '$\\pm$',
  '–': '--',
};

const latexText = (text: string): string =>
  oneLine(text).replace(/[\\~^<>|−±–&%$#_{}]/g, (symbol) => LATEX_SYMBOLS[symbol] ?? `\\${symbol}`);

/** It needs no package. A difference's heading takes two lines. */
function asLatex(table: FigureTable): string {
  const [head, ...body] = textRows(table).map((cells) => cells.map(latexText));
  const stacked = head.map((name) => (name ? `\\shortstack[l]{${name.replace(' $-$ ', ' \\\\ $-$ ')}}` : ''));
  const line = (cells: readonly string[]): string => `    ${cells.join(' & ')} \\\\`;
  return [
    '\\begin{table*}',
    '  \\centering\\scriptsize',
    `  \\caption{${latexText(table.caption)}}`,
    `  \\begin{tabular}{${'l'.repeat(head.length)}}`,
    '    \\hline',
    line(stacked),
    '    \\hline',
    ...body.map(line),
    '    \\hline',
    '  \\end{tabular}',
    '\\end{table*}',
  ].join('\n');
}

/** A table that is copied into a paper takes the report's warnings with it. */
export function tableFiles(metrics: Metrics): [name: string, text: string][] {
  const tables = mainTables(metrics);
  const warnings = warningsOf(metrics.systems ?? [metrics]).map((warning) => `Warning: ${warning}`);
  const joined = (parts: readonly string[]): string => `${parts.join('\n\n')}\n`;
  return [
    [TABLE_CSV, asCsv(tables)],
    ['table.md', joined([...warnings.map(markdownText), ...tables.map(asMarkdown)])],
    ['table.tex', joined([...warnings.map((warning) => `% ${oneLine(warning)}`), ...tables.map(asLatex)])],
  ];
}
