/** What the shipped model loses when one of its parts is switched off. No weights are trained again. */
import pMap from 'p-map';
import { readDataset } from '../../research/datasets/dataset.js';
import { planExperiment } from '../../research/evaluation/experiment/experiment.js';
import { ScoreSet } from '../../research/evaluation/scores/score-set.js';
import { calibrationFor, measureOn } from '../../research/training/calibration/calibrate.js';
import { PLAIN_MAPPER } from '../../research/veins/plain-map.js';
import { stagesIfUsable } from '../../src/engine/extract.js';
import { type Engine, openEngine } from '../../src/engine/local.js';
import { Matcher } from '../../src/engine/matcher.js';
import { loadModel, type Model } from '../../src/engine/model-file.js';
import type { VeinPattern } from '../../src/graph/pattern.js';
import { decodeImage } from '../../src/image/decode.js';
import { sharedPath } from '../baseline.js';
import { printRecords } from '../table.js';
import { errorCells } from './error-cells.js';
import { onlyGreedyPairs } from './rivals.js';

const PROBES = { 'cross-session': 'test-probes.csv', 'poor capture': 'test-probes-poor-capture.csv' };

/** The shipped calibration's kinds of capture, with fewer pairs. */
const PLAIN_CALIBRATION = { pairs: 8000, degraded: true, syntheticHands: 40, everyone: true, plain: true };

/** The first half of a module's merging matrix takes a node's own features, and the second what cross-attention adds. */
function withMergeZeroed(model: Model, fromShare: number): Model {
  const weights = Object.entries(model.weights).map(([name, { shape, values }]) => [
    name,
    { shape, values: name.endsWith('.merge') ? values.slice().fill(0, fromShare * values.length) : values },
  ]);
  return { ...model, weights: Object.fromEntries(weights) };
}

/** No positional encoding and no attention of either kind: nodes are matched by their own features. */
function withoutLayers(model: Model): Model {
  const { network } = model;
  const plain = { ...network, splines: null, layers: [], pair: { ...network.pair, heads: 0 } };
  return { ...withMergeZeroed(model, 0), network: plain };
}

function greedyMatcher(model: Model): Matcher {
  const matcher = new Matcher(model);
  const network = matcher['network'];
  const nodeScores = network.nodeScores.bind(network);
  network.nodeScores = (a, b) => onlyGreedyPairs(nodeScores(a, b));
  return matcher;
}

const VARIANTS: Record<string, (model: Model) => Matcher> = {
  'as shipped': (model) => new Matcher(model),
  'without the GCAN layers': (model) => new Matcher(withoutLayers(model)),
  'without cross-attention': (model) => new Matcher(withMergeZeroed(model, 1 / 2)),
  'greedy matching': greedyMatcher,
};

/** The plain map's agreements have another scale, so it gets a calibration of its own, on the training people. */
async function withPlainMap(model: Model): Promise<Engine> {
  const { rows } = await readDataset(sharedPath('data/dorsal/train.csv'));
  const measured = await measureOn(model, rows, PLAIN_CALIBRATION);
  return openEngine({ ...model, calibration: await calibrationFor(model, measured) }, PLAIN_MAPPER);
}

type Patterns = readonly (VeinPattern | undefined)[];

const patternsOf = (set: ScoreSet, engine: Engine): Promise<Patterns> =>
  pMap(set.images, async ({ path }) => stagesIfUsable(await decodeImage(path as string), engine)?.pattern, {
    concurrency: 1,
  });

function scoredBy(matcher: Matcher, set: ScoreSet, patterns: Patterns): ScoreSet {
  const templates = patterns.map((pattern) => pattern && matcher.template(pattern));
  const scores = set.scores.map((_, pair) => {
    const [probe, reference] = [templates[set.probes[pair]], templates[set.references[pair]]];
    return probe && reference ? matcher.compare(probe, reference).score : NaN;
  });
  return new ScoreSet(set.images, set.probes, set.references, scores);
}

export async function ablationExperiment(impostors: number): Promise<void> {
  const model = await loadModel();
  const [learned, plain] = [await openEngine(model), await withPlainMap(model)];
  const matchers = Object.entries(VARIANTS).map(([variant, matcherOf]) => ({ variant, matcher: matcherOf(model) }));
  const rows = [];
  for (const [name, file] of Object.entries(PROBES)) {
    const [references, probes] = ['test-references.csv', file].map((list) => sharedPath('data/dorsal', list));
    const set = (await planExperiment({ references, probes }, 1)).set.sample(impostors, 1);
    const row = (variant: string, matcher: Matcher, patterns: Patterns): Record<string, string> => ({
      probes: name,
      model: variant,
      ...errorCells(scoredBy(matcher, set, patterns)),
    });
    const patterns = await patternsOf(set, learned);
    rows.push(...matchers.map(({ variant, matcher }) => row(variant, matcher, patterns)));
    rows.push(row('without the learned vein map', plain.matcher, await patternsOf(set, plain)));
  }
  printRecords(rows);
}
