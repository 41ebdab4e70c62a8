/** Fits the constants of the raw score. */
import { Matrix, solve } from 'ml-matrix';
import { mean, quantile } from 'simple-statistics';
import { agreementScore, chanceLevel, rawScore, type ScoreConstants } from '../../../src/match/raw-score.js';
import { TRAIT_COUNT } from '../../../src/match/traits.js';
import type { MeasuredPair } from './pairs.js';

type Weights = Omit<ScoreConstants, 'chance'>;

/** The chance level is this quantile of a pattern's impostors: high, and still well counted. */
const CHANCE_QUANTILE = 0.98;

/** Rounds of reweighted least squares, and the residual under which a pair's weight stops growing. */
const REGRESSION = { rounds: 25, leastResidual: 0.02, ridge: 1e-3 };

/** Stands in for the agreement of a pair that did not align. */
const LEAST_AGREEMENT = 0.01;

/** The lowest chance level allowed is that of this share of the patterns. */
const RAREST_SHARE = 0.02;

/** Quantile regression of the log agreement on the two patterns' traits. */
export function fitChance(weights: Weights, pairs: readonly MeasuredPair[]): ScoreConstants['chance'] {
  const size = TRAIT_COUNT + 1;
  const rows = pairs.map(({ traits: [a, b] }) => [...a.map((trait, k) => trait + b[k]), 2]);
  const targets = pairs.map((pair) => Math.log(Math.max(agreementScore(weights, pair), LEAST_AGREEMENT)));
  let fit: number[] = [...new Array<number>(TRAIT_COUNT).fill(0), quantile(targets, CHANCE_QUANTILE) / 2];
  for (let round = 0; round < REGRESSION.rounds; round++) {
    const [normal, right] = [new Float64Array(size * size), new Float64Array(size)];
    rows.forEach((row, n) => {
      const residual = row.reduce((rest, value, k) => rest - value * fit[k], targets[n]);
      const weight =
        (residual > 0 ? CHANCE_QUANTILE : 1 - CHANCE_QUANTILE) / Math.max(Math.abs(residual), REGRESSION.leastResidual);
      for (let i = 0; i < size; i++) {
        right[i] += weight * row[i] * targets[n];
        for (let j = 0; j < size; j++) normal[i * size + j] += weight * row[i] * row[j];
      }
    });
    const ridge = Matrix.diag([...new Array<number>(TRAIT_COUNT).fill(REGRESSION.ridge * rows.length), 0]);
    fit = solve(Matrix.from1DArray(size, size, normal).add(ridge), Matrix.columnVector([...right])).getColumn(0);
  }
  const line = { slopes: fit.slice(0, TRAIT_COUNT), intercept: fit[TRAIT_COUNT], least: -Infinity };
  return {
    ...line,
    least: quantile(
      pairs.map(({ traits }) => chanceLevel(line, traits[0])),
      RAREST_SHARE,
    ),
  };
}

export function scoresUnder(constants: ScoreConstants, pairs: readonly MeasuredPair[]): number[] {
  return pairs.map((pair) => rawScore(constants, pair, ...pair.traits));
}

/** With more weight on support, impostors' scores would fall off more slowly than the exponential tail that is fitted. */
const CANDIDATES = [0.4, 1].flatMap((veins) =>
  [0, 1].flatMap((crosswise) => [0.04, 0.06].map((support) => ({ veins, crosswise, support }))),
);

/** Weights are judged at the threshold of a large gallery, where enough genuine pairs fail to tell them apart. */
const JUDGED_FMR = 1e-7;

/** The weights that reject the fewest genuine pairs, with their chance model. */
export function fitConstants(impostors: readonly MeasuredPair[], genuine: readonly MeasuredPair[]): ScoreConstants {
  const tried = CANDIDATES.map((weights) => {
    const constants = { ...weights, chance: fitChance(weights, impostors) };
    const tail = scoresUnder(constants, impostors).filter((raw) => raw > 1);
    const threshold = 1 + (mean(tail) - 1) * Math.log(tail.length / impostors.length / JUDGED_FMR);
    return { constants, rejected: mean(scoresUnder(constants, genuine).map((raw) => Number(raw < threshold))) };
  });
  return tried.sort((a, b) => a.rejected - b.rejected)[0].constants;
}

const FOLDS = 4;

/** High enough to speak for the tail, and low enough to be steady among twenty people. */
const COMPARED_QUANTILE = 0.9;

/** How much further impostors get among people whom the network has not seen than among its own; at least 1. */
function networkAdvantage(pairs: readonly MeasuredPair[], scores: readonly number[]): number {
  const kinds = new Set(pairs.filter(({ fitted }) => fitted > 0).map(({ kind }) => kind));
  const [unseen, seen] = [0, 2].map((fitted) =>
    scores.filter((_, k) => pairs[k].fitted === fitted && kinds.has(pairs[k].kind)),
  );
  if (unseen.length === 0 || seen.length === 0) return 1;
  return Math.max(1, quantile(unseen, COMPARED_QUANTILE) / quantile(seen, COMPARED_QUANTILE));
}

/** Each pair's raw score as for new people: under a chance model fitted on neither, and less the network's advantage. */
export function crossFittedScores(constants: ScoreConstants, pairs: readonly MeasuredPair[]): number[] {
  const foldsOf = ({ people }: MeasuredPair): number[] => people.map((person) => person % FOLDS).sort();
  const models = new Map<string, ScoreConstants>();
  const scores = pairs.map((pair) => {
    const own = foldsOf(pair);
    let model = models.get(own.join());
    if (model === undefined) {
      const others = pairs.filter((other) => !foldsOf(other).some((fold) => own.includes(fold)));
      models.set(own.join(), (model = { ...constants, chance: fitChance(constants, others) }));
    }
    return rawScore(model, pair, ...pair.traits);
  });
  const advantage = networkAdvantage(pairs, scores);
  return scores.map((raw, k) => raw * advantage ** (pairs[k].fitted / 2));
}
