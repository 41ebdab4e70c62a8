/** Prints the accuracy tables for all shared sets, as Markdown. `--help` lists the options. */
import { Command, Option } from 'commander';
import { modelOption, wholeNumber } from '../app/cli/options.js';
import { withRecogniser } from '../research/evaluation/extraction.js';
import { Scorer } from '../research/evaluation/scoring.js';
import { burstRows, countRow, oddRows, UNLABELLED } from './accuracy/counts.js';
import { LABELLED, measureSet, SCENES } from './accuracy/protocols.js';
import { printRecords } from './table.js';

type Row = Record<string, string | number>;

const SETS = [...Object.keys(LABELLED), ...UNLABELLED, 'bursts'];

/** The fewest that support an FNMR at FMR 1e-4. */
const BASELINE_IMPOSTORS = 30_000;

const options = new Command()
  .addOption(
    new Option('--only <sets...>', '`scenes` stands for all eight').choices([...SETS, 'scenes']).default(SETS, 'all'),
  )
  .addOption(modelOption())
  .option('--no-baseline', 'leave out maximum curvature')
  .option('--impostors <count>', 'score a random sample of this many impostor pairs, and leave out 1:N', wholeNumber(1))
  .option('--workers <count>', 'threads (default: one per core)', wholeNumber(1))
  .parse()
  .opts<{ only: string[]; model: string; baseline: boolean; impostors?: number; workers?: number }>();

const chosen = SETS.filter(
  (name) => options.only.includes(name) || (options.only.includes('scenes') && SCENES.includes(name)),
);
const tables = new Map<string, Row[]>();

function addRows(title: string, ...rows: Row[]): void {
  tables.set(title, [...(tables.get(title) ?? []), ...rows]);
}

await withRecogniser(options, async (recogniser) => {
  const { impostors = Infinity } = options;
  const baselineImpostors = options.baseline ? Math.min(impostors, BASELINE_IMPOSTORS) : 0;
  const scorer = new Scorer(recogniser, { withBaseline: options.baseline });
  console.log(`Model ${recogniser.model.name}, ${recogniser.model.id}. Brackets hold 95% intervals over people.\n`);
  try {
    for (const name of chosen) {
      console.error(`Measuring ${name}`);
      if (name in LABELLED) {
        for (const [title, row] of await measureSet(scorer, name, { impostors, baselineImpostors })) {
          addRows(title, { set: name, ...row });
        }
      } else if (name === 'bursts') addRows('Bursts', ...(await burstRows(recogniser)));
      else addRows('Images with no labels', await countRow(recogniser, name));
      if (name === 'odd') addRows('Odd scenes', ...(await oddRows(recogniser)));
    }
  } finally {
    await scorer.close();
  }
});

for (const [title, rows] of tables) {
  console.log(`### ${title}\n`);
  printRecords(rows);
}
const { user, system } = process.cpuUsage();
console.error(`It took ${((user + system) / 60e6).toFixed(1)} CPU minutes.`);
