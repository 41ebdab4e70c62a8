/** Whether a capture is usable, and how good it is. */
import type { RefusalReason } from '../util/errors.js';
import type { HandLocation } from './locate.js';
import { MAP_SIDE } from './map-grid.js';
import { largest, type Plane, quantiles } from './plane.js';
import type { Ridges } from './ridges.js';

/** Six of 255 levels: below it, rounding alone is as strong as any vein. */
const DARKEST_PEAK = 6 / 255;

/** In a smaller hand, in image pixels, a vein is under two pixels wide. */
const SMALLEST_RADIUS = 24;

/** A bright patch with a radius below this share of the image's shorter side is no hand. */
const SMALLEST_SHARE = 0.06;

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

/** The clarity that takes quality 63% of the way to 100. */
const CLARITY_SCALE = 2.5;

/** Below this quality, genuine pairs begin to be missed. */
const DOUBTFUL_QUALITY = 25;

/** A reference is used for years, so enrolment asks for more than a probe does. */
export const ENROLMENT_QUALITY = 10;

export function framingFault(image: Plane, hand: HandLocation | undefined): RefusalReason | undefined {
  if (largest(image.data) < DARKEST_PEAK) return 'too-dark';
  if (Math.min(image.width, image.height) < 2 * SMALLEST_RADIUS) return 'too-small';
  if (hand === undefined || hand.radius < SMALLEST_SHARE * Math.min(image.width, image.height)) return 'no-hand';
  return hand.radius < SMALLEST_RADIUS ? 'too-small' : undefined;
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
}

export function measureVeins({ image, core, curvature, hessian: { xx, yy, xy } }: Ridges): VeinMeasures {
  const level = image.data;
  const bend = (i: number): number => level[i - 1] - 2 * level[i] + level[i + 1];
  let [count, noise, saturated, energy, cos, sin] = [0, 0, 0, 0, 0, 0];
  for (let i = 0; i < level.length; i++) {
    if (core.data[i] < 1) continue;
    count++;
    // Immerkær's operator, which is blind to lines and edges.
    noise += Math.abs(bend(i - MAP_SIDE) - 2 * bend(i) + bend(i + MAP_SIDE)) / (6 * Math.max(level[i], DARKEST_PEAK));
    if (level[i] > SATURATED.level) saturated++;
    const half = (xx.data[i] - yy.data[i]) / 2;
    energy += half ** 2 + xy.data[i] ** 2;
    cos += half ** 2 - xy.data[i] ** 2;
    sin += 2 * half * xy.data[i];
  }
  const [weakest, median, strength] = quantiles(
    curvature.data.filter((_, i) => core.data[i] === 1),
    [0.05, 0.5, 0.95],
  );
  return {
    strength,
    noise: noise / count,
    clarity: (strength - median) / (noise / count),
    lopsided: (strength - median) / (median - weakest),
    alignment: Math.hypot(cos, sin) / energy,
    saturated: saturated / count,
  };
}

function patternFault({ strength, noise, clarity, lopsided, alignment }: VeinMeasures): RefusalReason | undefined {
  if (strength === undefined || alignment > MOST_ALIGNED) return 'no-hand';
  if (strength < LEAST_STRENGTH) return 'no-veins';
  const leastLopsided = noise < FAINT.smoothNoise ? FAINT.lopsidedIfSmooth : FAINT.lopsidedIfNoisy;
  if (strength < FAINT.strength && !(lopsided >= leastLopsided)) return 'no-veins';
  return clarity >= LEAST_CLARITY ? undefined : 'too-noisy';
}

export function veinFault(measures: VeinMeasures): RefusalReason | undefined {
  const fault = patternFault(measures);
  return fault !== undefined && measures.saturated > SATURATED.share ? 'overexposed' : fault;
}

/** A whole number from 0 to 100. Shading without veins is clear but not lopsided, so the lesser of the two counts. */
export function qualityOf({ clarity, lopsided }: VeinMeasures): number {
  const excess = Math.min(clarity - LEAST_CLARITY, 2 * (lopsided - 1));
  return excess > 0 ? Math.round(100 * (1 - Math.exp(-excess / CLARITY_SCALE))) : 0;
}

/** What to tell the person about a usable capture, or null if it is good. */
export function qualityAdvice(quality: number): string | null {
  return quality < DOUBTFUL_QUALITY
    ? 'The veins are faint. Make a fist, check the focus, and keep the skin bright but not white.'
    : null;
}
