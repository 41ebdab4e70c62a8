// A protocol's pairs with no scores, so that another method can take the very same test.
import path from 'node:path';
import { prepareFolder, writePrivate } from '../report/output.js';
import { InputError } from '../../src/util/errors.js';
import { type EvaluateOptions, planEvaluation } from './evaluate.js';
import type { PairCounts } from './figures/verification.js';
import { pairsAsCsv } from './scores/score-writer.js';

export interface ListedPairs extends PairCounts {
  readonly file: string;
}

/** Writes `pairs.csv` into the folder `out`, in the order in which `evaluate` would score them. It reads no image. */
export async function listPairs(options: EvaluateOptions): Promise<ListedPairs> {
  const { experiment, settings } = await planEvaluation('listPairs', options);
  const { out, repeats = 1, pairs } = settings;
  if (repeats > 1) throw new InputError('A list of pairs is of one split. In place of --repeats, give each --seed.');
  const file = path.join(out, 'pairs.csv');
  if (pairs && path.resolve(pairs) === path.resolve(file)) {
    throw new InputError(`${pairs} would be overwritten. Write to another folder.`);
  }
  const { set } = experiment;
  await prepareFolder(out);
  await writePrivate(file, pairsAsCsv(set));
  const genuine = set.scores.reduce((count, _, pair) => count + Number(set.isGenuine(pair)), 0);
  return { file, genuine, impostor: set.length - genuine };
}
