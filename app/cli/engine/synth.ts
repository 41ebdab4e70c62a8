import { type Command, Option } from 'commander';
import { BACKGROUNDS, HAND_STYLES } from '../../../research/synthetic/styles.js';
import type { SynthOptions } from '../../../research/synthetic/write-set.js';
import { addCommand, seedOption, wholeNumber } from '../options.js';
import { print, withProgress } from '../output.js';

const MOST_SYNTHETIC = { hands: 1_000_000, captures: 100 };

export function addSynthCommand(program: Command): void {
  addCommand(program, 'synth', 'draw synthetic hands, with manifests', 'synth --out hands --hands 20 --style open')
    .requiredOption('--out <dir>', 'a new or empty folder')
    .option('--hands <count>', 'how many hands, two per subject', wholeNumber(1, MOST_SYNTHETIC.hands), 10)
    .option('--captures <count>', 'captures of each hand', wholeNumber(2, MOST_SYNTHETIC.captures), 4)
    .addOption(new Option('--style <style>', 'pose and sensor').choices(HAND_STYLES).default('fist'))
    .addOption(new Option('--background <kind>', "in place of the style's own").choices(BACKGROUNDS))
    .addOption(seedOption())
    .action(async (flags: SynthOptions & { json?: boolean }) => {
      const { writeSyntheticSet } = await import('../../../research/synthetic/write-set.js');
      const set = await withProgress((progress) => writeSyntheticSet({ ...flags, progress }));
      print(
        flags,
        set,
        `Drew ${set.images} synthetic images. Manifests: ${set.manifest}, ${set.references}, ${set.probes}`,
      );
    });
}
