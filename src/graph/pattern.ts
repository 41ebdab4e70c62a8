import type { Placement } from '../image/hand-frame.js';
import type { VeinGraph } from './vein-graph.js';

/** A hand's veins, before any network has seen them. */
export interface VeinPattern {
  /** The vein map. */
  readonly veins: Int8Array;
  readonly graph: VeinGraph;
  readonly placement: Placement;
  /** From 0 (barely usable) to 100. */
  readonly quality: number;
  /** About 1; see `finenessOf`. */
  readonly fineness: number;
}
