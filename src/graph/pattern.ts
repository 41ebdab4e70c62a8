import type { Placement } from '../image/map-grid.js';
import type { VeinMaps } from '../image/vein-map.js';
import { buildGraph } from './build.js';
import type { VeinGraph } from './vein-graph.js';

/** Raise it with any change, to the shipped finder or vein mapper too, that alters the pattern of an image: galleries then reindex. */
export const EXTRACTOR_VERSION = 7;

/** A hand's veins, before the graph network has seen them. */
export interface VeinPattern extends VeinMaps {
  readonly graph: VeinGraph;
  readonly placement: Placement;
  /** From 0 (barely usable) to 100. */
  readonly quality: number;
  /** Only in a fused pattern: the mean plainness of its captures. */
  readonly partsPlainness?: number;
  /** Of a fused pattern: how many of its captures lay as an earlier one did. */
  readonly repeatedPoses?: number;
}

export function patternOf(
  { veins, descriptors, coarse }: VeinMaps,
  placement: Placement,
  quality: number,
): VeinPattern {
  return { veins, descriptors, coarse, graph: buildGraph(veins), placement, quality };
}
