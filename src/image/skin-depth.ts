/** How far inside the finder's mask each pixel lies. Nothing outside the mask can reach a vein map. */
import { FRAME_CENTRE, MAP_SIDE, MAP_STEP, toFrame } from './map-grid.js';
import { distanceToZero } from './opencv.js';
import { drawPlane, type Plane, ramp } from './plane.js';

/** The outline and the image's border are lines too. The map fades in between these depths, in frame pixels. */
const OUTLINE_FADE = [3, 11] as const;

/** Beyond these distances from the centre lie fingers and wrist, which move on their own. */
const RIM_FADE = [110, 98] as const;

/** Past this depth, in frame pixels, the outline does not curve the image. */
const INNER_DEPTH = 14;

/** Past this depth, and within this distance of the centre, there is nothing but flat skin. */
const CORE = { depth: 30, distance: 66 };

export interface SkinDepth {
  /** Each pixel's distance to the mask's outline, in frame pixels. */
  readonly depth: Float32Array;
  /** From 0 to 1: the most confidence that a pixel can get. */
  readonly weight: Plane;
  /** The pixels that the outline does not reach, and those in the middle of the hand. */
  readonly inner: Int32Array;
  readonly core: Int32Array;
}

/** Of each pixel of the map from the frame's centre, in frame pixels. */
export const CENTRE_DISTANCE = drawPlane(MAP_SIDE, MAP_SIDE, (x, y) =>
  Math.hypot(toFrame(x) - FRAME_CENTRE, toFrame(y) - FRAME_CENTRE),
).data;

const WITHIN_RIM = CENTRE_DISTANCE.map((distance) => ramp(distance, ...RIM_FADE));

export function skinDepth(skin: Uint8Array): SkinDepth {
  const plane = distanceToZero({ width: MAP_SIDE, height: MAP_SIDE, data: new Float32Array(skin) });
  const depth = plane.data;
  const weight = new Float32Array(skin.length);
  const inner = new Int32Array(depth.length);
  const core = new Int32Array(depth.length);
  let inners = 0;
  let cores = 0;
  for (let i = 0; i < depth.length; i++) {
    depth[i] *= MAP_STEP;
    weight[i] = Math.min(ramp(depth[i], OUTLINE_FADE[0], OUTLINE_FADE[1]), WITHIN_RIM[i]);
    if (depth[i] >= INNER_DEPTH && WITHIN_RIM[i] === 1) inner[inners++] = i;
    if (depth[i] >= CORE.depth && CENTRE_DISTANCE[i] <= CORE.distance) core[cores++] = i;
  }
  return { depth, weight: { ...plane, data: weight }, inner: inner.subarray(0, inners), core: core.subarray(0, cores) };
}
