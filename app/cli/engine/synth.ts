import path from 'node:path';
import { Option } from 'commander';
import { BACKGROUNDS, HAND_STYLES } from '../../../research/synthetic/styles.js';
import type { SynthOptions } from '../../../research/synthetic/write-set.js';
import { InputError } from '../../../src/util/errors.js';
import { command } from '../command.js';
import { seedOption, wholeNumber } from '../options.js';
import { print, withProgress } from '../output.js';

const MOST_SYNTHETIC = { hands: 1_000_000, captures: 100 };

const FILM_NAME = 'door.avi';

type SynthFlags = SynthOptions & { film?: true | string; json?: boolean };

async function synth({ film, json, ...options }: SynthFlags): Promise<void> {
  const { writeSyntheticSet } = await import('../../../research/synthetic/write-set.js');
  const { LEAST_FILM_HANDS, writeDoorFilm } = await import('../../../research/synthetic/film.js');
  if (film && options.hands < LEAST_FILM_HANDS)
    throw new InputError(`A film needs --hands ${LEAST_FILM_HANDS} or more.`);
  const set = await withProgress((progress) => writeSyntheticSet({ ...options, progress }));
  const drawn = `Drew ${set.images} synthetic images. Manifests: ${set.manifest}, ${set.references}, ${set.probes}`;
  if (!film) return print({ json }, set, drawn);

  const file = film === true ? path.join(options.out, FILM_NAME) : film;
  const matches = await writeDoorFilm(file, set.probes, options);
  const plot = `${matches.join(', ')}, then somebody who is not enrolled, then a frozen camera`;
  print({ json }, { ...set, film: file }, `${drawn}\nThe film ${file} shows ${plot}.`);
}

export const commands = [
  command(
    'synth',
    'draw synthetic hands, with manifests',
    'synth --out hands --hands 20 --style open',
    'synth --out hands --film',
  )
    .requiredOption('--out <dir>', 'a new or empty folder')
    .option('--hands <count>', 'how many hands, two per subject', wholeNumber(1, MOST_SYNTHETIC.hands), 10)
    .option('--captures <count>', 'captures of each hand', wholeNumber(2, MOST_SYNTHETIC.captures), 4)
    .with(new Option('--style <style>', 'pose and sensor').choices(HAND_STYLES).default('fist'))
    .with(new Option('--background <kind>', "in place of the style's own").choices(BACKGROUNDS))
    .option('--film [file]', `also write a film of five visits to a door, for "terminal" (default: <dir>/${FILM_NAME})`)
    .with(seedOption)
    .action(synth),
];
