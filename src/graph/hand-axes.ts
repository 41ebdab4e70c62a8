/** The hand's own frame: where the middle of its skin lies, and along which line it is stretched out. */
import { CELL_SIDE, fromCell, HAND_RADIUS, MAP_SIDE, toMap } from '../image/map-grid.js';
import { wideBlur } from '../image/opencv.js';
import { type Plane, type Point, sampleAt } from '../image/plane.js';
import { confidenceOf, type VeinMaps } from '../image/vein-map.js';

export type Maps = Pick<VeinMaps, 'veins' | 'descriptors'>;

export interface HandAxes {
  /** In frame pixels. */
  readonly centre: Point;
  /** Of the line from the wrist to the knuckles, in radians. Which end is which is not known: a cuff can swap them. */
  readonly angle: number;
}

/** In frame pixels squared: a skin's second moment of this size counts as much as veins that all run one way. */
const OUTLINE_MOMENT = HAND_RADIUS ** 2 / 2;

/** The cosine and the sine of twice the veins' main direction, times the share of them that have it. */
function veinDirection(veins: Int8Array): Point {
  let cos = 0;
  let sin = 0;
  let energy = 1;
  for (let at = MAP_SIDE; at < veins.length - MAP_SIDE; at++) {
    const gx = veins[at + 1] - veins[at - 1];
    const gy = veins[at + MAP_SIDE] - veins[at - MAP_SIDE];
    cos += gy * gy - gx * gx;
    sin -= 2 * gx * gy;
    energy += gx * gx + gy * gy;
  }
  return [cos / energy, sin / energy];
}

/** Veins and outline both run along the hand, and they err on different captures. */
export function handAxes({ veins, descriptors }: Maps): HandAxes {
  const sums = { area: 1e-6, x: 0, y: 0, cos: 0, sin: 0 };
  confidenceOf(descriptors).data.forEach((confidence, cell) => {
    const x = fromCell(cell % CELL_SIDE);
    const y = fromCell(Math.floor(cell / CELL_SIDE));
    sums.area += confidence;
    sums.x += confidence * x;
    sums.y += confidence * y;
    sums.cos += confidence * (x * x - y * y);
    sums.sin += confidence * 2 * x * y;
  });
  const x = sums.x / sums.area;
  const y = sums.y / sums.area;
  const [veinCos, veinSin] = veinDirection(veins);
  const cos = veinCos + (sums.cos / sums.area - (x * x - y * y)) / OUTLINE_MOMENT;
  const sin = veinSin + (sums.sin / sums.area - 2 * x * y) / OUTLINE_MOMENT;
  return { centre: [x, y], angle: Math.atan2(sin, cos) / 2 };
}

/** A grid over one half of the hand, finer across the veins than along them. Steps are in frame pixels. */
const OVERVIEW = { along: { count: 6, step: 14 }, across: { count: 17, step: 10 } };

/** In map pixels: about the error of the axes. */
const OVERVIEW_SIGMA = 3.4;

export const OVERVIEW_SIZE = OVERVIEW.along.count * OVERVIEW.across.count;

/**
 * The blurred vein map in the hand's frame, of unit length, each point summed with the one opposite. It needs no
 * skeleton, so it holds where veins are too faint for steady nodes.
 */
export function overviewOf(veins: Plane, { centre, angle }: HandAxes): Float32Array {
  const blurred = wideBlur(veins, OVERVIEW_SIGMA, 2);
  const overview = Float32Array.from({ length: OVERVIEW_SIZE }, (_, k) => {
    const along = (Math.floor(k / OVERVIEW.across.count) + 0.5) * OVERVIEW.along.step;
    const across = ((k % OVERVIEW.across.count) - (OVERVIEW.across.count - 1) / 2) * OVERVIEW.across.step;
    const dx = along * Math.cos(angle) - across * Math.sin(angle);
    const dy = along * Math.sin(angle) + across * Math.cos(angle);
    const valueAt = (side: number): number =>
      sampleAt(blurred, toMap(centre[0] + side * dx), toMap(centre[1] + side * dy));
    return valueAt(1) + valueAt(-1);
  });
  const length = Math.hypot(...overview) || 1;
  return overview.map((value) => value / length);
}
