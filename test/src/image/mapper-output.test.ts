import { expect, it } from 'vitest';
import { CELL_SIDE } from '../../../src/image/map-grid.js';
import { MAPPER_OUTPUTS, meanWithTurned } from '../../../src/image/mapper-output.js';

it('turns the outputs for an upside-down hand back, and keeps the first confidence and causes', () => {
  const upright = new Float32Array(CELL_SIDE * CELL_SIDE * MAPPER_OUTPUTS);
  const turned = upright.slice();
  const startOf = (x, y) => (y * CELL_SIDE + x) * MAPPER_OUTPUTS;
  turned.set([2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30, 32], startOf(3, 7));
  const opposite = startOf(CELL_SIDE - 4, CELL_SIDE - 8);
  const expected = upright.slice();
  expected.set([4, 3, 2, 1, 5, 6, -7, -8, 9, 10, 11, 0, 13, 0, 0, 0], opposite);
  expect(meanWithTurned(upright, turned)).toEqual(expected);
});
