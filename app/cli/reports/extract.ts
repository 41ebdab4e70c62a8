import { counted } from '../../../research/datasets/summary.js';
import type { ExtractGraphsOptions } from '../../../research/evaluation/extract-graphs.js';
import { command } from '../command.js';
import { EXIT, gravest, note, oneLine, print } from '../output.js';
import { modelOption, roiOption } from '../options.js';
import {
  columnOption,
  datasetOptions,
  type LongJobFlags,
  noteDataset,
  runLongJob,
  workersOption,
} from './dataset-options.js';

type Flags = ExtractGraphsOptions & LongJobFlags;

async function extract(sources: string[], { json, column: columns, ...options }: Flags): Promise<void> {
  const { extractGraphs } = await import('../../../research/evaluation/extract-graphs.js');
  const result = await runLongJob((progress) =>
    extractGraphs({ ...options, columns, sources, progress, onDataset: noteDataset }),
  );
  const { images, refused, out } = result;
  for (const { key, error } of refused) note(oneLine(`${key}: ${error}`));
  const written = `Wrote ${counted(images - refused.length, 'graph')} of ${counted(images, 'image')} to ${out}`;
  const pictures = options.images ? `, and their pictures to ${options.images}` : '';
  print({ json }, result, written + pictures);
  process.exitCode = gravest(refused.map(({ reason }) => (reason === 'unreadable' ? EXIT.error : EXIT.unusable)));
}

export const commands = [
  command(
    'extract <sources...>',
    'write the graphs and embeddings of images, manifests or folders as JSON Lines, and their crops',
    'extract hands.csv --out graphs.jsonl',
    'extract monday.png friday.png --images crops',
  )
    .option('--out <file>', 'the file to write; it holds biometric data (default with --images: graphs.jsonl there)')
    .option('--images <folder>', "write each image's crop, mask and vein map there, as PNG files")
    .with(datasetOptions, columnOption, roiOption, modelOption(), workersOption)
    .action(extract),
];
