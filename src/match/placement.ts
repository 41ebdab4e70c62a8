/** Where a pattern's capture lay on the sensor. */
import { FRAME_CENTRE, HAND_FRAME, onSensor, type Placement } from '../image/map-grid.js';
import type { Point } from '../image/plane.js';
import { applyWarp, composed, inverseOf, similarity, type Warp } from './warp.js';

function sensorWarp(placement: Placement): Warp {
  const centre: Point = [FRAME_CENTRE, FRAME_CENTRE];
  return similarity(centre, onSensor(placement, centre), placement.scale, 0);
}

/** From one capture's frame to another's, if the picture has not moved. */
export const inPlaceWarp = (from: Placement, to: Placement): Warp =>
  composed(sensorWarp(from), inverseOf(sensorWarp(to)));

/** A capture of a hand, with the warp from the anchor's frame to its own. */
export interface Pose {
  readonly placement: Placement;
  readonly warp: Warp;
}

/** Points across the frame at which the hand's movement is measured. */
const PROBES = [0.3, 0.5, 0.7].flatMap((x) => [0.3, 0.5, 0.7].map((y): Point => [x * HAND_FRAME, y * HAND_FRAME]));

/** How far the hand moved on the sensor, in frame pixels. */
function movementOf(from: Pose, to: Pose): number {
  const squares = PROBES.reduce((sum, point) => {
    const [here, there] = [from, to].map(({ placement, warp }) => onSensor(placement, applyWarp(warp, ...point)));
    return sum + (here[0] - there[0]) ** 2 + (here[1] - there[1]) ** 2;
  }, 0);
  return Math.sqrt(squares / PROBES.length) / from.placement.scale;
}

/** Under a millimetre. Of the training people's separate presentations, fewer than 2 pairs in 100 lie this close. */
const SAME_POSE = 1.5;

/** How many of a hand's captures lay as an earlier one did. */
export function repeatedPoses(poses: readonly Pose[]): number {
  return poses.filter((pose, k) => poses.slice(0, k).some((earlier) => movementOf(earlier, pose) < SAME_POSE)).length;
}
