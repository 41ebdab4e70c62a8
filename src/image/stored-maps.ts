/** From the mapper's outputs to the maps that are stored and compared. */
import { CELL_SIDE } from './map-grid.js';
import { CELL_PIXELS, firstPixelOf } from './mapper-output.js';
import { blur, resize, wideBlur } from './opencv.js';
import { clamp, type Plane } from './plane.js';
import { CELL_SIZE, DESCRIPTOR_SIZE, DESCRIPTOR_UNIT, FULL_CONFIDENCE, MAP_UNIT, type VeinMaps } from './vein-map.js';

/** The mapper's confidence fades on skin that is only hairy, noisy or smooth, so it is raised by this factor. */
const CONFIDENCE_GAIN = 2.5;

/** Descriptors are divided by no smaller confidence, which would magnify what hides the skin. */
export const LEAST_CONFIDENCE = 0.15;

/** In cells. What varies more slowly than this is the shape and the lighting that all hands share. */
const LOCAL_MEAN_SIGMA = 4;

/** Keeps a mean over no skin at all finite. */
export const LEAST_SKIN = 1e-6;

/** In cells: enough for a warp that is a vein's width off to find its way. */
const COARSE_SIGMA = 1.2;

/** That blur leaves little of the descriptors, so the coarse copy has the vein map added, and is scaled up by this. */
const COARSE_GAIN = 2;

const onCells = (data: Float32Array): Plane => ({ width: CELL_SIDE, height: CELL_SIDE, data });

export const localSums = (cells: Float32Array): Float32Array => wideBlur(onCells(cells), LOCAL_MEAN_SIGMA, 2).data;

/** Hardens the confidence, up to the finder's `weight`, and subtracts each channel's local mean, in place. */
export function prepareDescriptors(cells: Float32Array, weight: Plane): void {
  const limits = resize(weight, CELL_SIDE, CELL_SIDE).data;
  for (let cell = 0, at = 0; at < cells.length; cell++, at += CELL_SIZE) {
    const soft = cells[at + DESCRIPTOR_SIZE];
    const hard = Math.min(limits[cell], CONFIDENCE_GAIN * soft);
    for (let k = at; k < at + DESCRIPTOR_SIZE; k++) cells[k] *= hard / Math.max(soft, LEAST_CONFIDENCE);
    cells[at + DESCRIPTOR_SIZE] = hard;
  }
  const sums = localSums(cells);
  for (let at = 0; at < cells.length; at += CELL_SIZE) {
    const share = cells[at + DESCRIPTOR_SIZE] / (sums[at + DESCRIPTOR_SIZE] + LEAST_SKIN);
    for (let k = at; k < at + DESCRIPTOR_SIZE; k++) cells[k] -= share * sums[k];
  }
}

function inBytes(values: Float32Array, gain = 1): Int8Array {
  const bytes = new Int8Array(values.length);
  // `Math.round` branches on each value, and takes ten times as long.
  for (let i = 0; i < bytes.length; i++) bytes[i] = Math.floor(clamp(gain * values[i], -127, 127) + 0.5);
  return bytes;
}

function coarseCopy(veins: Int8Array, descriptors: Int8Array): Int8Array {
  const cells = new Float32Array(descriptors);
  for (let cell = 0, at = 0; at < cells.length; cell++, at += CELL_SIZE) {
    const first = firstPixelOf(cell);
    for (const pixel of CELL_PIXELS) cells[at] += veins[first + pixel] / CELL_PIXELS.length;
    cells[at + DESCRIPTOR_SIZE] /= COARSE_GAIN;
  }
  return inBytes(resize(blur(onCells(cells), COARSE_SIGMA), CELL_SIDE / 2, CELL_SIDE / 2).data, COARSE_GAIN);
}

/** Scales both maps to their units, over what is confident. In `cells`, full confidence is 1. */
export function storedMaps(map: Float32Array, cells: Float32Array): VeinMaps {
  let area = 0;
  let veinSquares = 0;
  let cellSquares = 0;
  for (let i = 0; i < map.length; i++) veinSquares += map[i] * map[i];
  for (let at = 0; at < cells.length; at += CELL_SIZE) {
    for (let k = at; k < at + DESCRIPTOR_SIZE; k++) cellSquares += cells[k] * cells[k];
    area += cells[at + DESCRIPTOR_SIZE] ** 2;
  }
  const descriptors = inBytes(cells, DESCRIPTOR_UNIT * Math.sqrt(area / cellSquares));
  for (let at = DESCRIPTOR_SIZE; at < cells.length; at += CELL_SIZE)
    descriptors[at] = Math.round(FULL_CONFIDENCE * cells[at]);
  const veins = inBytes(map, MAP_UNIT * Math.sqrt((CELL_PIXELS.length * area) / veinSquares));
  return { veins, descriptors, coarse: coarseCopy(veins, descriptors) };
}
