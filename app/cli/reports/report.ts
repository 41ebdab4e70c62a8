import type { Command } from 'commander';
import type { ReportOptions } from '../../../research/evaluation/report.js';
import { addCommand } from '../options.js';
import { addOutputOptions, printResults } from './results.js';

type Options = Omit<ReportOptions, 'scores' | 'names'> & { name?: string[]; json?: boolean };

export function addReport(program: Command): void {
  const command = addCommand(
    program,
    'report <scores...>',
    "draw one report from score files (CSV, or bob's four columns), with the systems overlaid",
    'report results/scores.csv peer.csv --name veingraph --name "maximum curvature" --out comparison',
  ).option('--name <name>', 'what to call a system; once for each file, in order', (name, names: string[] = []) => [
    ...names,
    name,
  ]);
  addOutputOptions(command)
    .option('--image-root <folder>', 'for --with-images: the folder that the keys are relative to', '.')
    .action(async (scores: string[], options: Options) => {
      const { report } = await import('../../../research/evaluation/report.js');
      printResults(options, await report({ ...options, scores, names: options.name }));
    });
}
