/** Reruns the comparisons of `docs/experiments.md`, and prints their tables. */
import { Command, Option } from 'commander';
import { wholeNumber } from '../../app/cli/options.js';
import { useTrainingBackend } from '../../research/training/backends.js';
import { ablationExperiment } from './ablation.js';
import { houseExperiment } from './house.js';
import { sbuExperiment } from './sbu.js';
import { veinExperiments } from './veins.js';

const EXPERIMENTS: Record<string, (seeds: readonly number[], steps?: number) => Promise<void>> = {
  ablation: ablationExperiment,
  house: houseExperiment,
  sbu: sbuExperiment,
  veins: veinExperiments,
};

const names = Object.keys(EXPERIMENTS);
const flags = new Command()
  .addOption(new Option('--only <experiment...>').choices(names).default(names))
  .option('--seeds <count>', 'runs of each network', wholeNumber(1), 3)
  .option('--steps <count>', "in place of each experiment's own", wholeNumber(1))
  .parse()
  .opts<{ only: string[]; seeds: number; steps?: number }>();
const seeds = Array.from({ length: flags.seeds }, (_, k) => k + 1);

for (const name of flags.only) {
  // Matching switches to wasm, so each experiment chooses again.
  console.error(`${name}: training on the ${await useTrainingBackend()} back end`);
  await EXPERIMENTS[name](seeds, flags.steps);
}
