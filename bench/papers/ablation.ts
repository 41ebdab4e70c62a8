/** What the shipped model loses when one of its parts is switched off. No weights are trained again. */
import pMap from 'p-map';
import { planExperiment } from '../../research/evaluation/experiment/experiment.js';
import type { ScoreSet } from '../../research/evaluation/scores/score-set.js';
import { ratesOf } from '../../research/evaluation/statistics/rates.js';
import { calibrationFor, measureOn } from '../../research/training/calibration/calibrate.js';
import { PLAIN_MAPPER } from '../../research/veins/plain-map.js';
import { stagesIfUsable } from '../../src/engine/extract.js';
import { type Engine, openEngine } from '../../src/engine/local.js';
import { Matcher } from '../../src/engine/matcher.js';
import { loadModel, type Model } from '../../src/engine/model-file.js';
import type { VeinPattern } from '../../src/graph/pattern.js';
import { decodeImage } from '../../src/image/decode.js';
import { DEFAULT_FMR, scoreOfFmr } from '../../src/match/score.js';
import { searchThreshold } from '../../verify/hand-score.js';
import { LARGE_GALLERY } from '../accuracy/sets.js';
import { dorsalRows, sharedPath } from '../baseline.js';
import { printTable, type Row } from '../table.js';
import { onlyGreedyPairs } from './rivals.js';

const PROBES = { 'cross-session': 'test-probes.csv', 'poor capture': 'test-probes-poor-capture.csv' };

const IMPOSTOR_PAIRS = 1000;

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
  const measured = await measureOn(model, await dorsalRows('train.csv'), PLAIN_CALIBRATION);
  return openEngine({ ...model, calibration: await calibrationFor(model, measured) }, PLAIN_MAPPER);
}

type Patterns = readonly (VeinPattern | undefined)[];

const patternsOf = (set: ScoreSet, engine: Engine): Promise<Patterns> =>
  pMap(set.images, async ({ path }) => stagesIfUsable(await decodeImage(path as string), engine)?.pattern, {
    concurrency: 1,
  });

function errorsOf(matcher: Matcher, set: ScoreSet, patterns: Patterns): Row {
  const templates = patterns.map((pattern) => pattern && matcher.template(pattern));
  const scores = set.scores.map((_, pair) => {
    const [probe, reference] = [templates[set.probes[pair]], templates[set.references[pair]]];
    return probe && reference ? matcher.compare(probe, reference).score : NaN;
  });
  const rates = ratesOf(set.withScores(scores).trials());
  const threshold = scoreOfFmr(DEFAULT_FMR);
  return {
    [`false rejections of ${rates.genuine.total}`]: rates.falseNonMatches(threshold),
    'at score 80': rates.falseNonMatches(searchThreshold(LARGE_GALLERY)),
    [`false matches of ${rates.impostor.total}`]: rates.falseMatches(threshold),
  };
}

export async function ablationExperiment(): Promise<void> {
  const model = await loadModel();
  const learned = await openEngine(model);
  const plain = await withPlainMap(model);
  const matchers = Object.entries(VARIANTS).map(([variant, matcherOf]) => ({ variant, matcher: matcherOf(model) }));
  const rows = [];
  for (const [name, file] of Object.entries(PROBES)) {
    const [references, probes] = ['test-references.csv', file].map((list) => sharedPath('data/dorsal', list));
    const set = (await planExperiment({ references, probes }, 1)).set.sample(IMPOSTOR_PAIRS, 1);
    const patterns = await patternsOf(set, learned);
    for (const { variant, matcher } of matchers)
      rows.push({ probes: name, variant, ...errorsOf(matcher, set, patterns) });
    const withoutMap = errorsOf(plain.matcher, set, await patternsOf(set, plain));
    rows.push({ probes: name, variant: 'without the learned vein map', ...withoutMap });
  }
  printTable(rows);
}
