/** Reruns the comparisons of `docs/experiments.md`, and prints their tables. */
import { Command, Option } from 'commander';
import { wholeNumber } from '../../app/cli/options.js';
import { useTrainingBackend } from '../../src/network/tf.js';
import { ablationExperiment } from './ablation.js';
import { houseExperiment } from './house.js';
import { sbuExperiment } from './sbu.js';
import { veinExperiments } from './veins.js';

interface Flags {
  readonly only: string[];
  readonly seeds: number;
  readonly steps?: number;
  readonly impostors?: number;
  readonly out: string;
}

const seedsOf = ({ seeds }: Flags): number[] => Array.from({ length: seeds }, (_, k) => k + 1);

/** Each with its own number of steps or of impostor pairs. */
const EXPERIMENTS: Record<string, (flags: Flags) => Promise<void>> = {
  ablation: ({ impostors = 1000 }) => ablationExperiment(impostors),
  house: (flags) => houseExperiment(seedsOf(flags), flags.steps ?? 300),
  sbu: (flags) => sbuExperiment(seedsOf(flags), flags.steps ?? 80),
  veins: (flags) => veinExperiments(seedsOf(flags), flags.steps ?? 250, flags.out),
};

const names = Object.keys(EXPERIMENTS);
const flags = new Command()
  .addOption(new Option('--only <experiment...>').choices(names).default(names))
  .option('--seeds <count>', 'runs of each network', wholeNumber(1), 3)
  .option('--steps <count>', "in place of each experiment's own", wholeNumber(1))
  .option('--impostors <count>', 'pairs to score for ablation', wholeNumber(1))
  .option('--out <dir>', "for the encoders' scores and curves", 'runs/papers')
  .parse()
  .opts<Flags>();

for (const name of flags.only) {
  // Matching switches to wasm, so each experiment chooses again.
  console.error(`${name}: training on the ${await useTrainingBackend()} back end`);
  await EXPERIMENTS[name](flags);
}
