/** What the shipped model loses when one of its parts is switched off. Nothing is trained or calibrated again. */
import { planExperiment } from '../../research/evaluation/experiment/experiment.js';
import { ScoreSet } from '../../research/evaluation/scores/score-set.js';
import { type Extractions, Extractor } from '../../research/evaluation/scoring/extraction.js';
import { Matcher } from '../../src/engine/matcher.js';
import { loadModel, type Model } from '../../src/engine/model-file.js';
import { recogniserOf } from '../../src/engine/open.js';
import { sharedPath } from '../baseline.js';
import { printRecords } from '../table.js';
import { errorCells } from './error-cells.js';
import { onlyGreedyPairs } from './rivals.js';

const PROBES = { 'cross-session': 'test-probes.csv', 'poor capture': 'test-probes-poor-capture.csv' };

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

function scoredBy(matcher: Matcher, set: ScoreSet, extractions: Extractions): ScoreSet {
  const templates = extractions.map((found) => found && matcher.template(found.template));
  const scores = set.scores.map((_, pair) => {
    const [probe, reference] = [templates[set.probes[pair]], templates[set.references[pair]]];
    return probe && reference ? matcher.compare(probe, reference).score : NaN;
  });
  matcher.dispose();
  return new ScoreSet(set.images, set.probes, set.references, scores);
}

export async function ablationExperiment(impostors: number): Promise<void> {
  const model = await loadModel();
  const recogniser = await recogniserOf(model, 0);
  const extractor = new Extractor(recogniser);
  const rows = [];
  for (const [name, file] of Object.entries(PROBES)) {
    const [references, probes] = ['test-references.csv', file].map((list) => sharedPath('data/dorsal', list));
    const set = (await planExperiment({ references, probes }, 1)).set.sample(impostors, 1);
    const extractions = await extractor.extractAll(set);
    for (const [variant, matcherOf] of Object.entries(VARIANTS)) {
      rows.push({ probes: name, model: variant, ...errorCells(scoredBy(matcherOf(model), set, extractions)) });
    }
  }
  await recogniser.close();
  printRecords(rows);
}
