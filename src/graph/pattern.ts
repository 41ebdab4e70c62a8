import type { Placement } from '../image/map-grid.js';
import { buildGraph } from './build.js';
import type { VeinGraph } from './vein-graph.js';

/** Raise it with any change, the shipped finder's too, that alters the pattern of an image: galleries then reindex. */
export const EXTRACTOR_VERSION = 2;

/** A hand's veins, before any network has seen them. */
export interface VeinPattern {
  /** The vein map. */
  readonly veins: Int8Array;
  readonly graph: VeinGraph;
  readonly placement: Placement;
  /** From 0 (barely usable) to 100. */
  readonly quality: number;
}

export function patternOf(veins: Int8Array, placement: Placement, quality: number): VeinPattern {
  return { veins, graph: buildGraph(veins), placement, quality };
}
