/** The raw score of a comparison: the whole formula. Its constants are fitted, and are part of a model's calibration. */
import { z } from 'zod';
import { TRAIT_COUNT } from './traits.js';

/** Raise it with any change that alters the raw score of two images: older calibrations are then refused. */
export const SCORING_VERSION = 2;

export const scoreConstants = z.object({
  /** What crosswise agreement, and each unit of matched nodes' confidence, add to the correlation. */
  crosswise: z.number(),
  support: z.number(),
  /** A linear model of a pattern's share in the logarithm of what its best impostors reach. */
  chance: z.object({ intercept: z.number(), slopes: z.array(z.number()).length(TRAIT_COUNT), least: z.number() }),
});

export type ScoreConstants = z.infer<typeof scoreConstants>;

/** What the geometric check measures, after the sensor's own marks are taken off. */
export interface Measures {
  readonly correlation: number;
  readonly crosswise: number;
  readonly support: number;
}

/** Keeps the score of an image against itself finite. */
const MOST_CORRELATION = 0.99;

/** (atanh ρ + w₁·crosswise)·(1 + w₂·support). */
export function agreementScore(weights: Omit<ScoreConstants, 'chance'>, measures: Measures): number {
  const fisherZ = Math.atanh(Math.min(measures.correlation, MOST_CORRELATION));
  return Math.max(0, fisherZ + weights.crosswise * measures.crosswise) * (1 + weights.support * measures.support);
}

/** No pattern is taken to be rarer than the rarest that the model was fitted on. */
export function chanceLevel({ intercept, slopes, least }: ScoreConstants['chance'], traits: readonly number[]): number {
  return Math.max(
    least,
    traits.reduce((sum, trait, k) => sum + slopes[k] * trait, intercept),
  );
}

/** The agreement, in units of what one impostor pair in twenty reaches with patterns like these two. */
export function rawScore(
  constants: ScoreConstants,
  measures: Measures,
  traits: readonly number[],
  otherTraits: readonly number[],
): number {
  const { chance } = constants;
  return agreementScore(constants, measures) / Math.exp(chanceLevel(chance, traits) + chanceLevel(chance, otherTraits));
}
