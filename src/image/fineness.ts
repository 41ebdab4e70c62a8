/**
 * How fine a vein map's pattern is. Two maps of a few long, broad veins correlate far better by chance than two of
 * many short, thin ones: by Bartlett's formula the variance of a chance correlation grows with Σ ρ(lag)².
 */
import { MAP_SIDE } from './map-grid.js';

/** Every other pixel is enough, and lags up to this many of those: 24 frame pixels, past which ρ is mostly noise. */
const STRIDE = 2;
const LONGEST_LAG = 6;

/** Σ ρ² of a typical clear capture, whose fineness is therefore 1. */
const TYPICAL_AREA = 8;

/** Only noise is finer, and it must not be rewarded. */
const MAX_FINENESS = 1.5;

export function finenessOf(veins: Int8Array): number {
  const side = MAP_SIDE / STRIDE;
  const coarse = Int8Array.from(
    { length: side * side },
    (_, i) => veins[STRIDE * (Math.floor(i / side) * MAP_SIDE + (i % side))],
  );
  const covariance = (lag: number): number => {
    let sum = 0;
    for (let i = lag; i < coarse.length; i++) sum += coarse[i] * coarse[i - lag];
    return sum;
  };
  const variance = covariance(0) || 1;
  let area = 1;
  for (let dy = 0; dy <= LONGEST_LAG; dy++) {
    for (let dx = dy === 0 ? 1 : -LONGEST_LAG; dx <= LONGEST_LAG; dx++) {
      if (Math.hypot(dx, dy) <= LONGEST_LAG) area += 2 * (covariance(dy * side + dx) / variance) ** 2;
    }
  }
  return Math.min(MAX_FINENESS, Math.sqrt(TYPICAL_AREA / area));
}
