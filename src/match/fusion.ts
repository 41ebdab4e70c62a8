/** Several captures of one hand as one pattern, which shows all that any of them shows, with less noise. */
import { patternOf, type VeinPattern } from '../graph/pattern.js';
import { MAP_SIDE, toFrame, toMap } from '../image/map-grid.js';
import { enlarge } from '../image/opencv.js';
import { drawPlane } from '../image/plane.js';
import { storedMaps } from '../image/stored-maps.js';
import { CELL_SIZE, confidenceOf, DESCRIPTOR_SIZE, FULL_CONFIDENCE, veinAt } from '../image/vein-map.js';
import { CELL_COUNT, warpCellsSharply } from './descriptor-agreement.js';
import { repeatedPoses } from './placement.js';
import { plainnessOf } from './traits.js';
import { applyWarp, UNMOVED, type Warp } from './warp.js';

export interface Registered {
  readonly pattern: VeinPattern;
  /** From the anchor's frame to this pattern's. */
  readonly warp: Warp;
}

/** Keeps a capture of quality 0 from counting for nothing where no other shows the skin. */
const QUALITY_OFFSET = 5;

/** Lays a vein map on another grid, as if the hand had lain so. */
export function warpVeins(veins: Int8Array, warp: Warp): Float32Array {
  return drawPlane(MAP_SIDE, MAP_SIDE, (column, row) => {
    const landed = applyWarp(warp, toFrame(column), toFrame(row));
    return veinAt(veins, toMap(landed[0]), toMap(landed[1]));
  }).data;
}

/** At each place, the mean of the captures by their quality and their confidence there, in the anchor's frame. */
export function fusePatterns(anchor: VeinPattern, others: readonly Registered[]): VeinPattern {
  const patterns = [anchor, ...others.map(({ pattern }) => pattern)];
  const layers = [
    { veins: new Float32Array(anchor.veins), cells: new Float32Array(anchor.descriptors) },
    ...others.map(({ pattern, warp }) => ({
      veins: warpVeins(pattern.veins, warp),
      cells: warpCellsSharply(pattern.descriptors, warp),
    })),
  ];
  const [veins, cells] = [layers[0].veins, layers[0].cells].map(({ length }) => new Float32Array(length));
  const most = confidenceOf(cells);
  let total = 0;
  layers.forEach((layer, k) => {
    const weight = patterns[k].quality + QUALITY_OFFSET;
    for (let i = 0; i < veins.length; i++) veins[i] += weight * layer.veins[i];
    for (let i = 0; i < cells.length; i++) cells[i] += weight * layer.cells[i];
    for (let cell = 0; cell < CELL_COUNT; cell++)
      most.data[cell] = Math.max(most.data[cell], layer.cells[cell * CELL_SIZE + DESCRIPTOR_SIZE] / FULL_CONFIDENCE);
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
  const poses = [{ pattern: anchor, warp: UNMOVED }, ...others].map(({ pattern, warp }) => ({ ...pattern, warp }));
  return {
    ...patternOf(storedMaps(veins, cells), anchor.placement, anchor.quality),
    partsPlainness: patterns.reduce((sum, { descriptors }) => sum + plainnessOf(descriptors), 0) / patterns.length,
    repeatedPoses: repeatedPoses(poses),
  };
}
