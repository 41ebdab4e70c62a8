/** A hand's centre lines in the form that the search reads. Plain data, so it crosses threads as it is. */
import { blur } from '../../../src/image/opencv.js';
import { mapPlane, sampleAt } from '../../../src/image/plane.js';
import { type BaselineInput, centreLines, SIDE } from './centre-lines.js';

/** The coarse grid's step, in pixels. */
export const CELL = 4;

/**
 * The score uses fine lines, and the search for a pose wide ones, which noise leaves alone. `tolerance` is how far, as
 * a Gaussian's σ, a line may lie from its partner. All of the baseline's constants were chosen on the training people.
 */
const SCALES = {
  fine: { sigma: 1.6, tolerance: 1, step: 1 },
  coarse: { sigma: 2.4, tolerance: 1.6, step: CELL },
};

/** Lines count against their mean density within this σ, so that dense patterns do not match everyone. */
const DENSITY_SIGMA = 6;

const INT8_PEAK = 127;

export interface Lines {
  /** The x and y of each vein pixel, one after another. */
  readonly points: Uint8Array;
  /** What a vein pixel of another hand earns, at each place of this scale's grid. */
  readonly rewards: Int8Array;
}

export type BaselinePattern = Readonly<Record<keyof typeof SCALES, Lines>>;

function linesAt(input: BaselineInput, { sigma, tolerance, step }: typeof SCALES.fine): Lines {
  const lines = centreLines(input, sigma);
  const density = blur(lines, DENSITY_SIGMA).data;
  const reward = mapPlane(blur(lines, tolerance), (near, at) => INT8_PEAK * (near - density[at]));
  const side = SIDE / step;
  const middleOf = (cell: number): number => cell * step + (step - 1) / 2;
  const rewards = new Int8Array(side * side).map((_, cell) =>
    Math.round(sampleAt(reward, middleOf(cell % side), middleOf(Math.floor(cell / side)))),
  );
  const points: number[] = [];
  lines.data.forEach((isVein, at) => isVein && points.push(at % SIDE, Math.floor(at / SIDE)));
  return { points: Uint8Array.from(points), rewards };
}

export const patternOf = (input: BaselineInput): BaselinePattern => ({
  fine: linesAt(input, SCALES.fine),
  coarse: linesAt(input, SCALES.coarse),
});
