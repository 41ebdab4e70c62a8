import type { Identification } from '../../../verify/identify.js';
import { command } from '../command.js';
import { modelOption } from '../options.js';
import { note, print, scoreAndThreshold } from '../output.js';
import { portOption } from '../service/serve.js';
import { stopSignal } from '../service/stop-signal.js';

interface DemoFlags {
  readonly out: string;
  readonly model: string;
  readonly serve?: boolean;
  readonly port: number;
  readonly json?: boolean;
}

function decision({ match, candidates, threshold }: Identification): string {
  const scores = candidates.length > 0 ? ` (best ${scoreAndThreshold(candidates[0].score, threshold)})` : '';
  return `${match === null ? 'rejected' : `identified as ${match}`}${scores}`;
}

async function run(flags: DemoFlags): Promise<void> {
  const { runDemo } = await import('../../demo/demo.js');
  const result = await runDemo(flags);
  const lines = [
    `Enrolled ${result.enrolled.length} synthetic hands: ${result.enrolled.join(', ')}`,
    `A new capture of ${result.returning.subject}: ${decision(result.returning)}`,
    `An impostor: ${decision(result.stranger)}`,
    'Pictures of each stage and of the match:',
    ...result.pictures.map((picture) => `  ${picture}`),
  ];
  print(flags, result, lines);
}

async function serve(flags: DemoFlags): Promise<void> {
  const stopped = stopSignal();
  note('Enrolling synthetic hands in a scratch gallery…');
  const { serveDemo } = await import('../../demo/demo.js');
  await serveDemo(flags, (url, key) => {
    const link = `${url}/#key=${key}`;
    print(flags, { url, key, console: link }, `Open ${link}\nCtrl-C stops the demo and erases its gallery.`);
    return stopped;
  });
}

export const commands = [
  command('demo', 'enrol synthetic hands, identify one and reject an impostor', 'demo', 'demo --serve')
    .option('--out <dir>', 'folder for the pictures', 'veingraph-demo')
    .option('--serve', 'open the console on a scratch gallery instead')
    .with(portOption, modelOption())
    .action((flags: DemoFlags) => (flags.serve ? serve(flags) : run(flags))),
];
