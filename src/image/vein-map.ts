/** The vein map: ridge curvature with the sensor's contrast and the lighting taken out. */
import { wideBlur } from './opencv.js';
import { type Plane } from './plane.js';
import { MAP_SIDE } from './map-grid.js';
import type { Ridges } from './ridges.js';

/** A stored map holds whole numbers; this many of them make one local standard deviation. */
export const MAP_UNIT = 24;

/** A neighbourhood, as σ in map pixels. A mean of zero in every one keeps the hand's shape from correlating. */
const LOCAL_SIGMA = 5;

/** Smooth skin is raised no further than if it had this share of the whole hand's energy. */
const ENERGY_FLOOR = 0.2;

/** Wide blurs run on a plane this many times smaller. */
const COARSENING = 4;

/** The strongest veins are flattened towards this many deviations, so that a few of them cannot carry a match. */
const CEILING = 3;

/** Keeps a mean over no skin at all finite. */
const LEAST_SKIN = 1e-3;

const blurred = (data: Float32Array): Float32Array =>
  wideBlur({ width: MAP_SIDE, height: MAP_SIDE, data }, LOCAL_SIGMA, COARSENING).data;

/** Each pixel's distance from the mean about it, in standard deviations about it; both are taken over skin alone. */
export function veinMap({ curvature: { data: curvature }, weight: { data: weight } }: Ridges): Int8Array {
  const [skin, weighted] = [blurred(weight), new Float32Array(weight.length)];
  for (let i = 0; i < weight.length; i++) weighted[i] = weight[i] * curvature[i];
  const centred = blurred(weighted);
  let [squares, area] = [0, LEAST_SKIN];
  for (let i = 0; i < weight.length; i++) {
    centred[i] = curvature[i] - centred[i] / (skin[i] + LEAST_SKIN);
    squares += weighted[i] = weight[i] * centred[i] * centred[i];
    area += weight[i];
  }
  const [energy, floor, veins] = [blurred(weighted), (ENERGY_FLOOR * squares) / area, new Int8Array(weight.length)];
  for (let i = 0; i < veins.length; i++) {
    if (weight[i] === 0) continue;
    const x = centred[i] / CEILING / Math.sqrt(energy[i] / (skin[i] + LEAST_SKIN) + floor);
    // A Padé approximant of tanh x, which costs a fifth as much.
    veins[i] = Math.round((MAP_UNIT * CEILING * weight[i] * x * (27 + x * x)) / (27 + 9 * x * x));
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
