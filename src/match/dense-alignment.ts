/**
 * Bends a warp until two hands' descriptors correlate best, by the Gauss–Newton steps of G. Evangelidis and E. Psarakis,
 * "Parametric Image Alignment Using Enhanced Correlation Coefficient Maximization" (PAMI 2008).
 */
import { HAND_FRAME } from '../image/map-grid.js';
import { CELL_SIZE, DESCRIPTOR_SIZE, FULL_CONFIDENCE, USUAL_AREA } from '../image/vein-map.js';
import type { DescriptorAgreement } from './descriptor-agreement.js';
import { inRadii, rotationOf, type Warp, WarpFit } from './warp.js';

/** The correlation is penalised by half of these, times the warp's squared stretch and shear, and bend, in pixels. */
const STIFFNESS = { stretch: 2e-4, bend: 5e-4, inertia: 5e-5 };

/** A step is divided by the correlation, as in ECC, but by no less than this. */
const LEAST_LIKENESS = 0.2;

/** Below this confidence a cell adds too little to be worth its time. */
const FAINTEST = FULL_CONFIDENCE / 16;

/** Products of the slopes along x and y with each other, and with both hands' descriptors. */
const XX = 0;
const XY = 1;
const YY = 2;
const OWN_X = 3;
const OWN_Y = 4;
const OTHER_X = 5;
const OTHER_Y = 6;
const PRODUCTS = 7;

/** Two terms of a warp multiply to powers of u and v from 0 to 4. */
const DEGREES = 5;

/** Σ product · uⁱ over a row, and Σ product · uⁱ · vʲ over all. Reused, because a comparison must not cost allocations. */
const rowSums = new Float64Array(PRODUCTS * DEGREES);
const moments = new Float64Array(PRODUCTS * DEGREES * DEGREES);
const turned = new Float64Array(DESCRIPTOR_SIZE);

const momentOf = (product: number, i: number, j: number): number => moments[(product * DEGREES + i) * DEGREES + j];

interface Correlation extends DescriptorAgreement {
  readonly product: number;
  readonly ownEnergy: number;
  readonly otherEnergy: number;
}

/** Correlates two grids of cells, each weighted by the other's confidence too, and fills `moments`. Slopes are per cell. */
function correlate(a: Int8Array, b: Int8Array, w: Warp, side: number): Correlation {
  const step = HAND_FRAME / side;
  const stride = side * CELL_SIZE;
  const cos = Math.cos(rotationOf(w));
  const sin = Math.sin(rotationOf(w));
  const cos2 = cos * cos - sin * sin;
  const sin2 = 2 * cos * sin;
  let product = 0;
  let ownEnergy = 1e-6;
  let otherEnergy = 1e-6;
  let area = 0;
  moments.fill(0);
  for (let row = 0, at = 0; row < side; row++) {
    const v = inRadii((row + 0.5) * step - 0.5);
    rowSums.fill(0);
    for (let column = 0; column < side; column++, at += CELL_SIZE) {
      if (a[at + DESCRIPTOR_SIZE] < FAINTEST) continue;
      const u = inRadii((column + 0.5) * step - 0.5);
      const x = (w[0] + u * (w[1] + u * w[3] + v * w[4]) + v * (w[2] + v * w[5]) + 0.5) / step - 0.5;
      const y = (w[6] + u * (w[7] + u * w[9] + v * w[10]) + v * (w[8] + v * w[11]) + 0.5) / step - 0.5;
      if (!(x >= 0 && y >= 0 && x < side - 1 && y < side - 1)) continue;
      const right = x - (x | 0);
      const down = y - (y | 0);
      const from = (y | 0) * stride + (x | 0) * CELL_SIZE;
      const above = from + DESCRIPTOR_SIZE;
      const below = above + stride;
      const top = b[above] + right * (b[above + CELL_SIZE] - b[above]);
      const inB = top + down * (b[below] + right * (b[below + CELL_SIZE] - b[below]) - top);
      if (inB < FAINTEST) continue;
      const inA = a[at + DESCRIPTOR_SIZE];
      turned[0] = a[at];
      turned[1] = a[at + 1];
      turned[2] = cos * a[at + 2] - sin * a[at + 3];
      turned[3] = sin * a[at + 2] + cos * a[at + 3];
      turned[4] = cos2 * a[at + 4] - sin2 * a[at + 5];
      turned[5] = sin2 * a[at + 4] + cos2 * a[at + 5];
      let aa = 0, ab = 0, bb = 0, xx = 0, xy = 0, yy = 0, ax = 0, ay = 0, bx = 0, by = 0; // prettier-ignore
      for (let k = 0, i = from; k < DESCRIPTOR_SIZE; k++, i++) {
        const upperSlope = b[i + CELL_SIZE] - b[i];
        const lowerSlope = b[i + stride + CELL_SIZE] - b[i + stride];
        const upper = b[i] + right * upperSlope;
        const dy = b[i + stride] + right * lowerSlope - upper;
        const dx = upperSlope + down * (lowerSlope - upperSlope);
        const own = turned[k];
        const other = upper + down * dy;
        aa += own * own;
        ab += own * other;
        bb += other * other;
        xx += dx * dx;
        xy += dx * dy;
        yy += dy * dy;
        ax += own * dx;
        ay += own * dy;
        bx += other * dx;
        by += other * dy;
      }
      const both = inA * inB;
      const square = inA * inA;
      product += both * ab;
      ownEnergy += inB * inB * aa;
      otherEnergy += square * bb;
      area += both;
      for (let i = 0, power = 1; i < DEGREES; i++, power *= u) {
        rowSums[XX * DEGREES + i] += power * square * xx;
        rowSums[XY * DEGREES + i] += power * square * xy;
        rowSums[YY * DEGREES + i] += power * square * yy;
        if (i > 2) continue;
        rowSums[OWN_X * DEGREES + i] += power * both * ax;
        rowSums[OWN_Y * DEGREES + i] += power * both * ay;
        rowSums[OTHER_X * DEGREES + i] += power * square * bx;
        rowSums[OTHER_Y * DEGREES + i] += power * square * by;
      }
    }
    for (let k = 0; k < rowSums.length; k++)
      for (let j = 0, power = 1; j < DEGREES; j++, power *= v) moments[k * DEGREES + j] += power * rowSums[k];
  }
  return {
    product,
    ownEnergy,
    otherEnergy,
    likeness: product / Math.sqrt(ownEnergy * otherEnergy),
    area: (area * step * step) / (FULL_CONFIDENCE * FULL_CONFIDENCE * USUAL_AREA),
  };
}

export interface Aligned extends DescriptorAgreement {
  readonly warp: Warp;
}

function stepWarp(a: Int8Array, b: Int8Array, warp: Warp): Aligned {
  const side = Math.sqrt(a.length / CELL_SIZE);
  const { product, ownEnergy, otherEnergy, likeness, area } = correlate(a, b, warp, side);
  const perPixel = side / HAND_FRAME;
  const slopeGain = perPixel / Math.sqrt(ownEnergy * otherEnergy);
  const curvatureGain = (Math.max(likeness, LEAST_LIKENESS) * perPixel * perPixel) / otherEnergy;
  const fit = new WarpFit(warp, STIFFNESS);
  fit.addQuadratic(
    warp,
    (axis, { u, v }) =>
      slopeGain * (momentOf(OWN_X + axis, u, v) - (product / otherEnergy) * momentOf(OTHER_X + axis, u, v)),
    (axes, first, second) => curvatureGain * momentOf(XX + axes, first.u + second.u, first.v + second.v),
  );
  return { warp: fit.solve(), likeness, area };
}

/** Steps end when one has gained less correlation than this. */
const LEAST_GAIN = 0.002;

/** Takes up to so many steps on two grids of cells of any one size. The agreement is that before the last step. */
export function refineWarp(a: Int8Array, b: Int8Array, warp: Warp, steps: number, before = -1): Aligned {
  const next = stepWarp(a, b, warp);
  const goesOn = steps > 1 && next.likeness - before >= LEAST_GAIN;
  return goesOn ? refineWarp(a, b, next.warp, steps - 1, next.likeness) : next;
}
