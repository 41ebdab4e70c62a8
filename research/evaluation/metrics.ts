// What metrics.json holds. Rates are fractions. A figure that the pairs cannot give is NaN here and null in the file.
import type { DatasetSummary } from '../datasets/summary.js';
import type { ConditionFigures } from './conditions.js';
import type { Identification } from './identification.js';
import type { SuspectLabel } from './suspect-labels.js';
import type { PromisedPoint, Verification } from './verification.js';
import type { NamedPair } from './worst-pairs.js';

export const METRICS_FORMAT = 1;

export const METHODS = ['full', 'embedding'] as const;

export type Method = (typeof METHODS)[number];

/** How `evaluate` came by a set of scores. */
export interface Run {
  readonly version: string;
  readonly model: { readonly name: string; readonly id: string; readonly measuredUpTo: number };
  readonly method: Method;
  /** A protocol's name, `references-probes` or `pair-list`. */
  readonly protocol: string;
  readonly seed: number;
  /** The people that the protocol kept for training. */
  readonly peopleSetAside: number;
  readonly datasets: readonly DatasetSummary[];
  /** Tested images that the model was fitted on, known by their pixels or else by their names. */
  readonly seenInTraining: { readonly byPixels: number; readonly byName: number };
  /** Pairs of a file with itself, which were not scored. */
  readonly skippedSelfPairs: number;
  /** Genuine pairs of one picture with a copy of it, which were. */
  readonly copiedPairs: number;
  readonly command: string;
}

export interface SystemMetrics extends Verification {
  readonly name: string;
  /** Why the figures may not mean what they seem to. */
  readonly warnings: readonly string[];
  readonly people: number;
  readonly hands: number;
  readonly images: number;
  /** Null unless the scores are calibrated. */
  readonly atDefaultThreshold: PromisedPoint | null;
  readonly promisedFmr: readonly PromisedPoint[];
  readonly failureToAcquire: {
    readonly rate: number;
    readonly count: number;
    readonly refused: readonly { readonly key: string; readonly reason: string }[];
  };
  readonly conditions: readonly ConditionFigures[];
  readonly identification: Identification | null;
  readonly worstGenuine: readonly NamedPair[];
  readonly worstImpostor: readonly NamedPair[];
  readonly suspectLabels: readonly SuspectLabel[];
  readonly scoreFile: { readonly name: string; readonly sha256: string };
  /** Null for scores from elsewhere. */
  readonly run: Run | null;
}

/** The first system's figures, so that a reader of one system need not know of others. */
export interface Metrics extends SystemMetrics {
  readonly formatVersion: typeof METRICS_FORMAT;
  readonly version: string;
  /** The seed of the bootstrap. */
  readonly seed: number;
  /** From `report`: every system, the first too. */
  readonly systems?: readonly SystemMetrics[];
}
