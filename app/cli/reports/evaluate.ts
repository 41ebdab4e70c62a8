import { z } from 'zod';
import { counted } from '../../../research/datasets/summary.js';
import type { EvaluateOptions } from '../../../research/evaluation/evaluate.js';
import { MAX_REPEATS, type Method, METHODS } from '../../../research/evaluation/metrics.js';
import { MAX_FRAMES } from '../../../src/engine/limits.js';
import { command } from '../command.js';
import { modelOption, parser, roiOption, wholeNumber } from '../options.js';
import { print } from '../output.js';
import {
  columnOption,
  datasetOptions,
  type LongJobFlags,
  noteDataset,
  protocolOptions,
  runLongJob,
  workersOption,
} from './dataset-options.js';
import { outputOptions, printResults } from './results.js';

const method = parser(z.enum(METHODS), `Give one of ${METHODS.join(', ')}.`);
const addMethod = (name: string, earlier: Method[] = []): Method[] => [...earlier, method(name)];

/** The first takes the place of the default, which is no list. */
const addModel = (name: string, earlier: string | string[]): string[] =>
  Array.isArray(earlier) ? [...earlier, name] : [name];

type Flags = EvaluateOptions & LongJobFlags & { readonly pairsOnly?: boolean };

const modelsOption = modelOption().argParser(addModel);
modelsOption.description += '; repeat it to compare several';

async function run(dataset: string | undefined, { json, column: columns, pairsOnly, ...flags }: Flags): Promise<void> {
  const options = { ...flags, columns, dataset, onDataset: noteDataset };
  if (pairsOnly) {
    const { listPairs } = await import('../../../research/evaluation/list-pairs.js');
    const listed = await runLongJob(() => listPairs(options));
    const pairs = `${counted(listed.genuine, 'genuine pair')} and ${counted(listed.impostor, 'impostor pair')}`;
    return print({ json }, listed, `Wrote ${pairs} to ${listed.file}`);
  }
  const { evaluate } = await import('../../../research/evaluation/evaluate.js');
  printResults({ json, out: flags.out }, await runLongJob((progress) => evaluate({ ...options, progress })));
}

export const commands = [
  command(
    'evaluate [dataset]',
    'score labelled images, and write the scores, the figures, a table and report.html',
    'evaluate --references enrolled.csv --probes later.csv --out results',
    'evaluate hands/ --protocol cross-session --method full --method maximum-curvature --out results',
    'evaluate hands/ --train-share 0.5 --model gcan --model site.safetensors --out results',
    'evaluate hands/ --pairs pairs.txt --out results',
  )
    .option('--references <manifest|folder>', 'the enrolled images')
    .option('--probes <manifest|folder>', 'the images to compare with every reference')
    .option('--pairs <file>', 'a list of pairs: two paths and a same/different flag per row')
    .with(protocolOptions, datasetOptions, columnOption)
    .option('--repeats <count>', 'run this many random splits, for a mean and deviation', wholeNumber(1, MAX_REPEATS))
    .option('--samples <count>', "fuse this many of each hand's references into one", wholeNumber(1))
    .option('--frames <count>', "present this many of a hand's probes as one burst", wholeNumber(1, MAX_FRAMES))
    .option('--method <name>', `${METHODS.join(', ')}; repeat it to compare several (default: full)`, addMethod)
    .option('--pairs-only', 'write the pairs to pairs.csv, and score nothing')
    .with(roiOption, modelsOption, workersOption, outputOptions)
    .action(run),
];
