/** The raw score of a comparison: the whole formula. Its constants are fitted, and are part of a model's calibration. */
import { z } from 'zod';
import { type DescriptorAgreement, fisherZ } from './descriptor-agreement.js';
import { TRAIT_COUNT } from './traits.js';

/** Raise it with any change that alters the raw score of two images: older calibrations are then refused. */
export const SCORING_VERSION = 3;

export const scoreConstants = z.object({
  /** The weights of the vein maps' agreement, of their crosswise agreement, and of the matched nodes' confidence. */
  veins: z.number(),
  crosswise: z.number(),
  support: z.number(),
  /** A linear model of a pattern's share in the logarithm of what its best impostors reach. */
  chance: z.object({ intercept: z.number(), slopes: z.array(z.number()).length(TRAIT_COUNT), least: z.number() }),
});

export type ScoreConstants = z.infer<typeof scoreConstants>;

/** What the geometric check measures, after the sensor's own marks are taken off. */
export interface Measures extends DescriptorAgreement {
  readonly correlation: number;
  readonly overlap: number;
  readonly crosswise: number;
  readonly support: number;
}

/** (descriptors + w₁·veins + w₂·crosswise) · (1 + w₃·support), the first two being Fisher's z of their correlations. */
export function agreementScore(weights: Omit<ScoreConstants, 'chance'>, measures: Measures): number {
  const { likeness, area, correlation, overlap, crosswise, support } = measures;
  const ofVeins = weights.veins * fisherZ(correlation / overlap, overlap) + weights.crosswise * crosswise;
  return Math.max(0, fisherZ(likeness, area) + ofVeins) * (1 + weights.support * support);
}

/** A warp lays two broad veins on almost any other two. Calibration has few such hands, so the last trait has this slope too. */
const SPARSENESS_SLOPE = 1.3;

/** No pattern is taken to be rarer than the rarest that the model was fitted on. */
export function chanceLevel({ intercept, slopes, least }: ScoreConstants['chance'], traits: readonly number[]): number {
  const fitted = traits.reduce((sum, trait, k) => sum + slopes[k] * trait, intercept);
  return Math.max(least, fitted) + SPARSENESS_SLOPE * traits[TRAIT_COUNT - 1];
}

/** The agreement, in units of what one impostor pair in fifty reaches with patterns like these two. */
export function rawScore(
  constants: ScoreConstants,
  measures: Measures,
  traits: readonly number[],
  otherTraits: readonly number[],
): number {
  const { chance } = constants;
  return agreementScore(constants, measures) / Math.exp(chanceLevel(chance, traits) + chanceLevel(chance, otherTraits));
}
