/** The maps that comparisons work on, and how they are stored. */
import { CELL_SIDE, HAND_RADIUS, CELL_STEP, MAP_SIDE } from './map-grid.js';
import type { Plane } from './plane.js';

/** A stored vein map holds whole numbers; this many of them make one standard deviation. */
export const MAP_UNIT = 24;

/**
 * A cell's descriptor has two numbers that do not change when the hand turns, two that turn with it as a vector does,
 * and two that turn twice as fast, as the direction of a line does. The cell's confidence is stored after them.
 */
export const DESCRIPTOR_SIZE = 6;
export const CELL_SIZE = DESCRIPTOR_SIZE + 1;

/** The usual length of a stored descriptor. */
export const DESCRIPTOR_UNIT = 40;

/** Full confidence, as it is stored. */
export const FULL_CONFIDENCE = 127;

/** The bare skin that a whole hand usually shows, in frame pixels and in cells: its disc, and a little more. */
export const USUAL_AREA = 1.25 * Math.PI * HAND_RADIUS ** 2;
export const USUAL_CELLS = USUAL_AREA / CELL_STEP ** 2;

/** Both maps are multiplied by the confidence, so that they are 0 wherever there is no bare, well exposed skin. */
export interface VeinMaps {
  readonly veins: Int8Array;
  /** `CELL_SIZE` numbers a cell, row after row. */
  readonly descriptors: Int8Array;
  /** The same, blurred, on a grid of half the side. */
  readonly coarse: Int8Array;
}

/** One number of each cell, in the given unit. */
export function channelOf(cells: Int8Array | Float32Array, channel: number, unit: number): Plane {
  const data = new Float32Array(CELL_SIDE * CELL_SIDE);
  for (let cell = 0; cell < data.length; cell++) data[cell] = cells[cell * CELL_SIZE + channel] / unit;
  return { width: CELL_SIDE, height: CELL_SIDE, data };
}

/** The confidence of each cell, from 0 to 1. */
export const confidenceOf = (cells: Int8Array | Float32Array, full = FULL_CONFIDENCE): Plane =>
  channelOf(cells, DESCRIPTOR_SIZE, full);

/** How much bare skin the maps show: 1 for a usual hand. */
export const areaOf = ({ descriptors }: VeinMaps): number =>
  confidenceOf(descriptors).data.reduce((sum, confidence) => sum + confidence) / USUAL_CELLS;

/** The mean squared slope of a grid of descriptors over their mean square. A smooth pattern has few independent parts. */
export function detailOf(cells: Int8Array): number {
  const row = Math.sqrt(cells.length / CELL_SIZE) * CELL_SIZE;
  let slopes = 1;
  let squares = 1;
  for (let cell = row; cell < cells.length - row; cell += CELL_SIZE) {
    for (let i = cell; i < cell + DESCRIPTOR_SIZE; i++) {
      slopes += (cells[i + CELL_SIZE] - cells[i - CELL_SIZE]) ** 2 + (cells[i + row] - cells[i - row]) ** 2;
      squares += cells[i] * cells[i];
    }
  }
  return slopes / squares;
}

/** Positive where dark lines outweigh bright ones, as veins make them. */
export function skewnessOf(veins: Int8Array): number {
  let squares = 1;
  let cubes = 0;
  let count = 1;
  for (let i = 0; i < veins.length; i++) {
    if (veins[i] === 0) continue;
    squares += veins[i] * veins[i];
    cubes += veins[i] * veins[i] * veins[i];
    count++;
  }
  return cubes / count / (squares / count) ** 1.5;
}

/** In standard deviations. */
export function veinPlane(veins: Int8Array): Plane {
  const data = new Float32Array(veins);
  for (let i = 0; i < data.length; i++) data[i] /= MAP_UNIT;
  return { width: MAP_SIDE, height: MAP_SIDE, data };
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
