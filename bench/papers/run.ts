/** Reruns the comparisons of `docs/experiments.md` and prints their tables. */
import { Command, Option } from 'commander';
import { wholeNumber } from '../../app/cli/options.js';
import { useTrainingBackend } from '../../src/network/tf.js';
import { houseExperiment } from './house.js';
import { sbuExperiment } from './sbu.js';
import { veinExperiments } from './veins.js';

/** Every network of one experiment takes this many steps. */
const STEPS = { veins: 250, house: 300, sbu: 80 };

const { only, seeds, steps, out } = new Command()
  .addOption(new Option('--only <data...>').choices(Object.keys(STEPS)).default(Object.keys(STEPS)))
  .option('--seeds <count>', 'runs of each network', wholeNumber(1), 3)
  .option('--steps <count>', "in place of each experiment's own", wholeNumber(1))
  .option('--out <dir>', "for the encoders' scores and curves", 'runs/papers')
  .parse()
  .opts<{ only: string[]; seeds: number; steps?: number; out: string }>();

console.error(`Back end: ${await useTrainingBackend()}`);
const seedList = Array.from({ length: seeds }, (_, k) => k + 1);
if (only.includes('house')) await houseExperiment(seedList, steps ?? STEPS.house);
if (only.includes('sbu')) await sbuExperiment(seedList, steps ?? STEPS.sbu);
if (only.includes('veins')) await veinExperiments(seedList, steps ?? STEPS.veins, out);
