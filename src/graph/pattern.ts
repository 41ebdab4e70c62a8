import type { Placement } from '../image/map-grid.js';
import type { VeinMaps } from '../image/vein-map.js';
import { buildGraph } from './build.js';
import type { VeinGraph } from './vein-graph.js';

/** Raise it with any change, to the shipped finder or vein mapper too, that alters the pattern of an image: galleries then reindex. */
export const EXTRACTOR_VERSION = 3;

/** A hand's veins, before the graph network has seen them. */
export interface VeinPattern extends VeinMaps {
  readonly graph: VeinGraph;
  readonly placement: Placement;
  /** From 0 (barely usable) to 100. */
  readonly quality: number;
  /** The capture had bands or stripes, which may have left lines in the map. */
  readonly hadBands?: boolean;
}

export function patternOf(
  { veins, descriptors, chance }: VeinMaps,
  placement: Placement,
  quality: number,
): VeinPattern {
  return { veins, descriptors, chance, graph: buildGraph(veins), placement, quality };
}
