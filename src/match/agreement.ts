/** How well two vein maps agree under a warp. */
import { HAND_RADIUS } from '../image/hand-frame.js';
import { MAP_SIDE, toFrame, toMap } from '../image/map-grid.js';
import { veinAt } from '../image/vein-map.js';
import { inRadii, type Warp } from './warp.js';

export interface Agreement {
  /** Normalised by the whole of both maps, so that veins outside the overlap count against the match. */
  readonly correlation: number;
  /**
   * The share of the gradients that agrees in the direction where least does, from 0 to 0.5. Any two hands have
   * lengthwise veins that line up; only one hand's crosswise veins line up as well.
   */
  readonly crosswise: number;
}

/** The second map on the first one's grid. Reused, because a comparison must not cost allocations. */
const warped = new Float32Array(MAP_SIDE * MAP_SIDE);

function warpInto(a: Int8Array, b: Int8Array, w: Warp): void {
  for (let row = 0, i = 0; row < MAP_SIDE; row++) {
    const v = inRadii(toFrame(row));
    const [x0, x1] = [w[0] + v * (w[2] + v * w[5]), w[1] + v * w[4]];
    const [y0, y1] = [w[6] + v * (w[8] + v * w[11]), w[7] + v * w[10]];
    for (let column = 0; column < MAP_SIDE; column++, i++) {
      const u = inRadii(toFrame(column));
      const onSkin = a[i] !== 0 || (column > 0 && a[i - 1] !== 0);
      warped[i] = onSkin ? veinAt(b, toMap(x0 + u * (x1 + u * w[3])), toMap(y0 + u * (y1 + u * w[9]))) : 0;
    }
  }
}

function correlation(a: Int8Array, b: Int8Array, w: Warp): number {
  let [product, energyA, energyB, covered] = [0, 0, 0, 0];
  for (let i = 0; i < a.length; i++) {
    product += a[i] * warped[i];
    energyA += a[i] * a[i];
    energyB += b[i] * b[i];
    covered += warped[i] * warped[i];
  }
  const areaGrowth = Math.abs(w[1] * w[8] - w[2] * w[7]) / HAND_RADIUS ** 2;
  return product / Math.sqrt(energyA * Math.max(covered, energyB / areaGrowth)) || 0;
}

/** The smaller eigenvalue of Σ ∇a ∇bᵀ, made symmetric and normalised. */
function crosswise(a: Int8Array): number {
  let [xx, yy, xy, energyA, energyB] = [0, 0, 0, 0, 0];
  for (let i = MAP_SIDE; i < a.length - MAP_SIDE; i++) {
    if (warped[i] === 0) continue;
    const ax = a[i + 1] - a[i - 1];
    const ay = a[i + MAP_SIDE] - a[i - MAP_SIDE];
    const bx = warped[i + 1] - warped[i - 1];
    const by = warped[i + MAP_SIDE] - warped[i - MAP_SIDE];
    xx += ax * bx;
    yy += ay * by;
    xy += ax * by + ay * bx;
    energyA += ax * ax + ay * ay;
    energyB += bx * bx + by * by;
  }
  return (xx + yy - Math.hypot(xx - yy, xy)) / (2 * Math.sqrt(energyA * energyB)) || 0;
}

export function agreementOf(a: Int8Array, b: Int8Array, warp: Warp): Agreement {
  warpInto(a, b, warp);
  return { correlation: correlation(a, b, warp), crosswise: crosswise(a) };
}
