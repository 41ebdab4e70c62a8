import type { Command } from 'commander';
import type { Identification } from '../../../verify/identify.js';
import { addCommand, modelOption, wholeNumber } from '../options.js';
import { print } from '../output.js';
import { serveDemo } from '../service/index.js';

interface DemoFlags {
  readonly out: string;
  readonly model: string;
  readonly serve?: boolean;
  readonly port: number;
  readonly json?: boolean;
}

function decision({ match, candidates, threshold }: Identification): string {
  const scores = `best score ${candidates[0].score.toFixed(0)}, threshold ${threshold.toFixed(0)}`;
  return `${match === null ? 'rejected' : `identified as ${match}`} (${scores})`;
}

export function addDemoCommand(program: Command): void {
  addCommand(program, 'demo', 'enrol synthetic hands, identify one and reject a stranger', 'demo', 'demo --serve')
    .option('--out <dir>', 'folder for the pictures', 'veingraph-demo')
    .option('--serve', 'open the console on a scratch gallery instead')
    .option('--port <number>', 'with --serve; 0 takes any free port', wholeNumber(0, 65_535), 8080)
    .addOption(modelOption())
    .action(async (flags: DemoFlags) => {
      if (flags.serve) return serveDemo(flags);
      const { runDemo } = await import('../../demo/demo.js');
      const result = await runDemo(flags);
      const lines = [
        `Enrolled ${result.enrolled.length} synthetic hands: ${result.enrolled.join(', ')}`,
        `A new capture of ${result.returning.subject}: ${decision(result.returning)}`,
        `A stranger: ${decision(result.stranger)}`,
        'Pictures of each stage and of the match:',
        ...result.pictures.map((picture) => `  ${picture}`),
      ];
      print(flags, result, lines.join('\n'));
    });
}
