/** The figures of the shared sets that have labels. */
import { sampleRankCorrelation } from 'simple-statistics';
import { counted } from '../../research/datasets/summary.js';
import { genuineQualities } from '../../research/evaluation/failures/discard.js';
import { failureToAcquire } from '../../research/evaluation/failures/refusals.js';
import { type ExperimentOptions, planExperiment } from '../../research/evaluation/experiment/experiment.js';
import { searchThroughIndex } from '../../research/evaluation/scoring/index-search.js';
import { ratesOf } from '../../research/evaluation/statistics/rates.js';
import type { ScoreSet } from '../../research/evaluation/scores/score-set.js';
import type { Scorer } from '../../research/evaluation/scoring/scoring.js';
import { analyseVerification } from '../../research/evaluation/figures/verification.js';
import { countText, NO_FIGURE, percent, smallNumber } from '../../research/report/format.js';
import { plainText } from '../../research/report/main-table.js';
import { fmrOfScore } from '../../src/match/score.js';
import { SAME_HAND, searchThreshold } from '../../verify/hand-score.js';
import type { Row } from '../table.js';
import { measureFewPatterned } from './few-patterned.js';
import { outOf, type Recorder } from './findings.js';
import { LABELLED, LARGE_GALLERY, PATTERNED_SCENES, PROTOCOLS } from './sets.js';

const SEED = 1;

const DEFAULT_THRESHOLD = Math.round(SAME_HAND);
const LARGE_GALLERY_THRESHOLD = Math.round(searchThreshold(LARGE_GALLERY));

/** All that the dorsal sets have of each hand. */
const SAMPLES = 4;
const FRAMES = 3;

export interface Limits {
  /** The most impostor pairs for the engine, and for maximum curvature. */
  readonly impostors: number;
  readonly baselineImpostors: number;
}

/** The same recorder, with a prefix to the names of its figures. */
const under = (prefix: string, record: Recorder): Recorder => ({
  ...record,
  figure: (name, value) => record.figure(`${prefix}: ${name}`, value),
});

function recordDecisions(what: string, set: ScoreSet, record: Recorder): void {
  const rates = ratesOf(set.trials());
  const { count } = failureToAcquire(set);
  record.figure('images refused', count);
  record.figure('images refused, %', (100 * count) / set.images.length);
  const errors = (name: string, found: number, total: number): Row => {
    record.figure(name, found);
    return { [name]: outOf(found, total) };
  };
  const rejections = (score: number): Row =>
    errors(`false rejections at ${score}`, rates.falseNonMatches(score), rates.genuine.total);
  const againstNominal = (score: number): Row => {
    const name = `observed over nominal FMR at ${score}`;
    const ratio = rates.completed().at(score).fmr / fmrOfScore(score);
    record.figure(name, ratio);
    return { [name]: ratio.toFixed(2) };
  };
  record.row(`${what}: errors, with refusals counted`, {
    refused: outOf(count, set.images.length),
    ...errors(`false matches at ${DEFAULT_THRESHOLD}`, rates.falseMatches(DEFAULT_THRESHOLD), rates.impostor.total),
    ...rejections(DEFAULT_THRESHOLD),
    ...rejections(LARGE_GALLERY_THRESHOLD),
    ...againstNominal(20),
    ...againstNominal(30),
    'lowest genuine score': rates.genuine.finite().at(0)?.toFixed(1) ?? NO_FIGURE,
    'highest impostor score': rates.impostor.finite().at(-1)?.toFixed(1) ?? NO_FIGURE,
  });
}

/** Spearman's, between a genuine pair's score and the lower of its two qualities. */
function qualityCorrelation(set: ScoreSet, record: Recorder): Row {
  const pairs = genuineQualities(set);
  const qualities = pairs.map(({ quality }) => quality);
  const scores = pairs.map(({ score }) => score);
  const correlation = pairs.length > 1 ? sampleRankCorrelation(qualities, scores) : NaN;
  record.figure('rank correlation of quality and genuine score', correlation);
  return { 'genuine pairs': countText(pairs.length), 'rank correlation': smallNumber(correlation) };
}

/** A fused reference that scores this far under its best sample has lost something in the fusion. */
const FUSION_LOSS = 10;

function fusionLosses(single: ScoreSet, fused: ScoreSet, record: Recorder): Row {
  const samples = new Set(fused.images.flatMap(({ group }) => group?.paths ?? []));
  const bestByProbe = (set: ScoreSet, pairs: Iterable<number>): Map<string, number> => {
    const best = new Map<string, number>();
    for (const pair of pairs) {
      const { key } = set.images[set.probes[pair]];
      best.set(key, Math.max(best.get(key) ?? 0, set.scores[pair] || 0));
    }
    return best;
  };
  const isOfSample = (pair: number): boolean => samples.has(single.images[single.references[pair]].path as string);
  const alone = bestByProbe(single, [...single.genuinePairs()].filter(isOfSample));
  const together = bestByProbe(fused, fused.genuinePairs());
  const losses = [...together].filter(([probe, score]) => score <= (alone.get(probe) ?? 0) - FUSION_LOSS).length;
  const share = losses / together.size;
  record.figure(`fused references that score ${FUSION_LOSS} under their best sample, %`, 100 * share);
  return { [`${FUSION_LOSS} or more under it`]: outOf(losses, together.size) };
}

function errorRates(set: ScoreSet, fmr: number, record: Recorder): Row {
  const { figures } = analyseVerification(set.trials(), ratesOf(set.trials()), { seed: SEED, calibrated: false });
  const name = `FNMR at FMR ${fmr.toExponential()}`;
  const fnmr = figures.fnmrAtFmr.find((point) => point.fmr === fmr)?.fnmr ?? NaN;
  record.figure(`${name}, %`, 100 * fnmr);
  const eer = plainText({ value: figures.eer, interval: figures.intervals.eer });
  return { EER: eer, [name]: percent(fnmr), 'impostor pairs': countText(figures.pairs.impostor) };
}

async function recall(scorer: Scorer, set: ScoreSet, record: Recorder): Promise<Row> {
  const projected = (await scorer.projectRecall(set, SEED)).find(({ hands }) => hands === LARGE_GALLERY);
  record.figure(`projected recall among ${countText(LARGE_GALLERY)}, %`, 100 * (projected?.index ?? NaN));
  return { 'after the index': percent(projected?.index), 'after the ranking': percent(projected?.shortlist) };
}

/** With one reference per hand, the gallery compares only the pairs that have no score yet. */
async function identification(scorer: Scorer, pairs: ScoreSet): Promise<Row> {
  const found = await searchThroughIndex(pairs, scorer, SEED);
  if (!found?.atDefaultThreshold) throw new Error('The set has no 1:N experiment.');
  const { gallery, searches, rank1, atDefaultThreshold: at } = found;
  return {
    hands: gallery.hands,
    'rank 1': percent(rank1),
    'not identified': outOf(at.misses, searches.mated),
    'non-mated searches that matched': outOf(at.falsePositives, searches.nonMated),
  };
}

export async function measureLabelled(scorer: Scorer, name: string, record: Recorder, limits: Limits): Promise<void> {
  const pairsOf = async (grouping?: ExperimentOptions): Promise<ScoreSet> =>
    (await planExperiment({ ...LABELLED[name], ...grouping }, SEED)).set;
  const scored = (pairs: ScoreSet): Promise<ScoreSet> => scorer.score(pairs.sample(limits.impostors, SEED), 'full');

  const pairs = await pairsOf();
  const set = await scored(pairs);
  recordDecisions('One image against one', set, record);
  const alone = await scorer.scoreAlone(pairs.sample(limits.impostors, SEED), 'full');
  recordDecisions('With no cohort', alone, under('no cohort', record));
  if (PATTERNED_SCENES.includes(name)) await measureFewPatterned(scorer, name, record);
  if (!(name in PROTOCOLS)) return;

  record.row('Error rates of the full matcher', errorRates(set, 1e-4, record));
  record.row('Quality against the genuine score', qualityCorrelation(set, record));
  const embedding = await scorer.score(pairs, 'embedding');
  record.row('Error rates of the embedding alone', errorRates(embedding, 1e-3, under('embedding', record)));
  record.row(`Projected recall among ${countText(LARGE_GALLERY)} hands`, await recall(scorer, pairs, record));
  for (const frames of [1, FRAMES]) {
    const fused = await scored(await pairsOf({ samples: SAMPLES, frames }));
    const what = `${SAMPLES} samples, ${counted(frames, 'frame')}`;
    recordDecisions(what, fused, under(what, record));
    if (frames === 1) record.row('Fused references beside their best sample', fusionLosses(set, fused, record));
  }
  const searches = await identification(scorer, await pairsOf({ samples: 1 }));
  record.row('Identification with one frame and one sample, at the default threshold', searches);
  if (limits.baselineImpostors === 0) return;
  const baseline = await scorer.score(set.sample(limits.baselineImpostors, SEED), 'maximum-curvature');
  record.row('Error rates of maximum curvature', errorRates(baseline, 1e-4, under('baseline', record)));
}
