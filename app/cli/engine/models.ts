/** Commands that make a model. */
import { Option } from 'commander';
import type { DatasetOptions, DatasetRow } from '../../../research/datasets/types.js';
import { BACKEND_CHOICES } from '../../../research/training/backend-names.js';
import type { CalibrateOptions } from '../../../research/training/recalibrate.js';
import type { TrainOptions } from '../../../research/training/train.js';
import { command } from '../command.js';
import { modelOption, seedOption, wholeNumber } from '../options.js';
import { note, print, withProgress } from '../output.js';
import { datasetOptions, noteDataset, protocolOptions } from '../reports/dataset-options.js';

type DatasetFlags = DatasetOptions & { json?: boolean };

async function goodRows(source: string, options: DatasetOptions): Promise<readonly DatasetRow[]> {
  const { readDataset, refuseBadRows } = await import('../../../research/datasets/dataset.js');
  const dataset = await readDataset(source, options);
  noteDataset(dataset);
  return refuseBadRows(dataset).rows;
}

function describeCalibration(measuredUpTo: number, refitted?: boolean): string {
  const measured = `Scores up to ${measuredUpTo} are measured; higher ones are extrapolated.`;
  return refitted
    ? measured
    : `${measured} Too few people are known to be new to the weights, so the threshold could become stricter, but not looser.`;
}

const COMPARE =
  'To see what it gains, run evaluate on other people, with --model once for the old model and once for the new.';

async function train(
  source: string,
  { json, layout, pattern, ...options }: DatasetFlags & TrainOptions,
): Promise<void> {
  const rows = await goodRows(source, { layout, pattern });
  const research = await import('../../../research/training/train.js');
  const result = await withProgress((progress) => research.train(rows, { ...options, log: note, progress }));
  const { measuredUpTo, refitted } = result;
  const next =
    measuredUpTo === undefined
      ? ['Put it into a model with calibrate --finder or --mapper.']
      : [describeCalibration(measuredUpTo, refitted), Boolean(options.fromModel) && COMPARE];
  print({ json }, result, [`Wrote ${result.model}.`, ...next]);
}

async function calibrate(source: string, flags: DatasetFlags & CalibrateOptions): Promise<void> {
  const { json, layout, pattern, ...options } = flags;
  const rows = await goodRows(source, { layout, pattern });
  const research = await import('../../../research/training/recalibrate.js');
  const result = await withProgress((progress) => research.calibrate(rows, { ...options, progress }));
  if (result.fittedPeople > 0) note(`Left out ${result.fittedPeople} people whom the weights were fitted on.`);
  const wrote = `Wrote ${result.model}, calibrated on ${result.pairs} impostor pairs of ${result.hands} hands.`;
  print({ json }, result, [wrote, describeCalibration(result.measuredUpTo, result.refitted), COMPARE]);
}

export const commands = [
  command(
    'train <dataset>',
    'train and calibrate a model on a manifest or folder; run it again to resume',
    'train hands.csv --out site.safetensors',
    'train hands.csv --from-model gcan --out tuned.safetensors',
  )
    .option('--out <file>', 'the model file to write', 'trained.safetensors')
    .option(
      '--recipe <name|path>',
      'gcan, kgcn, fine-tune, finder, mapper, finder-tune, mapper-tune or a file (default: gcan, or fine-tune with --from-model)',
    )
    .option('--from-model <name|path>', 'start from this model')
    .option('--backgrounds <folder>', 'photographs with no hand in them, for the recipe finder')
    .option('--steps <count>', "in place of the recipe's number of steps", wholeNumber(1))
    .with(
      new Option('--backend <name>', 'auto takes the fastest that is installed')
        .choices(BACKEND_CHOICES)
        .default('auto'),
    )
    .with(seedOption, datasetOptions, protocolOptions)
    .action(train),
  command(
    'calibrate <dataset>',
    "refit a model's scores to a site's own captures",
    'calibrate hands.csv --out site.safetensors',
    'calibrate hands.csv --train-share 0.5 --out site.safetensors',
  )
    .option('--out <file>', 'the model file to write', 'calibrated.safetensors')
    .option('--finder <file>', 'a trained hand finder for the new model to hold')
    .option('--mapper <file>', 'a trained vein mapper for the new model to hold')
    .with(modelOption(), seedOption, datasetOptions, protocolOptions)
    .action(calibrate),
];
