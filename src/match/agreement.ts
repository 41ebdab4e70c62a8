/** How well two vein maps agree under a warp. */
import { HAND_RADIUS, MAP_SIDE, toFrame, toMap } from '../image/map-grid.js';
import { veinAt } from '../image/vein-map.js';
import { inRadii, type Warp } from './warp.js';

export interface Agreement {
  /** Normalised by the whole of both maps, so that veins outside the overlap count against the match. */
  readonly correlation: number;
  /** The share of the maps that overlaps. The correlation over that alone is higher by its inverse. */
  readonly overlap: number;
  /**
   * The share of the gradients that agrees in the direction where least does, from 0 to 0.5. Any two hands have
   * lengthwise veins that line up; only one hand's crosswise veins line up as well.
   */
  readonly crosswise: number;
}

/** The second map on the first one's grid. Reused, because a comparison must not cost allocations. */
const warped = new Float32Array(MAP_SIDE * MAP_SIDE);

/** The maps are smooth enough to be compared on the black squares of a chessboard, at half the cost. */
const CHESSBOARD = 2;

/** Lays the second map on the first one's grid, or only where the first has skin: at every pixel, or every `stride`th. */
export function warpMap(a: Int8Array | undefined, b: Int8Array, w: Warp, target: Float32Array, stride = 1): void {
  for (let row = 0; row < MAP_SIDE; row++) {
    const v = inRadii(toFrame(row));
    const [x0, x1] = [w[0] + v * (w[2] + v * w[5]), w[1] + v * w[4]];
    const [y0, y1] = [w[6] + v * (w[8] + v * w[11]), w[7] + v * w[10]];
    for (let column = row % stride; column < MAP_SIDE; column += stride) {
      const i = row * MAP_SIDE + column;
      const u = inRadii(toFrame(column));
      const onSkin = a === undefined || a[i] !== 0 || (column > 0 && a[i - 1] !== 0);
      target[i] = onSkin ? veinAt(b, toMap(x0 + u * (x1 + u * w[3])), toMap(y0 + u * (y1 + u * w[9]))) : 0;
    }
  }
}

export function agreementOf(a: Int8Array, b: Int8Array, w: Warp): Agreement {
  warpMap(a, b, w, warped, CHESSBOARD);
  let [product, energyA, energyB, coveredA, coveredB] = [0, 0, 0, 0, 0];
  let [xx, yy, xy, slopesA, slopesB] = [0, 0, 0, 0, 0];
  for (let row = 1; row < MAP_SIDE - 1; row++) {
    for (let i = row * MAP_SIDE + 2 - (row % 2); i < (row + 1) * MAP_SIDE - 1; i += CHESSBOARD) {
      energyA += a[i] * a[i];
      energyB += b[i] * b[i];
      if (warped[i] === 0) continue;
      product += a[i] * warped[i];
      coveredA += a[i] * a[i];
      coveredB += warped[i] * warped[i];
      // Gradients along the two diagonals, which stay on black squares.
      const ax = a[i + MAP_SIDE + 1] - a[i - MAP_SIDE - 1];
      const ay = a[i + MAP_SIDE - 1] - a[i - MAP_SIDE + 1];
      const bx = warped[i + MAP_SIDE + 1] - warped[i - MAP_SIDE - 1];
      const by = warped[i + MAP_SIDE - 1] - warped[i - MAP_SIDE + 1];
      xx += ax * bx;
      yy += ay * by;
      xy += ax * by + ay * bx;
      slopesA += ax * ax + ay * ay;
      slopesB += bx * bx + by * by;
    }
  }
  const areaGrowth = Math.abs(w[1] * w[8] - w[2] * w[7]) / HAND_RADIUS ** 2;
  const whole = Math.sqrt(energyA * Math.max(coveredB, energyB / areaGrowth));
  return {
    correlation: product / whole || 0,
    overlap: Math.sqrt(coveredA * coveredB) / whole || 1,
    // The smaller eigenvalue of Σ ∇a ∇bᵀ, made symmetric and normalised.
    crosswise: (xx + yy - Math.hypot(xx - yy, xy)) / (2 * Math.sqrt(slopesA * slopesB)) || 0,
  };
}
