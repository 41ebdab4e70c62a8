/** Prints the accuracy tables for all shared sets, as Markdown, and fails if a figure misses its bound. `--help` lists the options. */
import { Command, Option } from 'commander';
import { modelOption, wholeNumber } from '../app/cli/options.js';
import { withRecogniser } from '../research/evaluation/scoring/extraction.js';
import { Scorer } from '../research/evaluation/scoring/scoring.js';
import { messageOf } from '../src/util/errors.js';
import { Findings } from './accuracy/findings.js';
import { measureLabelled } from './accuracy/labelled.js';
import { LABELLED, SCENES, SETS } from './accuracy/sets.js';
import { measureSpoiled } from './accuracy/spoiled.js';
import { measureUnlabelled } from './accuracy/unlabelled.js';

/** The fewest that support an FNMR at FMR 1e-4. */
const BASELINE_IMPOSTORS = 30_000;

const options = new Command()
  .addOption(
    new Option('--only <sets...>', '`scenes` stands for all of them').choices([...SETS, 'scenes']).default(SETS, 'all'),
  )
  .addOption(modelOption())
  .option('--no-baseline', 'leave out maximum curvature')
  .option('--impostors <count>', 'score every genuine pair, and a random sample of impostor pairs', wholeNumber(1))
  .option('--workers <count>', 'threads (default: one per core)', wholeNumber(1))
  .parse()
  .opts<{ only: string[]; model: string; baseline: boolean; impostors?: number; workers?: number }>();

const { impostors = Infinity } = options;
const baselineImpostors = options.baseline ? Math.min(impostors, BASELINE_IMPOSTORS) : 0;
const chosen = new Set(options.only.flatMap((name) => (name === 'scenes' ? SCENES : name)));
const findings = new Findings();

// A run that is stopped still prints what it has measured.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));
process.once('exit', () => {
  findings.print();
  const { user, system } = process.cpuUsage();
  console.error(`It took ${((user + system) / 60e6).toFixed(1)} CPU minutes.`);
});

await withRecogniser(options, async (recogniser) => {
  const scorer = new Scorer(recogniser, { withBaseline: options.baseline, remembers: true });
  console.log(`Model ${recogniser.model.name}, ${recogniser.model.id}. Brackets hold 95% intervals over people.\n`);
  for (const name of chosen) {
    const record = findings.of(name);
    try {
      if (name in LABELLED) await measureLabelled(scorer, name, record, { impostors, baselineImpostors });
      else if (name === 'spoiled') await measureSpoiled(recogniser, record);
      else await measureUnlabelled(recogniser, name, record);
    } catch (error) {
      record.row('Sets that could not be measured', { error: messageOf(error) });
      process.exitCode = 1;
    }
  }
  await scorer.close();
  if (!findings.allMet) process.exitCode = 1;
});
