/** A vein map with no learning: ridge curvature less contrast and lighting. That of a clean image is the mapper's target. */
import type { Mapper } from '../../src/engine/vein-mapper.js';
import { CELL_SIDE, MAP_SIDE } from '../../src/image/map-grid.js';
import { resize, wideBlur } from '../../src/image/opencv.js';
import type { Ridges } from '../../src/image/ridges.js';
import { storedMaps } from '../../src/image/stored-maps.js';
import { CELL_SIZE, DESCRIPTOR_SIZE, MAP_UNIT, veinPlane } from '../../src/image/vein-map.js';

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
export function plainMap({ curvature: { data: curvature }, weight: { data: weight } }: Ridges): Int8Array {
  const skin = blurred(weight);
  const weighted = new Float32Array(weight.length);
  for (let i = 0; i < weight.length; i++) weighted[i] = weight[i] * curvature[i];
  const centred = blurred(weighted);
  let squares = 0;
  let area = LEAST_SKIN;
  for (let i = 0; i < weight.length; i++) {
    centred[i] = curvature[i] - centred[i] / (skin[i] + LEAST_SKIN);
    squares += weighted[i] = weight[i] * centred[i] * centred[i];
    area += weight[i];
  }
  const energy = blurred(weighted);
  const floor = (ENERGY_FLOOR * squares) / area;
  const veins = new Int8Array(weight.length);
  for (let i = 0; i < veins.length; i++) {
    if (weight[i] === 0) continue;
    const x = centred[i] / CEILING / Math.sqrt(energy[i] / (skin[i] + LEAST_SKIN) + floor);
    // A Padé approximant of tanh x, which costs a fifth as much.
    veins[i] = Math.round((MAP_UNIT * CEILING * weight[i] * x * (27 + x * x)) / (27 + 9 * x * x));
  }
  return veins;
}

/** Stands in for the learned mapper where none exists yet, or to measure what it adds. It takes all of the mask for skin. */
export const PLAIN_MAPPER: Mapper = {
  map(ridges) {
    const veins = veinPlane(plainMap(ridges));
    const [coarse, weight] = [veins, ridges.weight].map((plane) => resize(plane, CELL_SIDE, CELL_SIDE).data);
    const cells = new Float32Array(coarse.length * CELL_SIZE);
    coarse.forEach((value, cell) => {
      cells[cell * CELL_SIZE] = value;
      cells[cell * CELL_SIZE + DESCRIPTOR_SIZE] = weight[cell];
    });
    const hidden = { covered: 0, sleeve: 0, overexposed: 0, 'partly-out-of-view': 0 };
    return { ...storedMaps(veins.data, cells), clarity: 1, hidden, quality: 100 };
  },
  dispose: () => undefined,
};
