/** Which parts of the frame to believe. No outline, cuff or shadow may reach the vein map, even where the mask errs. */
import { FRAME_CENTRE, MAP_SIDE, MAP_STEP, toFrame } from './map-grid.js';
import type { Hessian } from './line-filter.js';
import { blur, distanceToZero } from './opencv.js';
import { drawPlane, type Plane, quantilesAt, ramp } from './plane.js';

/** The outline and the image's border are lines too. The map fades in between these depths, in frame pixels. */
const OUTLINE_FADE = [4, 14] as const;

/** Beyond these distances from the centre lie fingers and wrist, which move on their own. */
const RIM_FADE = [110, 98] as const;

/** Past this depth, and within this distance of the centre, in frame pixels, there is nothing but flat skin. */
const CORE = { depth: [16, 30], distance: [86, 66] } as const;

/**
 * Finger webs, cuffs and the hand's rounded edge can curve the image far more than faint veins do. Outside the core,
 * the map fades out where the curvature is between these multiples of the core's upper tenth.
 */
const RELIEF_FADE = [3, 1.5] as const;
const RELIEF_SIGMA = 1.2;

export interface SkinDepth {
  /** Each pixel's distance to the mask's outline, in frame pixels. */
  readonly depth: Float32Array;
  /** The pixels that the outline does not reach, and those in the middle of the hand. */
  readonly inner: Int32Array;
  readonly core: Int32Array;
}

const byDistance = (from: number, to: number): Float32Array =>
  drawPlane(MAP_SIDE, MAP_SIDE, (x, y) =>
    ramp(Math.hypot(toFrame(x) - FRAME_CENTRE, toFrame(y) - FRAME_CENTRE), from, to),
  ).data;

const [WITHIN_RIM, WITHIN_CORE] = [byDistance(...RIM_FADE), byDistance(...CORE.distance)];

export function skinDepth(skin: Uint8Array): SkinDepth {
  const depth = distanceToZero({ width: MAP_SIDE, height: MAP_SIDE, data: new Float32Array(skin) }).data;
  const [inner, core] = [new Int32Array(depth.length), new Int32Array(depth.length)];
  let [inners, cores] = [0, 0];
  for (let i = 0; i < depth.length; i++) {
    depth[i] *= MAP_STEP;
    if (depth[i] >= OUTLINE_FADE[1] && WITHIN_RIM[i] === 1) inner[inners++] = i;
    if (depth[i] >= CORE.depth[1] && WITHIN_CORE[i] === 1) core[cores++] = i;
  }
  return { depth, inner: inner.subarray(0, inners), core: core.subarray(0, cores) };
}

export function skinWeight({ depth, core }: SkinDepth, { xx, yy, xy }: Hessian): Plane {
  const data = new Float32Array(depth.length);
  for (let i = 0; i < data.length; i++)
    data[i] = Math.sqrt(xx.data[i] * xx.data[i] + yy.data[i] * yy.data[i] + 2 * xy.data[i] * xy.data[i]);
  const relief = blur({ ...xx, data }, RELIEF_SIGMA);
  const usual = quantilesAt(relief, core, [0.9])[0] || Infinity;
  for (let i = 0; i < data.length; i++) {
    const central = Math.min(ramp(depth[i], CORE.depth[0], CORE.depth[1]), WITHIN_CORE[i]);
    const calm = Math.max(central, ramp(relief.data[i] / usual, RELIEF_FADE[0], RELIEF_FADE[1]));
    data[i] = Math.min(ramp(depth[i], OUTLINE_FADE[0], OUTLINE_FADE[1]), WITHIN_RIM[i], calm);
  }
  return { ...xx, data };
}
