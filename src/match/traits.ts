/** What one pattern tells of how well impostors will agree with it by chance. */
import type { VeinPattern } from '../graph/pattern.js';
import { CELL_SIDE, MAP_SIDE } from '../image/map-grid.js';
import { CELL_SIZE, DESCRIPTOR_SIZE, FULL_CONFIDENCE, type VeinMaps } from '../image/vein-map.js';

export const TRAIT_COUNT = 3;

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

/** The mean squared slope of the coarse descriptors over their mean square. A smooth pattern has few independent parts. */
function detailOf(coarse: Int8Array): number {
  const row = (CELL_SIDE / 2) * CELL_SIZE;
  let slopes = 1;
  let squares = 1;
  for (let cell = row; cell < coarse.length - row; cell += CELL_SIZE) {
    for (let i = cell; i < cell + DESCRIPTOR_SIZE; i++) {
      slopes += (coarse[i + CELL_SIZE] - coarse[i - CELL_SIZE]) ** 2 + (coarse[i + row] - coarse[i - row]) ** 2;
      squares += coarse[i] * coarse[i];
    }
  }
  return slopes / squares;
}

/** Makes the detail vary about as much among hands as the other traits, so that the fit shrinks all slopes alike. */
const DETAIL_GAIN = 4.5;

/** Its sparseness, its detail, and whether it is fused and so cleaner. No other trait that was tried helped on people held out. */
export function traitsOf(pattern: VeinPattern): number[] {
  return [sparsenessOf(pattern), DETAIL_GAIN * Math.log(detailOf(pattern.coarse)), Number(pattern.isFused ?? false)];
}
