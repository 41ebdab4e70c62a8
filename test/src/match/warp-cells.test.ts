import { expect, it } from 'vitest';
import { CELL_SIDE, CELL_STEP } from '../../../src/image/map-grid.js';
import { CELL_SIZE, DESCRIPTOR_SIZE, FULL_CONFIDENCE } from '../../../src/image/vein-map.js';
import { CELL_COUNT, warpCells, warpCellsSharply } from '../../../src/match/descriptor-agreement.js';
import { similarity } from '../../../src/match/warp.js';

const INNER = 4;
const MIDDLE = CELL_SIDE / 2;
const wave = (column, row) => 100 * Math.sin(column) * Math.cos(0.8 * row);
const placeOf = (column, row) => (row * CELL_SIDE + column) * CELL_SIZE;
const shift = (x, y) => similarity([0, 0], [x * CELL_STEP, y * CELL_STEP], 1, 0);

/** Fine waves in the first descriptor, with full confidence on the left half alone. */
const cells = new Int8Array(CELL_COUNT * CELL_SIZE);
for (let row = 0; row < CELL_SIDE; row++)
  for (let column = 0; column < CELL_SIDE; column++) {
    cells[placeOf(column, row)] = Math.round(wave(column, row));
    cells[placeOf(column, row) + DESCRIPTOR_SIZE] = column < MIDDLE ? FULL_CONFIDENCE : 0;
  }

function worstError(warped, x, y) {
  let worst = 0;
  for (let row = INNER; row < CELL_SIDE - INNER; row++)
    for (let column = INNER; column < CELL_SIDE - INNER; column++)
      worst = Math.max(worst, Math.abs(warped[placeOf(column, row)] - wave(column + x, row + y)));
  return worst;
}

it.each([
  [0.5, 0.5],
  [-1.3, 0.7],
  [2.25, -0.4],
])('keeps fine detail that bilinear interpolation loses, under a shift of %f and %f cells', (x, y) => {
  const bilinear = new Float32Array(cells.length);
  warpCells(cells, shift(x, y), bilinear);
  const sharp = warpCellsSharply(cells, shift(x, y));
  expect(worstError(sharp, x, y)).toBeLessThan(worstError(bilinear, x, y) / 3);
  const confidences = sharp.filter((_, at) => at % CELL_SIZE === DESCRIPTOR_SIZE);
  expect(Math.min(...confidences)).toBe(0);
  expect(Math.max(...confidences)).toBe(FULL_CONFIDENCE);
});
