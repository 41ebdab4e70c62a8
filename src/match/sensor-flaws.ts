/** Dust and pixel gain are the same in every capture, and line up whenever a warp leaves the picture where it was. */
import { HAND_FRAME, onSensor, type Placement } from '../image/hand-frame.js';
import { type Point, ramp } from '../image/plane.js';
import type { Agreement } from './agreement.js';
import { applyWarp, type Warp } from './warp.js';

/** Points across the frame at which the hand's movement is measured. */
const PROBES = [0.3, 0.5, 0.7].flatMap((x) => [0.3, 0.5, 0.7].map((y): Point => [x * HAND_FRAME, y * HAND_FRAME]));

/** Flaws no longer overlap after a movement of the first, in frame pixels, and fully overlap below the second. */
const OVERLAP = [3.5, 2] as const;

/** The correlation that flaws could account for in a capture of quality 100, and in one of quality 0. */
const FLAW_SHARE = { best: 0.2, worst: 0.85 };

/** Flaws agree alike in all directions, and veins mostly in one: from the first share of crosswise agreement to the second. */
const ISOTROPY = [0.3, 0.42] as const;

interface Placed {
  readonly placement: Placement;
  readonly quality: number;
}

/** How much of the correlation under this warp may be the sensor's own. */
export function sensorShare(a: Placed, b: Placed, warp: Warp, { correlation, crosswise }: Agreement): number {
  let squares = 0;
  for (const point of PROBES) {
    const [from, to] = [onSensor(a.placement, point), onSensor(b.placement, applyWarp(warp, ...point))];
    squares += (to[0] - from[0]) ** 2 + (to[1] - from[1]) ** 2;
  }
  const stillness = ramp(Math.sqrt(squares / PROBES.length) / a.placement.scale, ...OVERLAP);
  const quality = Math.min(a.quality / 100, b.quality / 100, 1 - ramp(crosswise / correlation, ...ISOTROPY));
  return stillness * (FLAW_SHARE.worst + quality * (FLAW_SHARE.best - FLAW_SHARE.worst));
}
