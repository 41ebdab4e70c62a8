// A protocol's pairs with no scores, so that another method can take the very same test.
import path from 'node:path';
import { sum } from 'simple-statistics';
import { prepareFolder, writePrivate } from '../report/output.js';
import { InputError } from '../../src/util/errors.js';
import { type EvaluateOptions, planEvaluation } from './evaluate.js';
import { planExperiment } from './experiment/experiment.js';
import type { PairCounts } from './figures/verification.js';
import { MAX_PAIRS } from './scores/score-set.js';
import { pairsAsCsv } from './scores/score-writer.js';

export interface ListedPairs extends PairCounts {
  readonly file: string;
}

/** Writes `pairs.csv` into the folder `out`, in the order in which `evaluate` would score them. It reads no image. */
export async function listPairs(options: EvaluateOptions): Promise<ListedPairs> {
  const { experiment, settings } = await planEvaluation('listPairs', options);
  const { out, repeats = 1, pairs, seed: first } = settings;
  const file = path.join(out, 'pairs.csv');
  if (pairs && path.resolve(pairs) === path.resolve(file)) {
    throw new InputError(`${pairs} would be overwritten. Write to another folder.`);
  }
  const splits = [{ seed: first, set: experiment.set }];
  let count = experiment.set.length;
  for (let seed = first + 1; seed < first + repeats; seed++) {
    const { set } = await planExperiment(settings, seed);
    splits.push({ seed, set });
    if ((count += set.length) <= MAX_PAIRS) continue;
    throw new InputError(`The splits have more pairs than the limit of ${MAX_PAIRS.toLocaleString('en')}.`);
  }
  await prepareFolder(out);
  await writePrivate(file, pairsAsCsv(splits));
  const genuine = sum(splits.map(({ set }) => [...set.genuinePairs()].length));
  return { file, genuine, impostor: count - genuine };
}
