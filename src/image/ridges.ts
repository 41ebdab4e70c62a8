/** Dark lines in the hand frame, by the Hessian of the log image. */
import { bandsIn, findBands } from './bands.js';
import { framePixels, type HandCrop } from './hand-frame.js';
import { type Hessian, lineCurvature } from './line-filter.js';
import { HAND_FRAME, MAP_SIDE } from './map-grid.js';
import { blur, closeAndShrink, enlarge, secondDerivative } from './opencv.js';
import { mapPlane, type Plane, quantilesAt } from './plane.js';
import { type SkinDepth, skinDepth } from './skin-depth.js';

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
  readonly frame: Plane;
  /** The frame on the map's grid with hair removed, and its logarithm with bands removed too. */
  readonly image: Plane;
  readonly logs: Plane;
  /** The skin's usual level. */
  readonly level: number;
  readonly hessian: Hessian;
  readonly curvature: Plane;
  /** Too much of the bands is left. */
  readonly banded: boolean;
}

function hessianOf(logs: Plane): Hessian {
  const smooth = blur(logs, VEIN_SIGMA);
  return { xx: secondDerivative(smooth, 2, 0), yy: secondDerivative(smooth, 0, 2), xy: secondDerivative(smooth, 1, 1) };
}

function logsOf(frame: Plane, { inner }: SkinDepth): Pick<Ridges, 'image' | 'level' | 'logs'> {
  const image = closeAndShrink(frame, HAIR_WIDTH, MAP_SIDE, MAP_SIDE);
  const level = Math.max(0, quantilesAt(image, inner, [0.5])[0]) || 1;
  const logs: Plane = { ...image, data: new Float32Array(image.data.length) };
  for (let i = 0; i < logs.data.length; i++) logs.data[i] = Math.log(Math.max(image.data[i], 0) + LOG_OFFSET * level);
  return { image, level, logs };
}

export function findRidges(crop: Omit<HandCrop, 'placement'>): Ridges {
  const skin = skinDepth(crop.skin);
  let frame = framePixels(crop);
  let { image, level, logs } = logsOf(frame, skin);
  let hessian = hessianOf(logs);
  let bands = findBands(logs, hessian, skin.inner);
  for (let round = 0; bands !== undefined && round < BAND_DIRECTIONS; round++) {
    // The frame itself is evened first, since hair is removed, and noise measured, before the logarithm is taken.
    const profile = enlarge(bandsIn(logs, skin.weight, bands), HAND_FRAME, HAND_FRAME).data;
    frame = mapPlane(frame, (own, i) => own * Math.exp(-(1 + LOG_OFFSET) * profile[i]));
    ({ image, level, logs } = logsOf(frame, skin));
    const rest = bandsIn(logs, skin.weight, bands).data;
    logs = mapPlane(logs, (own, i) => own - rest[i]);
    hessian = hessianOf(logs);
    bands = findBands(logs, hessian, skin.inner);
  }
  return {
    ...skin,
    frame,
    image,
    logs,
    level,
    hessian,
    curvature: lineCurvature(hessian, skin.weight),
    banded: (bands?.share ?? 0) > MOST_LEFT,
  };
}
