/** The raw score of a comparison: the whole formula. Its constants are fitted, and are part of a model's calibration. */
import { z } from 'zod';
import { type DescriptorAgreement, fisherZ } from './descriptor-agreement.js';
import { TRAIT_COUNT } from './traits.js';

/** Raise it with any change that alters the raw score of two images: older calibrations are then refused. */
export const SCORING_VERSION = 8;

/** A linear model of the logarithm of a pattern's level: how well its better impostors usually agree with it. */
export const levelModel = z.object({
  intercept: z.number(),
  slopes: z.array(z.number()).length(TRAIT_COUNT),
  least: z.number(),
});

export type LevelModel = z.infer<typeof levelModel>;

/** What the geometric check measures. */
export interface Measures extends DescriptorAgreement {
  /** The matcher's confidence, summed over the node pairs that the warp lays exactly on each other. */
  readonly support: number;
}

/** Among people held out, less rejects more genuine pairs, and more lifts the rarest impostors past the fitted tail. */
const SUPPORT_WEIGHT = 0.75;

/** Fisher's z of the descriptors' correlation · √area · √(1 + weight · support). */
export function agreementOf({ likeness, area, support }: Measures): number {
  return Math.max(0, fisherZ(likeness, area)) * Math.sqrt(1 + SUPPORT_WEIGHT * support);
}

/** No pattern is taken to be rarer than the rarest that the model was fitted on. */
export function logLevel({ intercept, slopes, least }: LevelModel, traits: readonly number[]): number {
  return Math.max(
    least,
    traits.reduce((sum, trait, k) => sum + slopes[k] * trait, intercept),
  );
}

/** The agreement over the geometric mean of the two patterns' levels. */
export function rawScore(
  level: LevelModel,
  measures: Measures,
  traits: readonly number[],
  otherTraits: readonly number[],
): number {
  return agreementOf(measures) / Math.exp((logLevel(level, traits) + logLevel(level, otherTraits)) / 2);
}
