import type { VeinPattern } from '../graph/pattern.js';

/** An image: the path of a file, or its bytes. */
export type ImageSource = string | Uint8Array;

export interface ModelInfo {
  readonly name: string;
  /** Changes with the weights or the extractor, and not with the calibration. */
  readonly id: string;
  readonly embeddingSize: number;
  /** Scores up to this one rest on counted impostor pairs; higher ones on the fitted tail. */
  readonly measuredUpTo: number;
  /** What the weights and the calibration were fitted on; see `seenInTraining`. */
  readonly trainedOn: { readonly pixels: readonly string[]; readonly names: readonly string[] };
}

/** All that matching needs of one capture. Plain data, so it crosses threads as it is. */
export interface Template extends VeinPattern {
  readonly modelId: string;
  /** A unit vector: the nearer two are, the likelier they show one hand. */
  readonly embedding: Float32Array;
  /** One row of learned features a node. */
  readonly features: Int8Array;
  /** Average-pooled plus max-pooled image features, for channel attention (equation 4). */
  readonly pooled: Float32Array;
}

export interface Extraction {
  readonly template: Template;
  /** SHA-256 of the decoded pixels in hex: equal for one picture in two lossless formats. */
  readonly fingerprint: string;
}

export interface Capture extends Extraction {
  /** The cropped hand with a margin, from which `restore` makes a template under any model. */
  readonly sample: Uint8Array;
}

export interface Comparison {
  /** −10·log10 of `fmr`. */
  readonly score: number;
  /** The estimated chance that two different hands agree this well. */
  readonly fmr: number;
  /** The uncalibrated agreement that `score` is computed from. */
  readonly evidence: number;
  /** Node pairs that the ILP assigned and the geometric check kept, as [probe node, reference node]. */
  readonly pairs: readonly (readonly [number, number])[];
  /** The turn from the probe to the reference, in radians, clockwise as shown. */
  readonly rotation: number;
}

/**
 * The engine, in this thread or in a pool of workers. Unreadable images reject with `InputError`,
 * unusable ones with `UnusableCaptureError`.
 */
export interface Recogniser {
  readonly model: ModelInfo;
  /** How many calls run at once. */
  readonly threads: number;
  extract(image: ImageSource): Promise<Extraction>;
  /** `extract`, and the sample to store. */
  capture(image: ImageSource): Promise<Capture>;
  restore(sample: Uint8Array): Promise<Template>;
  /** One comparison a reference, in order. Templates of another model are an error. */
  compare(probe: Template, references: readonly Template[]): Promise<Comparison[]>;
  close(): Promise<void>;
}

export interface RecogniserOptions {
  /** The name of a shipped model, or the path of a model file. */
  readonly model?: string;
  /** Worker threads to start. With 0, the default, the work is done in the calling thread. */
  readonly workers?: number;
}
