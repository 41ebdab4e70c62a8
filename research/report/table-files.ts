// The main table as files for a spreadsheet, a README and a paper. Names stay text in each.
import { distinct } from '../datasets/labels.js';
import { formatRow } from '../datasets/table.js';
import type { Metrics } from '../evaluation/metrics.js';
import { warningsOf } from '../evaluation/figures/warnings.js';
import { markdownTable } from './format.js';
import { type FigureTable, mainTables, plainText, rowsAs } from './main-table.js';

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
  const body = rowsAs(rows, (cell, format) => plainText(cell.interval ? { ...cell, counts: undefined } : cell, format));
  return [['', ...columns], ...body];
}

const oneLine = (text: string): string => text.replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, ' ');

const markdownText = (text: string): string => oneLine(text).replace(/[\\`*_[\]<>|&~$]/g, '\\$&');

function asMarkdown(table: FigureTable): string {
  const [head, ...body] = textRows(table).map((cells) => cells.map(markdownText));
  return `${table.caption}\n\n${markdownTable(head, body)}`;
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
  oneLine(text.normalize()).replace(/[\\~^<>|−±–&%$#_{}]/g, (symbol) => LATEX_SYMBOLS[symbol] ?? `\\${symbol}`);

const GREEK_LETTERS =
  'alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho varsigma sigma tau upsilon phi chi psi omega';

/** What pdfLaTeX prints for a character that its document has not set up: a Greek letter as in mathematics, or a code point. */
function standIn(character: string): string {
  const code = Number(character.codePointAt(0));
  const greek = GREEK_LETTERS.split(' ')[code - 'α'.charCodeAt(0)];
  return greek
    ? `$${greek === 'omicron' ? 'o' : `\\${greek}`}$`
    : `[U+${code.toString(16).toUpperCase().padStart(4, '0')}]`;
}

/** LaTeX keeps the meaning of a UTF-8 character in the command `u8:` and its bytes. Other engines never look there. */
function standIns(text: string): string[] {
  const characters = distinct(text.match(/[^\p{ASCII}]/gu) ?? []);
  const lines = characters.map(
    (character) =>
      `  \\expandafter\\providecommand\\csname u8:\\detokenize{${character}}\\endcsname{${standIn(character)}}`,
  );
  return lines.length > 0
    ? ['  % Stand-ins for pdfLaTeX. LuaLaTeX or XeLaTeX, with a font that has them, prints the characters.', ...lines]
    : [];
}

/** It needs no package. A difference's heading takes two lines. */
function asLatex(table: FigureTable): string {
  const [head, ...body] = textRows(table).map((cells) => cells.map(latexText));
  const stacked = head.map((name) => (name ? `\\shortstack[l]{${name.replace(' $-$ ', ' \\\\ $-$ ')}}` : ''));
  const line = (cells: readonly string[]): string => `    ${cells.join(' & ')} \\\\`;
  return [
    '\\begin{table*}',
    ...standIns([head, ...body].join()),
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
  const tables = mainTables(metrics, { forPaper: true });
  const warnings = warningsOf(metrics.systems ?? [metrics]).map((warning) => `Warning: ${warning}`);
  const joined = (parts: readonly string[]): string => `${parts.join('\n\n')}\n`;
  return [
    [TABLE_CSV, asCsv(mainTables(metrics))],
    ['table.md', joined([...warnings.map(markdownText), ...tables.map(asMarkdown)])],
    ['table.tex', joined([...warnings.map((warning) => `% ${oneLine(warning)}`), ...tables.map(asLatex)])],
  ];
}
