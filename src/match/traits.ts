/** What one vein map tells of how well it will agree with impostors' maps by chance. */
import type { VeinPattern } from '../graph/pattern.js';
import { MAP_SIDE } from '../image/map-grid.js';
import { areaOf, skewnessOf } from '../image/vein-map.js';

export const TRAIT_COUNT = 11;

/** Lags in steps of a thinned map: up to 24 frame pixels, a vein's own surroundings, and from there to 60. */
const NEAR_LAGS = { stride: 2, from: 0, to: 6 };
const FAR_LAGS = { stride: 4, from: 3, to: 7.5 };

/** Σ ρ(lag)². By Bartlett's formula, the variance of a chance correlation grows with it. */
function correlationArea(veins: Int8Array, { stride, from, to }: typeof NEAR_LAGS): number {
  const side = MAP_SIDE / stride;
  const thinned = new Int32Array(side * side);
  for (let y = 0, i = 0; y < side; y++)
    for (let x = 0; x < side; x++) thinned[i++] = veins[stride * (y * MAP_SIDE + x)];
  const covariance = (lag: number): number => {
    let sum = 0;
    for (let i = lag; i < thinned.length; i++) sum = (sum + Math.imul(thinned[i], thinned[i - lag])) | 0;
    return sum;
  };
  const [variance, reach] = [covariance(0) || 1, Math.floor(to)];
  let area = 1;
  for (let dy = 0; dy <= reach; dy++) {
    for (let dx = dy === 0 ? 1 : -reach; dx <= reach; dx++) {
      const lag = Math.hypot(dx, dy);
      // Neighbouring lags are alike, so every other one stands for two, each with its opposite.
      if (lag > from && lag <= to && (dx + dy) % 2 !== 0) area += 4 * (covariance(dy * side + dx) / variance) ** 2;
    }
  }
  return area;
}

/** Few training hands have a less skewed map, fewer nodes on a usual area, or a sparser map. Past that, each has a slope of its own. */
const UNUSUAL = { skewness: 0.6, nodes: 44, sparseness: 2.5 };

/** A sparse map is skewed, has broad veins, which count by this share, and is so although nothing hides the hand. */
const BREADTH_SHARE = 0.6;

/** The mapper's own estimate; how broad and how regular the veins are, how parallel, how fine, how much of the map they fill, how clear, and how many. */
export function traitsOf(pattern: VeinPattern): number[] {
  const { veins, graph, chance } = pattern;
  let [squares, xx, yy, xy] = [1, 1, 1, 0];
  for (let i = MAP_SIDE; i < veins.length - MAP_SIDE; i++) {
    if (veins[i] === 0) continue;
    const dx = veins[i + 1] - veins[i - 1];
    const dy = veins[i + MAP_SIDE] - veins[i - MAP_SIDE];
    squares += veins[i] * veins[i];
    xx += dx * dx;
    yy += dy * dy;
    xy += dx * dy;
  }
  const [breadth, skewness] = [Math.log(correlationArea(veins, NEAR_LAGS)), skewnessOf(veins)];
  const [nodes, area] = [1 + graph.x.length, areaOf(pattern)];
  return [
    chance,
    breadth,
    Math.log(correlationArea(veins, FAR_LAGS)),
    Math.hypot(xx - yy, 2 * xy) / (xx + yy),
    Math.log((xx + yy) / squares),
    Math.log(squares / veins.length),
    skewness,
    Math.log(nodes),
    Math.max(0, UNUSUAL.skewness - skewness),
    Math.max(0, Math.log((UNUSUAL.nodes * area) / nodes)),
    Math.max(0, skewness + BREADTH_SHARE * breadth + Math.log(Math.min(1, area)) - UNUSUAL.sparseness),
  ];
}
