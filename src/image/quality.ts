/** Whether a capture is usable, and how good it is. */
import type { RefusalReason } from '../util/errors.js';
import { mainDirection } from './bands.js';
import type { HandLocation } from './locate.js';
import { largest, type Plane, quantilesAt, ramp } from './plane.js';
import type { Ridges } from './ridges.js';
import { sharpnessOf } from './sharpness.js';

/** Six of 255 levels: below it, rounding alone is as strong as any vein. */
const DARKEST_PEAK = 6 / 255;

/** In a smaller hand, in image pixels, a vein is under two pixels wide. */
const SMALLEST_RADIUS = 24;

/** A disc whose centre is nearer to the image's border than this, in radii, has lost about a quarter of itself. */
const LEAST_CLEARANCE = 0.72;

/** Real veins all run one way to at most about 0.9; stripes reach 1. */
const MOST_ALIGNED = 0.97;

/** Nearly white skin can still show veins. Where it does not, and this much of it is white, the exposure is to blame. */
const SATURATED = { level: 0.99, share: 0.5 };

/** Half that of the faintest usable veins. Below it, ridges are only the rounding of a smooth image. */
const LEAST_STRENGTH = 4e-4;

/** Pure noise has a clarity of 0.35. */
const LEAST_CLARITY = 0.45;

/**
 * Faint ridges count as veins only if dark lines outweigh bright ones. Noise evens the two out, so less is asked of a
 * noisy image than of one so smooth that its ridges can only be shading.
 */
const FAINT = { strength: 2.5e-3, smoothNoise: 6e-4, lopsidedIfSmooth: 1.8, lopsidedIfNoisy: 1.3 };

/** Under the first, as when the hand moves by a third of its radius, an image is refused. Sharp ones reach the second. */
const SHARPNESS = { least: 1.18, full: 1.55 };

/** The clarity that takes quality 63% of the way to 100. */
const CLARITY_SCALE = 2.5;

/** Below this quality, genuine pairs begin to be rejected. */
const DOUBTFUL_QUALITY = 25;

/** A reference is used for years, so enrolment asks for more than a probe does. */
export const ENROLMENT_QUALITY = 10;

export function exposureFault(image: Plane): RefusalReason | undefined {
  if (largest(image.data) < DARKEST_PEAK) return 'too-dark';
  return Math.min(image.width, image.height) < 2 * SMALLEST_RADIUS ? 'too-small' : undefined;
}

/** Immerkær's operator, which is blind to lines and edges: the size of the noise at a pixel. */
function noiseAt({ width, data }: Plane, i: number): number {
  const corners = data[i - width - 1] + data[i - width + 1] + data[i + width - 1] + data[i + width + 1];
  return Math.abs(corners - 2 * (data[i - width] + data[i - 1] + data[i + 1] + data[i + width]) + 4 * data[i]) / 6;
}

/** Noise of this share of the brightness would hide any hand's veins. */
const BLINDING_NOISE = 0.15;

/** Why the finder saw no hand: there is none, unless the whole image is white or noise. */
export function emptyFault(image: Plane): RefusalReason {
  const { width, data } = image;
  let [white, noise, light] = [0, 0, 0];
  for (let i = width + 1; i < data.length - width - 1; i++) {
    if (data[i] > SATURATED.level) white++;
    noise += noiseAt(image, i);
    light += Math.max(data[i], DARKEST_PEAK);
  }
  if (white > SATURATED.share * data.length) return 'overexposed';
  return noise > BLINDING_NOISE * light ? 'too-noisy' : 'no-hand';
}

export function framingFault({ radius, clearance }: HandLocation): RefusalReason | undefined {
  if (clearance < LEAST_CLEARANCE) return 'partly-out-of-view';
  return radius < SMALLEST_RADIUS ? 'too-small' : undefined;
}

/** Measured in the middle of the hand. */
export interface VeinMeasures {
  /** The curvature at the strongest twentieth of the pixels. */
  readonly strength: number;
  /** The mean size of the finest detail, as a share of the brightness. */
  readonly noise: number;
  /** How far the strongest ridges stand above the median, in units of the noise. */
  readonly clarity: number;
  /** The same in units of how far the weakest lie below it. */
  readonly lopsided: number;
  /** From 0 to 1: how much of the curvature has one direction. */
  readonly alignment: number;
  readonly saturated: number;
  readonly banded: boolean;
  readonly sharpness: number;
}

export function measureVeins(ridges: Ridges, veins: Int8Array): VeinMeasures {
  const { image, core, curvature, hessian, banded } = ridges;
  const count = core.length;
  let [noise, saturated] = [0, 0];
  for (let k = 0; k < count; k++) {
    noise += noiseAt(image, core[k]) / Math.max(image.data[core[k]], DARKEST_PEAK);
    if (image.data[core[k]] > SATURATED.level) saturated++;
  }
  const [weakest, median, strength] = quantilesAt(curvature, core, [0.05, 0.5, 0.95]);
  return {
    banded,
    sharpness: sharpnessOf(ridges, veins),
    strength,
    noise: noise / count,
    clarity: (strength - median) / (noise / count),
    lopsided: (strength - median) / (median - weakest),
    alignment: mainDirection(hessian, core).alignment,
    saturated: saturated / count,
  };
}

function patternFault(measures: VeinMeasures): RefusalReason | undefined {
  const { strength, noise, clarity, lopsided, alignment, banded, sharpness } = measures;
  if (strength === undefined) return 'no-hand';
  if (banded || alignment > MOST_ALIGNED) return 'flicker';
  if (strength < LEAST_STRENGTH) return 'no-veins';
  if (sharpness < SHARPNESS.least) return 'blurred';
  const leastLopsided = noise < FAINT.smoothNoise ? FAINT.lopsidedIfSmooth : FAINT.lopsidedIfNoisy;
  if (strength < FAINT.strength && !(lopsided >= leastLopsided)) return 'no-veins';
  return clarity >= LEAST_CLARITY ? undefined : 'too-noisy';
}

export function veinFault(measures: VeinMeasures): RefusalReason | undefined {
  const fault = patternFault(measures);
  return fault !== undefined && measures.saturated > SATURATED.share ? 'overexposed' : fault;
}

/** A whole number from 0 to 100. Shading without veins is clear but not lopsided, so the lesser of the two counts. */
export function qualityOf({ clarity, lopsided, sharpness }: VeinMeasures): number {
  const excess = Math.min(clarity - LEAST_CLARITY, 2 * (lopsided - 1));
  const focus = ramp(sharpness, 1, SHARPNESS.full);
  return excess > 0 ? Math.round(100 * focus * (1 - Math.exp(-excess / CLARITY_SCALE))) : 0;
}

/** What to tell the person about a usable capture, or null if it is good. */
export function qualityAdvice(quality: number): string | null {
  return quality < DOUBTFUL_QUALITY
    ? 'The veins are faint. Make a fist, check the focus, and keep the skin bright but not white.'
    : null;
}
