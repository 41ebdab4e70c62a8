/** Grids of descriptors under a warp, and the measure of their agreement. */
import { CELL_SIDE, fromCell, toCell } from '../image/map-grid.js';
import { clamp } from '../image/plane.js';
import { CELL_SIZE, DESCRIPTOR_SIZE, FULL_CONFIDENCE } from '../image/vein-map.js';
import { inRadii, rotationOf, type Warp } from './warp.js';

type Cells = Int8Array | Float32Array;

export const CELL_COUNT = CELL_SIDE * CELL_SIDE;
const ROW = CELL_SIDE * CELL_SIZE;

export const CELL_RADII = Float64Array.from({ length: CELL_SIDE }, (_, cell) => inRadii(fromCell(cell)));

/** Calls `visit` for each cell that the warp takes inside the other grid, with the four cells' first and the shares. */
export function landCells(
  w: Warp,
  wanted: Cells | undefined,
  visit: (at: number, from: number, right: number, down: number) => void,
): void {
  for (let row = 0, at = 0; row < CELL_SIDE; row++) {
    const v = CELL_RADII[row];
    for (let column = 0; column < CELL_SIDE; column++, at += CELL_SIZE) {
      if (wanted !== undefined && wanted[at + DESCRIPTOR_SIZE] === 0) continue;
      const u = CELL_RADII[column];
      const x = toCell(w[0] + u * (w[1] + u * w[3] + v * w[4]) + v * (w[2] + v * w[5]));
      const y = toCell(w[6] + u * (w[7] + u * w[9] + v * w[10]) + v * (w[8] + v * w[11]));
      if (x >= 0 && y >= 0 && x < CELL_SIDE - 1 && y < CELL_SIDE - 1)
        visit(at, (y | 0) * ROW + (x | 0) * CELL_SIZE, x - (x | 0), y - (y | 0));
    }
  }
}

/** Turns every descriptor by an angle, in place. */
export function turnCells(cells: Float32Array, angle: number): void {
  for (const speed of [1, 2]) {
    const [cos, sin] = [Math.cos(speed * angle), Math.sin(speed * angle)];
    for (let at = 2 * speed; at < cells.length; at += CELL_SIZE) {
      const x = cells[at];
      cells[at] = cos * x - sin * cells[at + 1];
      cells[at + 1] = sin * x + cos * cells[at + 1];
    }
  }
}

/** Lays `cells` on another grid, as if the hand had lain so: everywhere, or where `wanted` has confidence. */
export function warpCells(cells: Cells, warp: Warp, target: Float32Array, wanted?: Cells): void {
  target.fill(0);
  landCells(warp, wanted, (at, from, right, down) => {
    for (let k = 0; k < CELL_SIZE; k++, from++) {
      const upper = cells[from] + right * (cells[from + CELL_SIZE] - cells[from]);
      const lower = cells[from + ROW] + right * (cells[from + ROW + CELL_SIZE] - cells[from + ROW]);
      target[at + k] = upper + down * (lower - upper);
    }
  });
  turnCells(target, -rotationOf(warp));
}

/** Keys's cubic convolution kernel, at a distance of up to two cells. */
const cubicWeight = (d: number): number => (d < 1 ? 1 + d * d * (1.5 * d - 2.5) : 0.5 * (1 - d) * (2 - d) * (2 - d));

/** As `warpCells`, but bicubic. A result that is compared later is interpolated again, and would be blurred twice. */
export function warpCellsSharply(cells: Int8Array, warp: Warp): Float32Array {
  const target = new Float32Array(cells.length);
  landCells(warp, undefined, (at, from, right, down) => {
    const row = Math.floor(from / ROW);
    const column = (from % ROW) / CELL_SIZE;
    for (let j = -1; j <= 2; j++)
      for (let i = -1; i <= 2; i++) {
        const weight = cubicWeight(Math.abs(j - down)) * cubicWeight(Math.abs(i - right));
        const tap = clamp(row + j, 0, CELL_SIDE - 1) * ROW + clamp(column + i, 0, CELL_SIDE - 1) * CELL_SIZE;
        for (let k = 0; k < CELL_SIZE; k++) target[at + k] += weight * cells[tap + k];
      }
    target[at + DESCRIPTOR_SIZE] = clamp(target[at + DESCRIPTOR_SIZE], 0, FULL_CONFIDENCE);
  });
  turnCells(target, -rotationOf(warp));
  return target;
}

export interface DescriptorAgreement {
  /** The correlation of the descriptors over the skin that both show. */
  readonly likeness: number;
  /** How much skin that is: 1 for a usual hand. */
  readonly area: number;
}

/** Keeps the score of an image against itself finite. */
export const MOST_CORRELATION = 0.99;

/** Fisher's z of a correlation, which counts by the root of the area that it was taken over. */
export const fisherZ = (correlation: number, area: number): number =>
  Math.atanh(Math.max(-MOST_CORRELATION, Math.min(correlation, MOST_CORRELATION))) * Math.sqrt(area);
