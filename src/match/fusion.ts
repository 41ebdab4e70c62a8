/** Several captures of one hand as one pattern, in which veins add up and noise does not. */
import { patternOf } from '../graph/pattern.js';
import { MAP_SIDE } from '../image/map-grid.js';
import { clamp } from '../image/plane.js';
import { finenessOf } from '../image/sharpness.js';
import { warpMap } from './agreement.js';
import type { Placed } from './sensor-marks.js';
import { applyWarp, type Warp, warpThrough } from './warp.js';

export interface Registered {
  readonly pattern: Placed;
  /** From the anchor's frame to this pattern's. */
  readonly warp: Warp;
}

/** A capture whose veins are less fine than this share of the anchor's is blurred, and would only blur the sum. */
const LEAST_FINENESS = 0.9;

function energyOf(values: Int8Array | Float32Array): number {
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += values[i] * values[i];
  return sum;
}

/** The maps are added by their quality, in the anchor's frame and over its skin, and scaled back to its energy. */
export function fusePatterns(anchor: Placed, others: readonly Registered[]): Placed {
  const [sum, warped] = [new Float32Array(anchor.veins), new Float32Array(MAP_SIDE * MAP_SIDE)];
  const [toSensor, fineness] = [[...anchor.toSensor], finenessOf(anchor.veins)];
  for (const { pattern, warp } of others) {
    if (finenessOf(pattern.veins) < LEAST_FINENESS * fineness) continue;
    const weight = (pattern.quality + 1) / (anchor.quality + 1);
    warpMap(anchor.veins, pattern.veins, warp, warped);
    for (let i = 0; i < sum.length; i++) sum[i] += weight * warped[i];
    for (const onward of pattern.toSensor)
      toSensor.push(warpThrough((point) => applyWarp(onward, ...applyWarp(warp, ...point))));
  }
  const [gain, veins] = [Math.sqrt(energyOf(anchor.veins) / energyOf(sum)), new Int8Array(sum.length)];
  for (let i = 0; i < sum.length; i++) veins[i] = clamp(Math.round(gain * sum[i]), -127, 127);
  return { ...patternOf(veins, anchor.placement, anchor.quality), toSensor };
}
