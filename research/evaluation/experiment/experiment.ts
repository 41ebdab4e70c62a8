// From what the user asked for to the pairs to score.
import { z } from 'zod';
import { MAX_FRAMES } from '../../../src/engine/limits.js';
import { readDataset, refuseBadRows } from '../../datasets/dataset.js';
import { distinct, fileOf, identityOf } from '../../datasets/labels.js';
import { readPairList } from '../../datasets/pair-list.js';
import { pairAcross, pairByProtocol, type Pairing, PROTOCOLS, splitByPerson } from '../../datasets/protocols.js';
import { type Dataset, datasetOptions, type DatasetRow, shortText } from '../../datasets/types.js';
import { InputError } from '../../../src/util/errors.js';
import { type GroupedRow, groupImages } from './grouping.js';
import type { Run } from '../metrics.js';
import { MAX_PAIRS, type ScoreSet, ScoreSetBuilder } from '../scores/score-set.js';

/** Give `references` and `probes`; or a `dataset`; or `pairs`, with the `dataset` folder that its paths are in. */
export const experimentOptions = z.strictObject({
  /** Each a manifest or a folder. */
  references: shortText.optional(),
  probes: shortText.optional(),
  dataset: shortText.optional(),
  pairs: shortText.optional(),
  /** For a `dataset`; `all-pairs` by default. */
  protocol: z.enum(PROTOCOLS).optional(),
  trainShare: z.number().min(0).lt(1).optional(),
  ...datasetOptions.shape,
  /** Fuse this many references of each hand into one. */
  samples: z.int().min(1).optional(),
  /** Present this many probes of a hand as one burst. */
  frames: z.int().min(1).max(MAX_FRAMES).optional(),
});

export type ExperimentOptions = z.input<typeof experimentOptions>;

export interface Experiment extends Pick<Run, 'protocol' | 'peopleSetAside' | 'skippedSelfPairs' | 'grouping'> {
  readonly datasets: readonly Dataset[];
  /** The pairs, probe by probe, with NaN for every score. */
  readonly set: ScoreSet;
}

type Choice = Omit<Experiment, 'set' | 'skippedSelfPairs' | 'grouping'> & { readonly pairing: Pairing };

async function choosePairs(options: ExperimentOptions, seed: number): Promise<Choice> {
  const { references, probes, dataset, pairs, trainShare, layout, pattern, columns } = options;
  const read = async (source: string): Promise<Dataset> =>
    refuseBadRows(await readDataset(source, { layout, pattern, columns }));
  const hasProtocol = options.protocol !== undefined || trainShare !== undefined;

  if (references && probes && !dataset && !pairs && !hasProtocol) {
    const datasets = [await read(references), await read(probes)];
    const pairing = pairAcross(datasets[0].rows, datasets[1].rows);
    return { protocol: 'references-probes', datasets, peopleSetAside: 0, pairing };
  }
  if (pairs && !references && !probes && !hasProtocol) {
    const list = await readPairList(pairs, dataset, { layout, pattern });
    return { protocol: 'pair-list', datasets: [list.dataset], peopleSetAside: 0, pairing: list.pairing };
  }
  if (dataset && !references && !probes && !pairs) {
    const whole = await read(dataset);
    const split = { protocol: options.protocol ?? 'all-pairs', seed, trainShare };
    const peopleSetAside = distinct(splitByPerson(whole.rows, split).train.map((row) => row.subject)).length;
    return { protocol: split.protocol, datasets: [whole], peopleSetAside, pairing: pairByProtocol(whole.rows, split) };
  }
  throw new InputError('Give one of these: --references with --probes; a dataset, with any --protocol; or --pairs.');
}

/** An image of no stated hand would count as an impostor against the very hand that it shows. */
function checkHands(rows: readonly DatasetRow[]): void {
  const withHand = new Set(rows.filter((row) => row.hand !== null).map((row) => row.subject));
  const without = rows.find((row) => row.hand === null && withHand.has(row.subject));
  if (without) throw new InputError(`${without.key} has no hand, but other images of ${without.subject} have one.`);
}

export function scoreSetOf({ references, probes, referencesOf }: Pairing): ScoreSet {
  let count = 0;
  for (const probe of probes.keys()) {
    if ((count += referencesOf(probe).length) <= MAX_PAIRS) continue;
    throw new InputError(`There are more pairs than the limit of ${MAX_PAIRS.toLocaleString('en')}.`);
  }
  if (count === 0) throw new InputError('There are no pairs to compare.');

  const builder = new ScoreSetBuilder();
  const placeOf = (row: GroupedRow): number => {
    const { key, path, condition, group } = row;
    const name = `${fileOf(row)}\0${key}`;
    return builder.places.get(name) ?? builder.addImage({ key, id: identityOf(row), path, condition, group }, name);
  };
  const referencePlaces = references.map(placeOf);
  const probePlaces = probes.map(placeOf);
  for (const [probe, place] of probePlaces.entries()) {
    for (const reference of referencesOf(probe)) builder.addPair(place, referencePlaces[reference], NaN);
  }
  return builder.build();
}

export async function planExperiment(options: ExperimentOptions, seed: number): Promise<Experiment> {
  const { pairing, ...choice } = await choosePairs(options, seed);
  const { references, probes } = pairing;
  checkHands([...references, ...probes]);
  if (options.samples !== undefined || options.frames !== undefined) {
    if (options.pairs) throw new InputError('A list of pairs cannot be combined with --samples or --frames.');
    const grouped = groupImages(pairing, options);
    return { ...choice, set: scoreSetOf(grouped.pairing), grouping: grouped.grouping, skippedSelfPairs: 0 };
  }
  const set = scoreSetOf(pairing);
  const skippedSelfPairs = choice.protocol === 'references-probes' ? references.length * probes.length - set.length : 0;
  return { ...choice, set, grouping: null, skippedSelfPairs };
}
