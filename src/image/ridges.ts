/** Dark lines in the hand frame, by the Hessian of the log image. */
import { framePixels, type HandCrop } from './hand-frame.js';
import { type Hessian, lineCurvature } from './line-filter.js';
import { MAP_SIDE } from './map-grid.js';
import { blur, close, resize, secondDerivative } from './opencv.js';
import { mapPlane, type Plane } from './plane.js';
import { type SkinWeights, skinWeights } from './skin-weight.js';

/** In map pixels. Narrower filters follow noise and hair; wider ones merge neighbouring veins. */
const VEIN_SIGMA = 1.6;

/** Hair is narrower than this many frame pixels, and veins are wider. */
const HAIR_WIDTH = 5;

/** Keeps the logarithm from magnifying noise in the dark, as a share of the skin threshold. */
const LOG_OFFSET = 0.2;

export interface Ridges extends SkinWeights {
  /** The frame on the map's grid, with hair removed. */
  readonly image: Plane;
  readonly hessian: Hessian;
  readonly curvature: Plane;
}

export function findRidges(crop: HandCrop): Ridges {
  const image = resize(close(framePixels(crop), HAIR_WIDTH), MAP_SIDE, MAP_SIDE);
  const offset = LOG_OFFSET * crop.threshold;
  const smooth = blur(
    mapPlane(image, (level) => Math.log(Math.max(level, 0) + offset)),
    VEIN_SIGMA,
  );
  const hessian = {
    xx: secondDerivative(smooth, 2, 0),
    yy: secondDerivative(smooth, 0, 2),
    xy: secondDerivative(smooth, 1, 1),
  };
  const { weight, core } = skinWeights(image, crop, hessian);
  return { image, weight, core, curvature: lineCurvature(hessian, weight), hessian };
}
