/** A capture's quality, and the advice that goes with a usable one. */
import { MAP_SIDE } from './map-grid.js';
import { clamp, quantilesAt } from './plane.js';
import type { Ridges } from './ridges.js';
import { areaOf, detailOf, type VeinMaps } from './vein-map.js';

/**
 * A robust regression of genuine pairs' log raw scores on the logarithms of their captures' traits, among training
 * people who were held out, clean and degraded, and synthetic open hands. At 0 a capture is expected to pass the
 * default threshold narrowly with a good one, and at 100 to reach three times that raw score.
 */
const QUALITY = { intercept: 166, area: 58, clarity: 25, fineness: 124, detail: 72, contrast: 13, noise: -42 };

/** The finest real veins reach this. What is finer still is cloth or noise, and earns nothing. */
const MOST_FINENESS = 0.38;

/** The mean squared slope over the mean square. Broad or blurred veins tell hands apart less well. */
function finenessOf(veins: Int8Array): number {
  let slopes = 1;
  let squares = 1;
  for (let i = MAP_SIDE; i < veins.length - MAP_SIDE; i++) {
    slopes += (veins[i + 1] - veins[i]) ** 2 + (veins[i + MAP_SIDE] - veins[i]) ** 2;
    squares += veins[i] * veins[i];
  }
  return Math.min(slopes / squares, MOST_FINENESS);
}

/** `noise` is the mean of the mapper's channel of fine detail, which is a logarithm already. */
export function qualityOf(maps: VeinMaps, { curvature, inner }: Ridges, clarity: number, noise: number): number {
  const [low, high] = quantilesAt(curvature, inner, [0.25, 0.75]);
  const quality =
    QUALITY.intercept +
    QUALITY.area * Math.log(areaOf(maps)) +
    QUALITY.clarity * Math.log(clarity) +
    QUALITY.fineness * Math.log(finenessOf(maps.veins)) +
    QUALITY.detail * Math.log(detailOf(maps.coarse)) +
    QUALITY.contrast * Math.log(high - low) +
    QUALITY.noise * noise;
  return Math.round(clamp(quality || 0, 0, 100));
}

/** Below this quality, genuine pairs begin to be rejected. */
const DOUBTFUL_QUALITY = 25;

/** A reference is used for years, so enrolment asks for more than a probe does. */
export const ENROLMENT_QUALITY = 10;

/** What to tell the person about a usable capture, or null if it is good. */
export function qualityAdvice(quality: number): string | null {
  return quality < DOUBTFUL_QUALITY
    ? 'Little of the veins shows. Make a fist, bare the back of the hand, check the focus, and keep the skin bright but not white.'
    : null;
}
