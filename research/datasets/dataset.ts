import { stat } from 'node:fs/promises';
import { checked } from '../../src/util/arguments.js';
import { InputError } from '../../src/util/errors.js';
import { readFolder } from './folder.js';
import { readManifest } from './manifest.js';
import { describeLeftOut } from './summary.js';
import { type Dataset, type DatasetOptions, datasetOptions, shortText } from './types.js';

/** Reads a manifest or a folder. Bad rows do not stop it: they are in `leftOut`. No image is opened. */
export async function readDataset(source: string, options: DatasetOptions = {}): Promise<Dataset> {
  checked('The source of readDataset', shortText, source);
  checked('The options of readDataset', datasetOptions, options);
  if (options.layout !== undefined && options.pattern !== undefined) {
    throw new InputError('Give a layout or a pattern, not both.');
  }
  const isFolder = (await stat(source).catch(() => null))?.isDirectory();
  if (isFolder && Object.keys(options.columns ?? {}).length > 0)
    throw new InputError(`${source} is a folder, which has no columns.`);
  const dataset = await (isFolder ? readFolder(source, options) : readManifest(source, options.columns));
  if (dataset.rows.length + dataset.leftOut.length === 0) throw new InputError(`${source} lists no images.`);
  return dataset;
}

/** For experiments, whose figures would quietly change if a bad row were skipped. */
export function refuseBadRows(dataset: Dataset): Dataset {
  const bad = dataset.leftOut.filter((entry) => entry.bad);
  if (bad.length === 0) return dataset;
  const count = bad.length === 1 ? 'a bad row' : `${bad.length} bad rows`;
  throw new InputError([`${dataset.source} has ${count}:`, ...describeLeftOut(bad)].join('\n'));
}
