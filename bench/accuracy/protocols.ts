/** The figures of the shared sets that have labels. Each function gives one row of one table. */
import { failureToAcquire } from '../../research/evaluation/analysis.js';
import { type ExperimentOptions, planExperiment } from '../../research/evaluation/experiment.js';
import { searchThroughIndex } from '../../research/evaluation/index-search.js';
import { ratesOf } from '../../research/evaluation/rates.js';
import type { ScoreSet } from '../../research/evaluation/score-set.js';
import type { Scorer } from '../../research/evaluation/scoring.js';
import { analyseVerification, supports } from '../../research/evaluation/verification.js';
import { countText, NO_FIGURE, percent } from '../../research/report/format.js';
import { plainText } from '../../research/report/main-table.js';
import { DEFAULT_FMR, fmrOfScore, scoreOfFmr } from '../../src/match/score.js';
import { sharedPath } from '../baseline.js';

type Row = Record<string, string | number>;

const SEED = 1;
const THRESHOLD = scoreOfFmr(DEFAULT_FMR);

/** The threshold of a search among 100,000 hands. */
const STRICT_THRESHOLD = 80;

/** All that the dorsal sets have of each hand. */
const [SAMPLES, FRAMES] = [4, 3];

export const SCENES = [
  'border',
  'light',
  'textured',
  'cluttered',
  'equalised-crop',
  'flicker',
  'guided',
  'dirty-glass',
];

const across = (references: string, probes: string): ExperimentOptions => ({
  references: sharedPath('data', references),
  probes: sharedPath('data', probes),
});

/** These get every table, and the others only the first two. */
const PROTOCOLS: Record<string, ExperimentOptions> = {
  'cross-session': across('dorsal/test-references.csv', 'dorsal/test-probes.csv'),
  'free-pose': across('dorsal/test-references.csv', 'dorsal/test-probes-free-pose.csv'),
  'poor-capture': across('dorsal/test-references.csv', 'dorsal/test-probes-poor-capture.csv'),
  'close-up': across('close-up/references.csv', 'close-up/probes.csv'),
};

export const LABELLED: Record<string, ExperimentOptions> = {
  ...PROTOCOLS,
  ...Object.fromEntries(
    SCENES.map((name) => [name, across(`scenes/${name}/references.csv`, `scenes/${name}/probes.csv`)]),
  ),
  'wild/fists': { dataset: sharedPath('data/wild/fists/all.csv') },
};

const outOf = (count: number, total: number): string =>
  total === 0
    ? NO_FIGURE
    : `${countText(count)} of ${countText(total)}${count > 0 ? ` (${percent(count / total)})` : ''}`;

function decisions(set: ScoreSet, threshold: number): Row {
  const rates = ratesOf(set.trials());
  return {
    [`false rejections at ${threshold}`]: outOf(rates.falseNonMatches(threshold), rates.genuine.total),
    [`false matches at ${threshold}`]: outOf(rates.falseMatches(threshold), rates.impostor.total),
  };
}

function atDefaultThreshold(set: ScoreSet): Row {
  const { genuine, impostor } = ratesOf(set.trials());
  return {
    'images refused': outOf(failureToAcquire(set).count, set.images.length),
    ...decisions(set, THRESHOLD),
    'lowest genuine score': genuine.finite().at(0)?.toFixed(1) ?? NO_FIGURE,
    'highest impostor score': impostor.finite().at(-1)?.toFixed(1) ?? NO_FIGURE,
  };
}

function againstNominal(set: ScoreSet): Row {
  const rates = ratesOf(set.trials()).completed();
  const cell = (score: number): string =>
    `${(rates.at(score).fmr / fmrOfScore(score)).toFixed(2)} (${countText(rates.falseMatches(score))})`;
  return {
    'impostor pairs': countText(rates.impostor.total),
    ...Object.fromEntries([20, 30, 40].map((score) => [`at score ${score}`, cell(score)])),
  };
}

function errorRates(set: ScoreSet, fmr: number): Row {
  const trials = set.trials();
  const rates = ratesOf(trials);
  const { figures } = analyseVerification(trials, rates, { seed: SEED, calibrated: false });
  const [name, completed] = [fmr.toExponential(), rates.completed()];
  return {
    EER: plainText({ value: figures.eer, interval: figures.intervals.eer }),
    [`FNMR at FMR ${name}`]: supports(completed.impostor.total, fmr) ? percent(completed.fnmrAt(fmr)) : 'too few pairs',
    [`FRR at FAR ${name}`]: supports(rates.impostor.total, fmr) ? percent(rates.fnmrAt(fmr)) : 'too few pairs',
    'impostor pairs': countText(rates.impostor.total),
  };
}

async function recall(scorer: Scorer, set: ScoreSet): Promise<Row> {
  const projected = await scorer.projectRecall(set, SEED);
  const { index, shortlist } = projected[0].keeps;
  const cells = projected.flatMap((found) => [
    [`${countText(found.hands)} hands: index (${index})`, percent(found.index)],
    [`${countText(found.hands)} hands: ranking (${shortlist})`, percent(found.shortlist)],
  ]);
  return Object.fromEntries(cells);
}

async function identification(scorer: Scorer, set: ScoreSet): Promise<Row> {
  const found = await searchThroughIndex(set, await scorer.extract(set), scorer.recogniser, { seed: SEED });
  if (!found?.atDefaultThreshold) throw new Error('The set has no 1:N experiment.');
  const { gallery, searches, rank1, atDefaultThreshold: at } = found;
  return {
    gallery: `${gallery.hands} hands, ${gallery.images} samples`,
    'rank 1': percent(rank1),
    'not identified': outOf(at.misses, searches.mated),
    'non-mated searches that matched': outOf(at.falsePositives, searches.nonMated),
  };
}

/** Pairs of a table's title and this set's row of it. The limits are numbers of impostor pairs. */
export async function measureSet(
  scorer: Scorer,
  name: string,
  { impostors, baselineImpostors }: { impostors: number; baselineImpostors: number },
): Promise<[string, Row][]> {
  const scored = async (grouping: ExperimentOptions = {}): Promise<ScoreSet> => {
    const { set } = await planExperiment({ ...LABELLED[name], ...grouping }, SEED);
    return scorer.score(set.sample(impostors, SEED), 'full');
  };
  const set = await scored();
  const rows: [string, Row][] = [
    ['One image against one at the default threshold, refusals counted', atDefaultThreshold(set)],
    ['Observed over nominal FMR, with the false matches in brackets', againstNominal(set)],
  ];
  if (!(name in PROTOCOLS)) return rows;

  rows.push(['Error rates of the full matcher', errorRates(set, 1e-4)]);
  if (baselineImpostors > 0) {
    const baseline = await scorer.score(set.sample(baselineImpostors, SEED), 'maximum-curvature');
    rows.push([
      'Error rates of maximum curvature, on a random sample of the impostor pairs',
      errorRates(baseline, 1e-4),
    ]);
  }
  rows.push(['Error rates of the embedding alone', errorRates(await scorer.score(set, 'embedding'), 1e-3)]);
  rows.push(['Projected share of genuine pairs left after each stage of a search', await recall(scorer, set)]);
  if (impostors === Infinity) rows.push(['Identification at the default threshold', await identification(scorer, set)]);
  for (const [title, frames] of [
    ['one frame', 1],
    [`a burst of ${FRAMES} frames`, FRAMES],
  ] as const) {
    const fused = await scored({ samples: SAMPLES, frames });
    const row = { ...decisions(fused, THRESHOLD), ...decisions(fused, STRICT_THRESHOLD) };
    rows.push([`${SAMPLES} fused samples against ${title}, refusals counted`, row]);
    rows.push([`${SAMPLES} fused samples against ${title}: observed over nominal FMR`, againstNominal(fused)]);
  }
  return rows;
}
