import { type Command, Option } from 'commander';
import { METHODS } from '../../../research/evaluation/metrics.js';
import type { EvaluateOptions } from '../../../research/evaluation/evaluate.js';
import { addCommand, modelOption, wholeNumber } from '../options.js';
import { withProgress } from '../output.js';
import { addDatasetOptions, addProtocolOptions, noteDataset } from './dataset-options.js';
import { addOutputOptions, printResults } from './results.js';

export function addEvaluate(program: Command): void {
  const command = addCommand(
    program,
    'evaluate [dataset]',
    'score labelled images, and write scores.csv, metrics.json and report.html',
    'evaluate --references enrolled.csv --probes later.csv --out results',
    'evaluate hands/ --protocol cross-session --out results',
    'evaluate hands/ --pairs pairs.txt --out results',
  )
    .option('--references <manifest|folder>', 'the enrolled images')
    .option('--probes <manifest|folder>', 'the images to compare with every reference')
    .option('--pairs <file>', 'a list of pairs: two paths and a same/different flag a row');
  addDatasetOptions(addProtocolOptions(command))
    .addOption(
      new Option('--method <name>', 'the full matcher, or the embeddings alone').choices(METHODS).default('full'),
    )
    .addOption(modelOption())
    .option('--workers <number>', 'threads to compare on (default: one a core)', wholeNumber(1, 256));
  addOutputOptions(command).action(
    async (dataset: string | undefined, options: EvaluateOptions & { json?: boolean }) => {
      const { evaluate } = await import('../../../research/evaluation/evaluate.js');
      printResults(
        options,
        await withProgress((progress) => evaluate({ ...options, dataset, progress, onDataset: noteDataset })),
      );
    },
  );
}
