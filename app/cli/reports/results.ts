import path from 'node:path';
import { Option } from 'commander';
import type { Metrics } from '../../../research/evaluation/metrics.js';
import { warningsOf } from '../../../research/evaluation/figures/warnings.js';
import { type FigureTable, mainTables, plainText } from '../../../research/report/main-table.js';
import type { ReportOptions } from '../../../research/report/report.js';
import { command } from '../command.js';
import { repeated } from '../gallery/options.js';
import { roiOption, seedOption } from '../options.js';
import { note, print } from '../output.js';

export const outputOptions = [
  new Option('--out <folder>', 'where to write the report').default('veingraph-report'),
  new Option('--title <text>', "the page's heading"),
  new Option('--with-images', 'draw the worst pairs and refused images, in failures/ and in the page: biometric data'),
  new Option('--bob', "also write the scores in bob's four-column format"),
  seedOption,
];

/** One block for each column, since a terminal is too narrow for systems side by side. */
function describeTable({ kind, caption, columns, rows }: FigureTable): string[] {
  const width = Math.max(...rows.map(({ heading }) => heading.length)) + 2;
  const blocks = columns.flatMap((name, column) => [
    name,
    ...rows.flatMap(({ heading, format, cells }) => {
      const cell = cells[column];
      return cell ? `  ${heading.padEnd(width)}${plainText(cell, format)}` : [];
    }),
  ]);
  return kind === 'main' ? blocks : ['', caption, ...blocks];
}

export function printResults(options: { json?: boolean; out: string }, metrics: Metrics): void {
  const systems = metrics.systems ?? [metrics];
  for (const warning of warningsOf(systems)) note(`Warning: ${warning}`);
  const wrote = `Wrote ${path.join(options.out, 'report.html')}`;
  print(options, metrics, [...mainTables(metrics).flatMap(describeTable), wrote]);
}

type Options = Omit<ReportOptions, 'scores' | 'names'> & { name?: string[]; json?: boolean };

export const commands = [
  command(
    'report <scores...>',
    "draw one report from score files (CSV, or bob's four or five columns), with the systems overlaid",
    'report results/scores.csv theirs.csv --name veingraph --name theirs --out comparison',
  )
    .option('--name <name>', 'what to call a system; once for each file, in order', repeated)
    .with(outputOptions)
    .option('--image-root <folder>', 'for --with-images: the folder that the keys are relative to', '.')
    .with(roiOption)
    .action(async (scores: string[], { name, json, ...options }: Options) => {
      const { report } = await import('../../../research/report/report.js');
      printResults({ json, ...options }, await report({ ...options, scores, names: name }));
    }),
];
