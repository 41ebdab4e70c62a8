/** How well two vein maps agree under a warp. */
import { HAND_FRAME, HAND_RADIUS, onSensor, type Placement } from '../image/hand-frame.js';
import { MAP_SIDE, toFrame, toMap } from '../image/map-grid.js';
import { type Point, ramp } from '../image/plane.js';
import { veinAt } from '../image/vein-map.js';
import { applyWarp, inRadii, type Warp } from './warp.js';

function energyOf(veins: Int8Array): number {
  let energy = 0;
  for (let i = 0; i < veins.length; i++) energy += veins[i] * veins[i];
  return energy;
}

/** Normalised by the whole of both maps, so that veins outside the overlap count against the match. */
export function correlation(a: Int8Array, b: Int8Array, w: Warp): number {
  let product = 0;
  let covered = 0;
  for (let row = 0; row < MAP_SIDE; row++) {
    const v = inRadii(toFrame(row));
    const [x0, x1, y0, y1] = [
      w[0] + v * (w[2] + v * w[5]),
      w[1] + v * w[4],
      w[6] + v * (w[8] + v * w[11]),
      w[7] + v * w[10],
    ];
    for (let column = 0; column < MAP_SIDE; column++) {
      const here = a[row * MAP_SIDE + column];
      if (here === 0) continue;
      const u = inRadii(toFrame(column));
      const there = veinAt(b, toMap(x0 + u * (x1 + u * w[3])), toMap(y0 + u * (y1 + u * w[9])));
      product += here * there;
      covered += there * there;
    }
  }
  const area = Math.abs(w[1] * w[8] - w[2] * w[7]) / HAND_RADIUS ** 2;
  return product / Math.sqrt(energyOf(a) * Math.max(covered, energyOf(b) / area)) || 0;
}

/** Points across the frame at which the hand's movement is measured. */
const PROBES: Point[] = [0.3, 0.5, 0.7].flatMap((x) =>
  [0.3, 0.5, 0.7].map((y): Point => [x * HAND_FRAME, y * HAND_FRAME]),
);

/** Flaws of the sensor still overlap after a movement of the first, in frame pixels, and no longer after the second. */
const FLAW_OVERLAP = [3, 1.5] as const;

/**
 * From 0 to 1: how nearly the warp leaves the picture where it was on the sensor, in rows or in columns. Dust, pixel
 * gain and column stripes line up under such a warp whoever's hand it is.
 */
export function stillness(a: Placement, b: Placement, warp: Warp): number {
  let [x, y] = [0, 0];
  for (const point of PROBES) {
    const [from, to] = [onSensor(a, point), onSensor(b, applyWarp(warp, ...point))];
    x += (to[0] - from[0]) ** 2;
    y += (to[1] - from[1]) ** 2;
  }
  return ramp(Math.sqrt(Math.min(x, y) / PROBES.length) / a.scale, ...FLAW_OVERLAP);
}
