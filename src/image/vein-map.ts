/** The vein map: ridge curvature with the sensor's contrast and the lighting taken out. */
import { blur, resize } from './opencv.js';
import { mapPlane, type Plane } from './plane.js';
import { MAP_SIDE } from './map-grid.js';
import type { Ridges } from './ridges.js';

/** A stored map holds whole numbers; this many of them make one local standard deviation. */
export const MAP_UNIT = 24;

/** Neighbourhoods, as σ in map pixels. A mean of zero in every one keeps the hand's shape from correlating. */
const MEAN_SIGMA = 5;
const CONTRAST_SIGMA = 5;

/** Smooth skin is raised no further than if it had this share of the whole hand's energy. */
const ENERGY_FLOOR = 0.2;

/** Wide blurs run on a plane this many times smaller. */
const COARSENING = 4;

/** The strongest veins are flattened towards this many deviations, so that a few of them cannot carry a match. */
const CEILING = 3;

function wideBlur(plane: Plane, sigma: number): Plane {
  const coarse = resize(plane, MAP_SIDE / COARSENING, MAP_SIDE / COARSENING);
  return resize(blur(coarse, sigma / COARSENING), MAP_SIDE, MAP_SIDE);
}

/** The mean about each pixel, over skin alone. */
function localMean(values: Plane, weight: Plane, sigma: number): Float32Array {
  const total = wideBlur(weight, sigma).data;
  const sum = wideBlur(
    mapPlane(values, (value, i) => value * weight.data[i]),
    sigma,
  );
  return mapPlane(sum, (value, i) => (total[i] > 1e-3 ? value / total[i] : 0)).data;
}

function weightedMean(values: Plane, weight: Plane): number {
  let [sum, total] = [0, 0];
  for (let i = 0; i < values.data.length; i++) {
    sum += values.data[i] * weight.data[i];
    total += weight.data[i];
  }
  return total > 0 ? sum / total : 0;
}

export function veinMap({ curvature, weight }: Ridges): Int8Array {
  const mean = localMean(curvature, weight, MEAN_SIGMA);
  const centred = mapPlane(curvature, (value, i) => value - mean[i]);
  const squares = mapPlane(centred, (value) => value * value);
  const energy = localMean(squares, weight, CONTRAST_SIGMA);
  const floor = ENERGY_FLOOR * weightedMean(squares, weight);
  const veins = new Int8Array(centred.data.length);
  for (let i = 0; i < veins.length; i++) {
    const deviations = centred.data[i] / Math.sqrt(Math.max(energy[i], 0) + floor);
    veins[i] = Math.round(MAP_UNIT * weight.data[i] * CEILING * Math.tanh(deviations / CEILING));
  }
  return veins;
}

export function mapAsPlane(veins: Int8Array): Plane<Int8Array> {
  return { width: MAP_SIDE, height: MAP_SIDE, data: veins };
}

/** The bilinear value of a vein map at a point of the map, or 0 outside. `sampleAt` for the hottest loops. */
export function veinAt(veins: Int8Array, x: number, y: number): number {
  if (!(x >= 0 && y >= 0 && x < MAP_SIDE - 1 && y < MAP_SIDE - 1)) return 0;
  const column = x | 0;
  const row = y | 0;
  const at = row * MAP_SIDE + column;
  const upper = veins[at] + (x - column) * (veins[at + 1] - veins[at]);
  const lower = veins[at + MAP_SIDE] + (x - column) * (veins[at + MAP_SIDE + 1] - veins[at + MAP_SIDE]);
  return upper + (y - row) * (lower - upper);
}
