/** The figures of the shared sets that have labels. */
import path from 'node:path';
import { counted } from '../../research/datasets/summary.js';
import { failureToAcquire } from '../../research/evaluation/failures/refusals.js';
import { type ExperimentOptions, planExperiment } from '../../research/evaluation/experiment/experiment.js';
import { searchThroughIndex } from '../../research/evaluation/scoring/index-search.js';
import { ratesOf } from '../../research/evaluation/statistics/rates.js';
import type { ScoreSet } from '../../research/evaluation/scores/score-set.js';
import { scoresAsCsv } from '../../research/evaluation/scores/score-writer.js';
import type { Scorer } from '../../research/evaluation/scoring/scoring.js';
import { analyseVerification, supports } from '../../research/evaluation/figures/verification.js';
import { countText, NO_FIGURE, percent } from '../../research/report/format.js';
import { plainText } from '../../research/report/main-table.js';
import { prepareFolder, writePrivate } from '../../research/report/output.js';
import { fmrOfScore } from '../../src/match/score.js';
import { SAME_HAND, searchThreshold } from '../../verify/hand-score.js';
import { measureFewPatterned } from './few-patterned.js';
import type { Recorder, Row } from './findings.js';
import { LABELLED, PATTERNED_SCENES, PROTOCOLS } from './sets.js';

const SEED = 1;

const DEFAULT_THRESHOLD = Math.round(SAME_HAND);
const LARGE_GALLERY_THRESHOLD = Math.round(searchThreshold(100_000));

/** All that the dorsal sets have of each hand. */
const [SAMPLES, FRAMES] = [4, 3];

export interface Limits {
  /** The most impostor pairs for the engine, and for maximum curvature. */
  readonly impostors: number;
  readonly baselineImpostors: number;
  /** A folder to keep the scores in. */
  readonly scores?: string;
}

const outOf = (count: number, total: number): string =>
  total === 0
    ? NO_FIGURE
    : `${countText(count)} of ${countText(total)}${count > 0 ? ` (${percent(count / total)})` : ''}`;

/** The same recorder, with a prefix to the names of its figures. */
const under = (prefix: string, record: Recorder): Recorder => ({
  ...record,
  figure: (name, value) => record.figure(`${prefix}: ${name}`, value),
});

function decisions(set: ScoreSet, record: Recorder): Row {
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
  const matches = (score: number): Row =>
    errors(`false matches at ${score}`, rates.falseMatches(score), rates.impostor.total);
  return {
    refused: outOf(count, set.images.length),
    ...matches(DEFAULT_THRESHOLD),
    ...rejections(DEFAULT_THRESHOLD),
    ...rejections(LARGE_GALLERY_THRESHOLD),
    'lowest genuine score': rates.genuine.finite().at(0)?.toFixed(1) ?? NO_FIGURE,
    'highest impostor score': rates.impostor.finite().at(-1)?.toFixed(1) ?? NO_FIGURE,
  };
}

function againstNominal(set: ScoreSet, record: Recorder): Row {
  const rates = ratesOf(set.trials()).completed();
  const cells = [20, 30, 40].map((score) => {
    const ratio = rates.at(score).fmr / fmrOfScore(score);
    record.figure(`observed over nominal FMR at ${score}`, ratio);
    return [`at score ${score}`, `${ratio.toFixed(2)} (${countText(rates.falseMatches(score))})`];
  });
  return { 'impostor pairs': countText(rates.impostor.total), ...Object.fromEntries(cells) };
}

function recordDecisions(what: string, set: ScoreSet, record: Recorder): void {
  record.row(`${what}: errors, with refusals counted`, decisions(set, record));
  record.row(`${what}: observed over nominal FMR, with the false matches in brackets`, againstNominal(set, record));
}

/** A fused reference that scores this far under its best sample has lost something in the fusion. */
const FUSION_LOSS = 10;

function fusionLosses(single: ScoreSet, fused: ScoreSet, record: Recorder): Row {
  const bestByProbe = (set: ScoreSet): Map<string, number> => {
    const best = new Map<string, number>();
    set.scores.forEach((score, pair) => {
      const { key } = set.images[set.probes[pair]];
      if (set.isGenuine(pair)) best.set(key, Math.max(best.get(key) ?? 0, score || 0));
    });
    return best;
  };
  const [alone, together] = [single, fused].map(bestByProbe);
  const losses = [...together].filter(([probe, score]) => score <= (alone.get(probe) ?? 0) - FUSION_LOSS).length;
  record.figure(
    `fused references that score ${FUSION_LOSS} under their best sample, %`,
    (100 * losses) / together.size,
  );
  return { [`${FUSION_LOSS} or more under it`]: outOf(losses, together.size) };
}

function errorRates(set: ScoreSet, fmr: number, record: Recorder): Row {
  const trials = set.trials();
  const rates = ratesOf(trials);
  const { figures } = analyseVerification(trials, rates, { seed: SEED, calibrated: false });
  const [name, completed] = [fmr.toExponential(), rates.completed()];
  const fnmr = supports(completed.impostor.total, fmr) ? completed.fnmrAt(fmr) : NaN;
  record.figure(`FNMR at FMR ${name}, %`, 100 * fnmr);
  return {
    EER: plainText({ value: figures.eer, interval: figures.intervals.eer }),
    'EER with refusals': percent(figures.withRefusals.eer),
    [`FNMR at FMR ${name}`]: percent(fnmr),
    [`FRR at FAR ${name}`]: percent(supports(rates.impostor.total, fmr) ? rates.fnmrAt(fmr) : NaN),
    'impostor pairs': countText(rates.impostor.total),
  };
}

async function recall(scorer: Scorer, set: ScoreSet, record: Recorder): Promise<Row> {
  const cells = (await scorer.projectRecall(set, SEED)).flatMap(({ hands, keeps, index, shortlist }) => {
    record.figure(`projected recall among ${countText(hands)}, %`, 100 * (index ?? NaN));
    return [
      [`${countText(hands)} hands: index (${keeps.index})`, percent(index)],
      [`${countText(hands)} hands: ranking (${keeps.shortlist})`, percent(shortlist)],
    ];
  });
  return Object.fromEntries(cells);
}

/** With one reference per hand, the gallery compares only the pairs that have no score yet. */
async function identification(scorer: Scorer, pairs: ScoreSet): Promise<Row> {
  const [known, extractions] = [await scorer.scoredSoFar(pairs, 'full'), await scorer.extract(pairs)];
  const found = await searchThroughIndex(known, extractions, scorer.recogniser, { seed: SEED });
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
  const keep = async (set: ScoreSet, system: string): Promise<void> => {
    if (!limits.scores) return;
    await prepareFolder(limits.scores);
    await writePrivate(path.join(limits.scores, `${name}-${system}.csv`), scoresAsCsv(set));
  };

  const pairs = await pairsOf();
  const set = await scored(pairs);
  recordDecisions('One image against one', set, record);
  const alone = await scorer.scoreAlone(pairs.sample(limits.impostors, SEED), 'full');
  recordDecisions('With no cohort', alone, under('no cohort', record));
  if (PATTERNED_SCENES.includes(name)) await measureFewPatterned(scorer, name, record);
  if (!(name in PROTOCOLS)) return;

  await keep(set, 'veingraph');
  record.row('Error rates of the full matcher', errorRates(set, 1e-4, record));
  const embedding = await scorer.score(pairs, 'embedding');
  record.row('Error rates of the embedding alone', errorRates(embedding, 1e-3, under('embedding', record)));
  record.row(
    'Projected share of genuine pairs left after each stage of a search, with the hands that it keeps in brackets',
    await recall(scorer, pairs, record),
  );
  for (const frames of [1, FRAMES]) {
    const fused = await scored(await pairsOf({ samples: SAMPLES, frames }));
    const what = `${SAMPLES} samples, ${counted(frames, 'frame')}`;
    recordDecisions(what, fused, under(what, record));
    if (frames === 1) record.row('Fused references beside their best sample', fusionLosses(set, fused, record));
  }
  for (const samples of [1, SAMPLES]) {
    const row = await identification(scorer, await pairsOf({ samples }));
    record.row('Identification of one frame at the default threshold', { 'samples per hand': samples, ...row });
  }
  if (limits.baselineImpostors === 0) return;
  const baseline = await scorer.score(set.sample(limits.baselineImpostors, SEED), 'maximum-curvature');
  await keep(baseline, 'maximum-curvature');
  record.row('Error rates of maximum curvature', errorRates(baseline, 1e-4, under('baseline', record)));
}
