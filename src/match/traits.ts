/** What one pattern tells of how well impostors will agree with it by chance. */
import { veinDirection } from '../graph/hand-axes.js';
import type { VeinPattern } from '../graph/pattern.js';
import { CELL_SIDE, MAP_SIDE } from '../image/map-grid.js';
import { areaOf, CELL_SIZE, DESCRIPTOR_SIZE, FULL_CONFIDENCE, type VeinMaps } from '../image/vein-map.js';

export const TRAIT_COUNT = 4;

/** The vein map is dimmed near a covering and the outline, so only pixels count whose blurred confidence reaches this. */
const CLEAR = 0.95 * FULL_CONFIDENCE;

/** The vein map's kurtosis over that of noise. One warp can lay a few strong veins on any other few. */
function sparsenessOf({ veins, coarse }: VeinMaps): number {
  let count = 1;
  let squares = 1;
  let fourths = 1;
  for (let y = 0, i = 0; y < MAP_SIDE; y++) {
    for (let x = 0; x < MAP_SIDE; x++, i++) {
      if (coarse[((y >> 2) * (CELL_SIDE / 2) + (x >> 2)) * CELL_SIZE + DESCRIPTOR_SIZE] < CLEAR) continue;
      const square = veins[i] * veins[i];
      count++;
      squares += square;
      fourths += square * square;
    }
  }
  return (count * fourths) / (3 * squares * squares);
}

/**
 * Its sparseness, its area, how parallel its veins run, and whether it is fused and so cleaner. No other trait that was
 * tried helped on people held out.
 */
export function traitsOf(pattern: VeinMaps & Pick<VeinPattern, 'isFused'>): number[] {
  const parallelism = Math.hypot(...veinDirection(pattern.veins));
  return [sparsenessOf(pattern), Math.log(areaOf(pattern)), parallelism, Number(pattern.isFused ?? false)];
}
