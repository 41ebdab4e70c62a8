/** Which parts of the frame to believe. Nothing of the hand's outline may reach the vein map. */
import { FRAME_CENTRE, type HandCrop } from './hand-frame.js';
import type { Hessian } from './line-filter.js';
import { MAP_SIDE, MAP_STEP, toFrame } from './map-grid.js';
import { depthInside } from './mask.js';
import { blur } from './opencv.js';
import { drawPlane, mapPlane, type Plane, quantiles, ramp } from './plane.js';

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

export interface SkinWeights {
  /** From 0 to 1: how far each pixel is to be trusted as skin. */
  readonly weight: Plane;
  /** 1 in the middle of the hand, falling to 0 towards its edge. */
  readonly core: Plane;
}

const FROM_CENTRE = drawPlane(MAP_SIDE, MAP_SIDE, (x, y) =>
  Math.hypot(toFrame(x) - FRAME_CENTRE, toFrame(y) - FRAME_CENTRE),
).data;

export function skinWeights(image: Plane, crop: HandCrop, { xx, yy, xy }: Hessian): SkinWeights {
  const inImage = (x: number, y: number): boolean => x >= 0 && y >= 0 && x < crop.image.width && y < crop.image.height;
  const mask = drawPlane(MAP_SIDE, MAP_SIDE, (x, y) =>
    Number(image.data[y * MAP_SIDE + x] > crop.threshold && inImage(toFrame(x) + crop.left, toFrame(y) + crop.top)),
  );
  const depth = mapPlane(depthInside(mask), (pixels) => pixels * MAP_STEP);
  const core = mapPlane(depth, (here, i) =>
    Math.min(ramp(here, ...CORE.depth), ramp(FROM_CENTRE[i], ...CORE.distance)),
  );
  const relief = blur(
    mapPlane(xx, (value, i) => Math.sqrt(value ** 2 + yy.data[i] ** 2 + 2 * xy.data[i] ** 2)),
    RELIEF_SIGMA,
  ).data;
  const usual =
    quantiles(
      relief.filter((_, i) => core.data[i] === 1),
      [0.9],
    )[0] || Infinity;
  const weight = mapPlane(depth, (here, i) => {
    const calm = Math.max(core.data[i], ramp(relief[i] / usual, ...RELIEF_FADE));
    return Math.min(ramp(here, ...OUTLINE_FADE), ramp(FROM_CENTRE[i], ...RIM_FADE), calm);
  });
  return { weight, core };
}
