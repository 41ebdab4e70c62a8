/** Quadratic maps from one hand frame to another, and their fit. */
import { FRAME_CENTRE, HAND_RADIUS } from '../image/map-grid.js';
import type { Point } from '../image/plane.js';

/** Coefficients of (1, u, v, u², uv, v²) for x and then for y, in pixels; u and v are in radii from the centre. */
export type Warp = readonly number[];

/** The powers of u and v in a term. */
interface Term {
  readonly u: number;
  readonly v: number;
}

const POWERS = [[0, 0], [1, 0], [0, 1], [2, 0], [1, 1], [0, 2]].map(([u, v]): Term => ({ u, v })); // prettier-ignore

const TERMS = POWERS.length;
const UNKNOWNS = 2 * TERMS;

export const inRadii = (coordinate: number): number => (coordinate - FRAME_CENTRE) / HAND_RADIUS;

export function applyWarp(w: Warp, x: number, y: number): Point {
  const u = inRadii(x);
  const v = inRadii(y);
  return [
    w[0] + u * (w[1] + u * w[3] + v * w[4]) + v * (w[2] + v * w[5]),
    w[6] + u * (w[7] + u * w[9] + v * w[10]) + v * (w[8] + v * w[11]),
  ];
}

/** Takes `from` to `to`, turning and scaling by the complex number (`real`, `imaginary`). */
export function similarity(from: Point, to: Point, real: number, imaginary: number): Warp {
  const a = real * HAND_RADIUS;
  const b = imaginary * HAND_RADIUS;
  const u = inRadii(from[0]);
  const v = inRadii(from[1]);
  return [to[0] - a * u + b * v, a, -b, 0, 0, 0, to[1] - b * u - a * v, b, a, 0, 0, 0];
}

export const UNMOVED = similarity([0, 0], [0, 0], 1, 0);

export const rotationOf = (w: Warp): number => Math.atan2(w[7] - w[2], w[1] + w[8]);

/** Solves a symmetric positive definite system in place, from its upper triangle. It runs a dozen times a comparison. */
function solve(matrix: number[], values: number[]): Warp {
  for (let pivot = 0; pivot < UNKNOWNS; pivot++) {
    for (let row = pivot + 1; row < UNKNOWNS; row++) {
      const factor = matrix[pivot * UNKNOWNS + row] / matrix[pivot * UNKNOWNS + pivot];
      for (let k = row; k < UNKNOWNS; k++) matrix[row * UNKNOWNS + k] -= factor * matrix[pivot * UNKNOWNS + k];
      values[row] -= factor * values[pivot];
    }
  }
  for (let row = UNKNOWNS - 1; row >= 0; row--) {
    for (let k = row + 1; k < UNKNOWNS; k++) values[row] -= matrix[row * UNKNOWNS + k] * values[k];
    values[row] /= matrix[row * UNKNOWNS + row];
  }
  return values;
}

/** What holds a fit to a similarity, against stretch and shear and against bending, in the units of its constraints. */
export interface Stiffness {
  readonly stretch: number;
  readonly bend: number;
  /** Keeps directions that no constraint fixes, as along parallel veins, where the last warp had them. */
  readonly inertia: number;
}

const basis = new Float64Array(UNKNOWNS);

/** Weighted least squares, near `previous`. */
export class WarpFit {
  private readonly matrix = new Array<number>(UNKNOWNS * UNKNOWNS).fill(0);
  private readonly values: number[];

  constructor(previous: Warp, { stretch, bend, inertia }: Stiffness) {
    const { matrix } = this;
    this.values = previous.map((coefficient) => inertia * coefficient);
    for (let k = 0; k < UNKNOWNS; k++) matrix[k * UNKNOWNS + k] = inertia + (k % TERMS > 2 ? bend : 0);
    // A similarity has w1 = w8 and w2 = −w7.
    for (const k of [1, 2, 7, 8]) matrix[k * UNKNOWNS + k] += stretch;
    matrix[1 * UNKNOWNS + 8] -= stretch;
    matrix[2 * UNKNOWNS + 7] += stretch;
  }

  /** Asks that (x, y) lands on the line through (toX, toY) that has the given unit normal. */
  add(x: number, y: number, toX: number, toY: number, normalX: number, normalY: number, weight: number): void {
    const { matrix, values } = this;
    const u = inRadii(x);
    const v = inRadii(y);
    for (let at = 0, normal = normalX; at < UNKNOWNS; normal = normalY) {
      basis[at++] = normal;
      basis[at++] = normal * u;
      basis[at++] = normal * v;
      basis[at++] = normal * u * u;
      basis[at++] = normal * u * v;
      basis[at++] = normal * v * v;
    }
    const target = normalX * toX + normalY * toY;
    for (let row = 0; row < UNKNOWNS; row++) {
      const weighted = weight * basis[row];
      values[row] += weighted * target;
      for (let k = row; k < UNKNOWNS; k++) matrix[row * UNKNOWNS + k] += weighted * basis[k];
    }
  }

  /**
   * Adds a gain that is quadratic about a warp. It has a slope for each axis, 0 or 1, and term, and a curvature for each
   * sum of two axes and two terms.
   */
  addQuadratic(
    about: Warp,
    slope: (axis: number, term: Term) => number,
    curvature: (axes: number, first: Term, second: Term) => number,
  ): void {
    for (let row = 0; row < UNKNOWNS; row++) {
      const axis = Number(row >= TERMS);
      this.values[row] += slope(axis, POWERS[row % TERMS]);
      for (let k = 0; k < UNKNOWNS; k++) {
        const entry = curvature(axis + Number(k >= TERMS), POWERS[row % TERMS], POWERS[k % TERMS]);
        this.matrix[row * UNKNOWNS + k] += entry;
        this.values[row] += entry * about[k];
      }
    }
  }

  solve(): Warp {
    return solve(this.matrix, this.values);
  }
}

const GRID = [-1, -0.5, 0, 0.5, 1].map((radii) => FRAME_CENTRE + radii * HAND_RADIUS);

const GRID_POINTS = GRID.flatMap((x) => GRID.map((y): Point => [x, y]));

function warpBetween(pairs: readonly (readonly [from: Point, to: Point])[]): Warp {
  const fit = new WarpFit(new Array(UNKNOWNS).fill(0), { stretch: 0, bend: 0, inertia: 0 });
  for (const [from, to] of pairs) {
    fit.add(...from, ...to, 1, 0, 1);
    fit.add(...from, ...to, 0, 1, 1);
  }
  return fit.solve();
}

/** The warp that comes nearest to any smooth map of the frame. */
export function warpThrough(map: (point: Point) => Point): Warp {
  return warpBetween(GRID_POINTS.map((point) => [point, map(point)]));
}

/** One warp after another. */
export function composed(...warps: Warp[]): Warp {
  return warpThrough((start) => warps.reduce<Point>((point, warp) => applyWarp(warp, ...point), start));
}

export function inverseOf(warp: Warp): Warp {
  return warpBetween(GRID_POINTS.map((point) => [applyWarp(warp, ...point), point]));
}
