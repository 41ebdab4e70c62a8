/** Fits the model of a pattern's level, which the raw score is measured in. */
import { Matrix, solve } from 'ml-matrix';
import { quantile } from 'simple-statistics';
import { agreementOf, type LevelModel, logLevel, rawScore } from '../../../src/match/raw-score.js';
import { TRAIT_COUNT } from '../../../src/match/traits.js';
import type { MeasuredPair } from './pairs.js';

/** A pattern's level is this quantile of its impostors, a little above what its cohort usually reaches. */
const LEVEL_QUANTILE = 0.95;

/** The slopes are fitted further out, because plain patterns differ from others only in their rarest impostors. */
const SLOPE_QUANTILE = 0.99;

/**
 * Rounds of reweighted least squares, and the residual under which a pair's weight stops growing. The ridge shrinks
 * the slopes, which at full strength carry over badly to another sensor.
 */
const REGRESSION = { rounds: 25, leastResidual: 0.02, ridge: 4e-4 };

/** Stands in for the agreement of a pair that did not align. */
const LEAST_AGREEMENT = 0.01;

/** The lowest level allowed is that of this share of the patterns. */
const RAREST_SHARE = 0.02;

/** Quantile regression of the log agreement on the two patterns' traits. */
export function fitLevel(pairs: readonly MeasuredPair[]): LevelModel {
  const size = TRAIT_COUNT + 1;
  const rows = pairs.map(({ traits: [a, b] }) => [...a.map((trait, k) => (trait + b[k]) / 2), 1]);
  const targets = pairs.map((pair) => Math.log(Math.max(agreementOf(pair), LEAST_AGREEMENT)));
  let fit: number[] = [...new Array<number>(TRAIT_COUNT).fill(0), quantile(targets, SLOPE_QUANTILE)];
  for (let round = 0; round < REGRESSION.rounds; round++) {
    const normal = new Float64Array(size * size);
    const right = new Float64Array(size);
    rows.forEach((row, n) => {
      const residual = row.reduce((rest, value, k) => rest - value * fit[k], targets[n]);
      const weight =
        (residual > 0 ? SLOPE_QUANTILE : 1 - SLOPE_QUANTILE) / Math.max(Math.abs(residual), REGRESSION.leastResidual);
      for (let i = 0; i < size; i++) {
        right[i] += weight * row[i] * targets[n];
        for (let j = 0; j < size; j++) normal[i * size + j] += weight * row[i] * row[j];
      }
    });
    const ridge = Matrix.diag([...new Array<number>(TRAIT_COUNT).fill(REGRESSION.ridge * rows.length), 0]);
    fit = solve(Matrix.from1DArray(size, size, normal).add(ridge), Matrix.columnVector([...right])).getColumn(0);
  }
  const slopes = fit.slice(0, TRAIT_COUNT);
  const rests = rows.map((row, n) => slopes.reduce((rest, slope, k) => rest - slope * row[k], targets[n]));
  const line = { slopes, intercept: quantile(rests, LEVEL_QUANTILE), least: -Infinity };
  return {
    ...line,
    least: quantile(
      pairs.map(({ traits }) => logLevel(line, traits[0])),
      RAREST_SHARE,
    ),
  };
}

export function scoresUnder(level: LevelModel, pairs: readonly MeasuredPair[]): number[] {
  return pairs.map((pair) => rawScore(level, pair, ...pair.traits));
}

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

/** Each pair's raw score as it would be among people whom the network has not seen. */
export function scoresAsUnseen(level: LevelModel, pairs: readonly MeasuredPair[]): number[] {
  const scores = scoresUnder(level, pairs);
  const advantage = networkAdvantage(pairs, scores);
  return scores.map((raw, k) => raw * advantage ** (pairs[k].fitted / 2));
}
