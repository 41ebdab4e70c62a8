/** Several captures of one hand as one pattern, which shows all that any of them shows, with less noise. */
import { patternOf } from '../graph/pattern.js';
import { MAP_SIDE } from '../image/map-grid.js';
import { enlarge } from '../image/opencv.js';
import { CELL_SIZE, confidenceOf, DESCRIPTOR_SIZE, FULL_CONFIDENCE, storedMaps } from '../image/vein-map.js';
import { warpMap } from './agreement.js';
import { CELL_COUNT, warpCells } from './descriptor-agreement.js';
import type { Placed } from './placement.js';
import { applyWarp, type Warp, warpThrough } from './warp.js';

export interface Registered {
  readonly pattern: Placed;
  /** From the anchor's frame to this pattern's. */
  readonly warp: Warp;
}

/** Keeps a capture of quality 0 from counting for nothing where no other shows the skin. */
const QUALITY_OFFSET = 5;

function laid({ pattern, warp }: Registered): { veins: Float32Array; cells: Float32Array } {
  const [veins, cells] = [new Float32Array(MAP_SIDE * MAP_SIDE), new Float32Array(CELL_COUNT * CELL_SIZE)];
  warpMap(undefined, pattern.veins, warp, veins);
  warpCells(pattern.descriptors, warp, cells);
  return { veins, cells };
}

/** At each place, the mean of the captures by their quality and their confidence there, in the anchor's frame. */
export function fusePatterns(anchor: Placed, others: readonly Registered[]): Placed {
  const patterns = [anchor, ...others.map(({ pattern }) => pattern)];
  const layers = [
    { veins: new Float32Array(anchor.veins), cells: new Float32Array(anchor.descriptors) },
    ...others.map(laid),
  ];
  const [veins, cells] = [layers[0].veins, layers[0].cells].map(({ length }) => new Float32Array(length));
  const most = confidenceOf(cells);
  let [chance, total] = [0, 0];
  layers.forEach((layer, k) => {
    const weight = patterns[k].quality + QUALITY_OFFSET;
    for (let i = 0; i < veins.length; i++) veins[i] += weight * layer.veins[i];
    for (let i = 0; i < cells.length; i++) cells[i] += weight * layer.cells[i];
    for (let cell = 0; cell < CELL_COUNT; cell++)
      most.data[cell] = Math.max(most.data[cell], layer.cells[cell * CELL_SIZE + DESCRIPTOR_SIZE] / FULL_CONFIDENCE);
    chance += weight * patterns[k].chance;
    total += weight;
  });
  // Dividing by the summed confidence gives the mean, and the greatest confidence then fades it as in a single capture.
  const gains = confidenceOf(cells);
  for (let cell = 0, at = 0; cell < CELL_COUNT; cell++, at += CELL_SIZE) {
    gains.data[cell] = most.data[cell] > 0 ? most.data[cell] / gains.data[cell] : 1 / total;
    for (let k = at; k < at + DESCRIPTOR_SIZE; k++) cells[k] *= gains.data[cell];
    cells[at + DESCRIPTOR_SIZE] = most.data[cell];
  }
  const fine = enlarge(gains, MAP_SIDE, MAP_SIDE).data;
  for (let i = 0; i < veins.length; i++) veins[i] *= fine[i];
  const onSensor = others.flatMap(({ pattern, warp }) =>
    pattern.toSensor.map((onward) => warpThrough((point) => applyWarp(onward, ...applyWarp(warp, ...point)))),
  );
  return {
    ...patternOf(storedMaps(veins, cells, chance / total), anchor.placement, anchor.quality),
    hadBands: patterns.some(({ hadBands }) => hadBands),
    toSensor: [...anchor.toSensor, ...onSensor],
  };
}
