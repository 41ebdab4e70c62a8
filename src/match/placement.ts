/** Where a pattern's captures lay on the sensor. */
import type { VeinPattern } from '../graph/pattern.js';
import { FRAME_CENTRE, HAND_FRAME, onSensor, type Placement } from '../image/map-grid.js';
import type { Point } from '../image/plane.js';
import { applyWarp, inverseOf, scaleOf, similarity, type Warp, warpThrough } from './warp.js';

export interface Placed extends VeinPattern {
  /** From the pattern's frame to the sensor's pixels, for each capture that it was fused from. */
  readonly toSensor: readonly Warp[];
}

export function sensorWarp(placement: Placement): Warp {
  const centre: Point = [FRAME_CENTRE, FRAME_CENTRE];
  return similarity(centre, onSensor(placement, centre), placement.scale, 0);
}

/** From one frame to another, given their warps to the sensor, if the picture has not moved. */
export function inPlaceWarp(from: Warp, to: Warp): Warp {
  const back = inverseOf(to);
  return warpThrough((point) => applyWarp(back, ...applyWarp(from, ...point)));
}

/** Points across the frame at which the hand's movement is measured. */
const PROBES = [0.3, 0.5, 0.7].flatMap((x) => [0.3, 0.5, 0.7].map((y): Point => [x * HAND_FRAME, y * HAND_FRAME]));

/** How far the hand moved on the sensor, in frame pixels. `between` leads from the first frame to the second, if they differ. */
export function movementOf(from: Warp, to: Warp, between?: Warp): number {
  const squares = PROBES.reduce((sum, point) => {
    const [here, there] = [
      applyWarp(from, ...point),
      applyWarp(to, ...(between ? applyWarp(between, ...point) : point)),
    ];
    return sum + (here[0] - there[0]) ** 2 + (here[1] - there[1]) ** 2;
  }, 0);
  return Math.sqrt(squares / PROBES.length) / scaleOf(from);
}

/** About a millimetre and a half. A hand that is held still stays within it, and one that is presented anew seldom does. */
const SAME_POSE = 3;

/** How many of the captures that a pattern was fused from lay as an earlier one did. */
export function repeatedPoses({ toSensor }: Placed): number {
  return toSensor.filter((pose, k) => toSensor.slice(0, k).some((earlier) => movementOf(earlier, pose) < SAME_POSE))
    .length;
}
