/** What one pattern tells of how well impostors will agree with it by chance. */
import type { VeinPattern } from '../graph/pattern.js';
import { CELL_SIZE, DESCRIPTOR_SIZE, detailOf, FULL_CONFIDENCE } from '../image/vein-map.js';

export const TRAIT_COUNT = 2;

/** Descriptors are dimmed near a covering and the outline, so only cells count whose confidence reaches this. */
const CLEAR = 0.95 * FULL_CONFIDENCE;

/** The kurtosis of the descriptors' lengths: 1 where all cells count alike in a correlation, and more where a few rule it. */
function sparsenessOf(descriptors: Int8Array): number {
  let count = 0;
  let squares = 0;
  let fourths = 0;
  for (let at = 0; at < descriptors.length; at += CELL_SIZE) {
    if (descriptors[at + DESCRIPTOR_SIZE] < CLEAR) continue;
    let square = 0;
    for (let i = at; i < at + DESCRIPTOR_SIZE; i++) square += descriptors[i] * descriptors[i];
    count++;
    squares += square;
    fourths += square * square;
  }
  return (count * fourths + 1) / (squares * squares + 1);
}

/**
 * These powers told impostors' level best among training people and synthetic hands. A usual hand's plainness is `gain`,
 * at which the fit shrinks its slope little.
 */
const PLAINNESS = { sparseness: 3, detail: -4, usualSparseness: 1.7, usualDetail: 4.2, gain: 3 };

/** A few strong, smooth veins have few independent parts, and one warp can lay them on any other few. */
export const plainnessOf = (descriptors: Int8Array): number =>
  PLAINNESS.gain *
  (sparsenessOf(descriptors) / PLAINNESS.usualSparseness) ** PLAINNESS.sparseness *
  (detailOf(descriptors) / PLAINNESS.usualDetail) ** PLAINNESS.detail;

/**
 * Its plainness, and whether it is fused. Fusion takes noise away, which would make the same hand seem plainer. A pattern
 * that is richer than usual earns nothing, since its rarest impostors get as far as a usual one's.
 */
export function traitsOf({ descriptors, partsPlainness }: VeinPattern): number[] {
  return [Math.max(partsPlainness ?? plainnessOf(descriptors), PLAINNESS.gain), Number(partsPlainness !== undefined)];
}
