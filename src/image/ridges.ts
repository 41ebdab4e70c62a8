/** Dark lines in the hand frame, by the Hessian of the log image. */
import { findBands, withoutBands } from './bands.js';
import { framePixels, type HandCrop } from './hand-frame.js';
import { type Hessian, lineCurvature } from './line-filter.js';
import { MAP_SIDE } from './map-grid.js';
import { blur, closeAndShrink, secondDerivative } from './opencv.js';
import { type Plane, quantilesAt } from './plane.js';
import { type SkinDepth, skinDepth, skinWeight } from './skin-weight.js';

/** In map pixels. Narrower filters follow noise and hair; wider ones merge neighbouring veins. */
const VEIN_SIGMA = 1.6;

/** Hair is narrower than this many frame pixels, and veins are wider. */
const HAIR_WIDTH = 4;

/** Keeps the logarithm from magnifying noise in the dark, as a share of the skin's level. */
const LOG_OFFSET = 0.1;

/** Rows and columns may each have bands. */
const BAND_DIRECTIONS = 2;

/** Bands that are left with more than this share of the curvature would be matched as veins. */
const MOST_LEFT = 0.2;

export interface Ridges extends SkinDepth {
  /** The frame on the map's grid, with hair removed. */
  readonly image: Plane;
  /** From 0 to 1: how far each pixel is to be trusted as skin. */
  readonly weight: Plane;
  readonly hessian: Hessian;
  readonly curvature: Plane;
  /** Bands of light were found, and some are left. */
  readonly banded: boolean;
}

function hessianOf(logs: Plane): Hessian {
  const smooth = blur(logs, VEIN_SIGMA);
  return { xx: secondDerivative(smooth, 2, 0), yy: secondDerivative(smooth, 0, 2), xy: secondDerivative(smooth, 1, 1) };
}

export function findRidges(crop: HandCrop): Ridges {
  const image = closeAndShrink(framePixels(crop), HAIR_WIDTH, MAP_SIDE, MAP_SIDE);
  const skin = skinDepth(crop.skin);
  const offset = LOG_OFFSET * (quantilesAt(image, skin.core, [0.5])[0] || 1);
  let logs: Plane = { ...image, data: new Float32Array(image.data.length) };
  for (let i = 0; i < logs.data.length; i++) logs.data[i] = Math.log(Math.max(image.data[i], 0) + offset);
  let hessian = hessianOf(logs);
  let bands = findBands(hessian, skin.inner);
  for (let round = 0; bands !== undefined && round < BAND_DIRECTIONS; round++) {
    logs = withoutBands(logs, skin.inner, bands);
    hessian = hessianOf(logs);
    bands = findBands(hessian, skin.inner);
  }
  const weight = skinWeight(skin, hessian);
  return {
    ...skin,
    image,
    weight,
    hessian,
    curvature: lineCurvature(hessian, weight),
    banded: (bands?.share ?? 0) > MOST_LEFT,
  };
}
