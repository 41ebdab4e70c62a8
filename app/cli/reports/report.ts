import type { Command } from 'commander';
import type { ReportOptions } from '../../../research/report/report.js';
import { addCommand, roiOption } from '../options.js';
import { addOutputOptions, printResults } from './results.js';

type Options = Omit<ReportOptions, 'scores' | 'names'> & { name?: string[]; json?: boolean };

export function addReport(program: Command): void {
  const command = addCommand(
    program,
    'report <scores...>',
    "draw one report from score files (CSV, or bob's four or five columns), with the systems overlaid",
    'report results/scores.csv theirs.csv --name veingraph --name theirs --out comparison',
  ).option('--name <name>', 'what to call a system; once for each file, in order', (name, names: string[] = []) => [
    ...names,
    name,
  ]);
  addOutputOptions(command)
    .option('--image-root <folder>', 'for --with-images: the folder that the keys are relative to', '.')
    .addOption(roiOption())
    .action(async (scores: string[], { name, json, ...options }: Options) => {
      const { report } = await import('../../../research/report/report.js');
      printResults({ json, ...options }, await report({ ...options, scores, names: name }));
    });
}
