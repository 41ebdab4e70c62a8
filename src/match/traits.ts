/** What one pattern tells of how well impostors will agree with it by chance. */
import { CELL_SIDE } from '../image/map-grid.js';
import { areaOf, CELL_SIZE, DESCRIPTOR_SIZE, type VeinMaps } from '../image/vein-map.js';

export const TRAIT_COUNT = 2;

const ROW = (CELL_SIDE / 2) * CELL_SIZE;

/** The mean squared slope over the mean square. Broad patterns have fewer parts that can disagree. */
function finenessOf(coarse: Int8Array): number {
  let slopes = 1;
  let squares = 1;
  for (let at = ROW; at < coarse.length - ROW; at += CELL_SIZE) {
    for (let k = at; k < at + DESCRIPTOR_SIZE; k++) {
      slopes += (coarse[k + CELL_SIZE] - coarse[k - CELL_SIZE]) ** 2 + (coarse[k + ROW] - coarse[k - ROW]) ** 2;
      squares += coarse[k] * coarse[k];
    }
  }
  return slopes / squares;
}

/** The logarithms of its fineness and of its area. No other trait that was tried helped on people held out. */
export const traitsOf = (maps: VeinMaps): number[] => [finenessOf(maps.coarse), areaOf(maps)].map(Math.log);
