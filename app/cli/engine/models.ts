/** Commands that make a model. */
import { type Command, Option } from 'commander';
import { type ProtocolOptions, trainingRows } from '../../../research/datasets/protocols.js';
import type { DatasetOptions, DatasetRow } from '../../../research/datasets/types.js';
import { InputError } from '../../../src/util/errors.js';
import { BACKEND_CHOICES } from '../../../src/network/backends.js';
import type { CalibrateOptions } from '../../../research/training/recalibrate.js';
import type { TrainOptions } from '../../../research/training/train.js';
import { addCommand, modelOption, seedOption, wholeNumber } from '../options.js';
import { note, print, withProgress } from '../output.js';
import { addDatasetOptions, addProtocolOptions, openDataset } from '../reports/dataset-options.js';

type DatasetFlags = DatasetOptions & { json?: boolean };

async function goodRows(source: string, flags: DatasetOptions): Promise<readonly DatasetRow[]> {
  const { refuseBadRows } = await import('../../../research/datasets/dataset.js');
  return refuseBadRows(await openDataset(source, flags)).rows;
}

const measuredNote = (measuredUpTo: number): string =>
  `Scores up to ${measuredUpTo} are measured; higher ones are extrapolated.`;

export function addTrainCommand(program: Command): void {
  const command = addCommand(
    program,
    'train <dataset>',
    'train and calibrate a model on a manifest or folder; run it again to resume',
    'train hands.csv --out site.safetensors',
    'train hands.csv --from-model gcan --out tuned.safetensors',
  )
    .option('--out <file>', 'the model file to write', 'trained.safetensors')
    .option(
      '--recipe <name|path>',
      'gcan, kgcn, fine-tune, finder or a file (default: gcan, or fine-tune with --from-model)',
    )
    .option('--from-model <name|path>', 'start from this model')
    .option('--backgrounds <folder>', 'photographs with no hand in them, for the recipe finder')
    .option('--steps <count>', "in place of the recipe's number of steps", wholeNumber(1))
    .addOption(
      new Option('--backend <name>', 'auto takes the fastest that is installed')
        .choices(BACKEND_CHOICES)
        .default('auto'),
    )
    .addOption(seedOption());
  addProtocolOptions(addDatasetOptions(command)).action(
    async (source: string, flags: DatasetFlags & TrainOptions & Partial<ProtocolOptions> & { seed: number }) => {
      const { protocol } = flags;
      if (protocol === undefined && flags.trainShare !== undefined)
        throw new InputError('--train-share needs --protocol.');
      const all = await goodRows(source, flags);
      const rows = protocol === undefined ? all : trainingRows(all, { ...flags, protocol });
      const { train } = await import('../../../research/training/train.js');
      const { out, recipe, fromModel, backgrounds, backend, seed, steps } = flags;
      const options = { out, recipe, fromModel, backgrounds, backend, seed, steps, log: note };
      const result = await withProgress((progress) => train(rows, { ...options, progress }));
      const next =
        result.measuredUpTo === undefined
          ? 'Put it into a model with calibrate --finder.'
          : measuredNote(result.measuredUpTo);
      print(flags, result, `Wrote ${result.model}. ${next}`);
    },
  );
}

export function addCalibrateCommand(program: Command): void {
  const command = addCommand(
    program,
    'calibrate <dataset>',
    "refit a model's scores to a site's own captures",
    'calibrate hands.csv --out site.safetensors',
  )
    .option('--out <file>', 'the model file to write', 'calibrated.safetensors')
    .option('--finder <file>', 'a trained hand finder for the new model to hold')
    .addOption(modelOption());
  addDatasetOptions(command).action(async (source: string, flags: DatasetFlags & CalibrateOptions) => {
    const rows = await goodRows(source, flags);
    const { calibrate } = await import('../../../research/training/recalibrate.js');
    const { out, model, finder } = flags;
    const result = await withProgress((progress) => calibrate(rows, { out, model, finder, progress }));
    if (result.fittedPeople > 0) note(`Left out ${result.fittedPeople} people whom the weights were fitted on.`);
    const basis = `${result.pairs} impostor pairs of ${result.hands} hands`;
    print(
      flags,
      result,
      `Wrote ${result.model}, calibrated on ${basis}; use it with --model. ${measuredNote(result.measuredUpTo)}`,
    );
  });
}
