import type { VeinPattern } from '../graph/pattern.js';
import type { Measures } from '../image/measures.js';
import type { Circle } from '../image/plane.js';
import type { Scale } from '../match/calibration.js';
import type { RefusalReason } from '../util/errors.js';

/** Grey levels as a camera gives them, row after row. */
export interface RawFrame {
  readonly data: Uint8Array | Uint8ClampedArray | Uint16Array;
  readonly width: number;
  readonly height: number;
}

/** An image: the path of a file, its bytes, or its pixels. */
export type ImageSource = string | Uint8Array | RawFrame;

/** One presentation of one hand: an image, or a burst of up to `MAX_FRAMES`. */
export type Presentation = ImageSource | readonly ImageSource[];

export interface ExtractOptions {
  /** The image is already a crop of skin, so no hand is looked for. */
  readonly roi?: boolean;
}

/** What a live view should show and say. */
export interface Guidance {
  /** Null if the image is usable. */
  readonly reason: RefusalReason | null;
  readonly advice: string | null;
  readonly quality: number | null;
  /** The back of the hand, in shares of the image's width (`x`, `radius`) and height (`y`). */
  readonly hand: Circle | null;
  /** For aiming the camera. Null with no hand. */
  readonly measures: Measures | null;
}

export interface ModelInfo {
  readonly name: string;
  /** Changes with the weights or the extractor, and not with the calibration. */
  readonly id: string;
  /** Changes with the calibration. */
  readonly calibrationId: string;
  /** Whether `calibrate` has replaced the calibration that the model was trained with. */
  readonly recalibrated: boolean;
  readonly embeddingSize: number;
  /** Scores up to this one rest on counted impostor pairs; higher ones on the fitted tail. */
  readonly measuredUpTo: number;
  /** What the weights were fitted on; see `seenInTraining`. */
  readonly trainedOn: { readonly pixels: readonly string[]; readonly names: readonly string[] };
  /** What the calibration was fitted on. */
  readonly calibratedOn: ModelInfo['trainedOn'];
}

/** All that matching needs of one capture. Plain data, so it crosses threads as it is. */
export interface Template extends Omit<VeinPattern, 'partsPlainness'> {
  readonly modelId: string;
  /** What tells how well the pattern agrees with impostors' by chance. */
  readonly traits: readonly number[];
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

/** How many frames a presentation had, and how many of them its template was made from. */
export interface Presented {
  readonly frames: { readonly given: number; readonly used: number };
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
  /** The raw score that `score` is computed from. */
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
  /** Of its scores. */
  readonly scale: Scale;
  /** How many calls run at once. */
  readonly threads: number;
  /** Of a burst, unreadable and unusable frames are dropped and the rest are fused. The fingerprint is the anchor's. */
  extract(
    presentation: Presentation,
    options?: ExtractOptions & { readonly withSample?: boolean },
  ): Promise<Extraction & Presented & { readonly sample?: Uint8Array }>;
  /** With the sample to store. A burst is checked as by `extract`, and the frame that the others agree with most is kept. */
  capture(presentation: Presentation, options?: ExtractOptions): Promise<Capture & Presented>;
  guide(image: ImageSource, options?: ExtractOptions): Promise<Guidance>;
  restore(sample: Uint8Array): Promise<Template>;
  /** Templates of one hand as one. It has the frame of the anchor, which the others agree with most; those that do not match it are left out. */
  fuse(templates: readonly Template[]): Promise<Template>;
  /** The cheap stage of a search: one uncalibrated score per sketch (see `sketchOf`), higher if more alike. */
  rank(probe: Template, sketches: readonly Uint8Array[]): Promise<number[]>;
  /** One comparison a reference, in order, with no cohort. Templates of another model are an error. */
  compare(probe: Template, references: readonly Template[]): Promise<Comparison[]>;
  close(): Promise<void>;
}

export interface RecogniserOptions {
  /** The name of a shipped model, or the path of a model file. */
  readonly model?: string;
  /** Worker threads to start. With 0, the default, the work is done in the calling thread. */
  readonly workers?: number;
}
