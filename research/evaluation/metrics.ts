// What metrics.json holds. Rates are fractions. A figure that the pairs cannot give is NaN here and null in the file.
import type { DatasetSummary } from '../datasets/summary.js';
import type { ModelInfo } from '../../src/engine/types.js';
import type { Estimate } from './statistics/intervals.js';
import type { ConditionFigures } from './figures/conditions.js';
import type { Identification } from './figures/identification.js';
import type { ProjectedRecall } from './figures/recall.js';
import type { Repeats } from './figures/repeats.js';
import type { DiscardPoint } from './failures/discard.js';
import type { FailingPerson } from './failures/errors.js';
import type { FailureToAcquire } from './failures/refusals.js';
import type { SuspectLabel } from './failures/suspect-labels.js';
import type { NominalPoint, Verification } from './figures/verification.js';
import type { NamedPair } from './failures/worst-pairs.js';

export const METRICS_FORMAT = 2;

export const METHODS = ['full', 'embedding', 'shortlist', 'maximum-curvature'] as const;

export type Method = (typeof METHODS)[number];

/** A way to score a pair: a method, or the part of the embedding that the index holds. */
export type Measure = Method | 'index';

export const MAX_REPEATS = 100;

/** As many as a plot can tell apart. */
export const MAX_SYSTEMS = 12;

/** How `evaluate` came by a set of scores. */
export interface Run {
  readonly version: string;
  readonly model: Pick<ModelInfo, 'name' | 'id' | 'calibrationId' | 'recalibrated' | 'measuredUpTo'>;
  readonly method: Method;
  /** A protocol's name, `references-probes` or `pair-list`. */
  readonly protocol: string;
  readonly seed: number;
  /** The people that the protocol kept for training. */
  readonly peopleSetAside: number;
  /** Null where one image met one image. */
  readonly grouping: Grouping | null;
  readonly datasets: readonly DatasetSummary[];
  /** Of the files tested, those that the weights were fitted on, known by their pixels or else by their names. */
  readonly seenInTraining: { readonly byPixels: number; readonly byName: number };
  /** How many of the others the calibration was fitted on. */
  readonly seenInCalibration: number;
  /** Pairs of a file with itself, which were not scored. */
  readonly skippedSelfPairs: number;
  /** Genuine pairs of one picture with a copy of it, which were. */
  readonly copiedPairs: number;
  readonly command: string;
}

/** How images were put together into fused references and bursts. */
export interface Grouping {
  readonly samples: number;
  readonly frames: number;
  /** Hands that had fewer samples to enrol. */
  readonly shortReferences: number;
  /** Probe images that filled no burst. */
  readonly unusedProbes: number;
}

export interface SystemMetrics extends Verification {
  readonly name: string;
  /** Why the figures may not mean what they seem to. */
  readonly warnings: readonly string[];
  readonly people: number;
  readonly hands: number;
  readonly images: number;
  /** Null unless the scores are calibrated. */
  readonly atDefaultThreshold: NominalPoint | null;
  readonly promisedFmr: readonly NominalPoint[];
  readonly failureToAcquire: FailureToAcquire;
  /** Rows of the score file that were presentation attacks, and are in no figure. */
  readonly attacksLeftOut: number;
  readonly conditions: readonly ConditionFigures[];
  readonly identification: Identification | null;
  /** Empty unless the method is `full` or `shortlist`. */
  readonly projectedRecall: readonly ProjectedRecall[];
  readonly repeats: Repeats | null;
  readonly worstGenuine: readonly NamedPair[];
  readonly worstImpostor: readonly NamedPair[];
  readonly suspectLabels: readonly SuspectLabel[];
  /** Both at the default threshold, or at the equal-error threshold where the scores are not calibrated. */
  readonly failingPeople: readonly FailingPerson[];
  readonly errorVersusDiscard: readonly DiscardPoint[];
  readonly scoreFile: { readonly name: string; readonly sha256: string };
  /** Null for scores from elsewhere. */
  readonly run: Run | null;
}

/** One system's figures less the first system's, by a paired bootstrap. */
export interface Difference {
  readonly system: string;
  readonly against: string;
  readonly figures: Readonly<Record<string, Estimate>>;
}

/** The first system's figures, so that a reader of one system need not know of others. */
export interface Metrics extends SystemMetrics {
  readonly formatVersion: typeof METRICS_FORMAT;
  readonly version: string;
  /** The seed of the bootstrap. */
  readonly seed: number;
  /** From `report`, and from `evaluate` with several methods or models: every system, the first too. */
  readonly systems?: readonly SystemMetrics[];
  /** With `systems`: each later one that took the same test as the first. */
  readonly differences?: readonly Difference[];
}
