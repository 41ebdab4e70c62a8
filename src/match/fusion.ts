/** Several captures of one hand as one pattern, in which veins add up and noise does not. */
import { buildGraph } from '../graph/build.js';
import type { VeinPattern } from '../graph/pattern.js';
import { finenessOf } from '../image/fineness.js';
import { MAP_SIDE, toFrame, toMap } from '../image/map-grid.js';
import { clamp } from '../image/plane.js';
import { veinAt } from '../image/vein-map.js';
import { applyWarp, type Warp } from './warp.js';

export interface Registered {
  readonly pattern: VeinPattern;
  /** From the anchor's frame to this pattern's. */
  readonly warp: Warp;
}

export function fusePatterns(anchor: VeinPattern, others: readonly Registered[]): VeinPattern {
  const sum = Float32Array.from(anchor.veins);
  for (const { pattern, warp } of others) {
    for (let i = 0; i < sum.length; i++) {
      const [x, y] = applyWarp(warp, toFrame(i % MAP_SIDE), toFrame(Math.floor(i / MAP_SIDE)));
      sum[i] += veinAt(pattern.veins, toMap(x), toMap(y));
    }
  }
  const energy = (values: Int8Array | Float32Array): number => Math.hypot(...values);
  const gain = energy(anchor.veins) / energy(sum);
  const veins = Int8Array.from(sum, (value) => clamp(Math.round(gain * value), -127, 127));
  const { placement, quality } = anchor;
  return { veins, graph: buildGraph(veins), placement, quality, fineness: finenessOf(veins) };
}
