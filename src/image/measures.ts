/** What an installer can change about a camera and its light, measured on the back of a hand. */
import { type Circle, type Plane, sampleAt } from './plane.js';
import type { Ridges } from './ridges.js';
import { sharpnessOf } from './sharpness.js';

export interface Measures {
  /** The diameter of the back of the hand, in pixels. */
  readonly handWidth: number;
  /** The skin's median level, from 0 to 255. */
  readonly skinLevel: number;
  /** The share of the skin that is white. */
  readonly clipping: number;
  /** Of the hand's outline: 1 for a smooth ramp. Null where the outline is not in view. */
  readonly sharpness: number | null;
  /** The depth of bands along the rows, as a share of the skin's level. */
  readonly flicker: number;
}

/** The skin is sampled on a square grid that fits the disc. `reach` is half of its side, in radii. */
const GRID = { side: 64, reach: 0.7 };

const WHITE = 0.99;

/** Half the periods, in rows of the grid, at which bands are looked for. */
const BAND_STEPS = [2, 4, 8];

/** A band shows alike in each of this many stretches of a row; a vein seldom runs so straight. */
const STRETCHES = 4;

/** At least this share of the rows lie in bright bands, and as many in dark ones. */
const BAND_SHARE = 0.2;

const quantileOf = (values: number[], share: number): number =>
  Float32Array.from(values).sort()[Math.floor(share * values.length)];

const medianOf = (values: number[]): number => quantileOf(values, 0.5);

function rowsOfSkin(image: Plane, { x, y, radius }: Circle): number[][] {
  const places = (centre: number, size: number): number[] => {
    const from = Math.max(0, centre - GRID.reach * radius);
    const to = Math.min(size - 1, centre + GRID.reach * radius);
    return Array.from({ length: GRID.side }, (_, k) => from + ((to - from) * k) / GRID.side);
  };
  const columns = places(x, image.width);
  return places(y, image.height).map((row) => columns.map((column) => sampleAt(image, column, row)));
}

/** A rolling shutter turns a pulsing light into rows that are all brighter, or all darker, than their neighbours. */
function bandDepth(rows: readonly number[][], step: number): number {
  const length = GRID.side / STRETCHES;
  const depths = rows.slice(step, -step).map((row, k) => {
    const rises = row.map((level, x) => level - (rows[k][x] + rows[k + 2 * step][x]) / 2);
    const stretches = Array.from({ length: STRETCHES }, (_, n) => medianOf(rises.slice(n * length, (n + 1) * length)));
    return Math.max(0, Math.min(...stretches)) + Math.min(0, Math.max(...stretches));
  });
  // Bands go both ways, where veins only darken and a rounded hand only bulges.
  return Math.max(0, Math.min(quantileOf(depths, 1 - BAND_SHARE), -quantileOf(depths, BAND_SHARE)));
}

/** Null if no hand was found. */
export function measuresOf(image: Plane, { hand, ridges }: { hand?: Circle; ridges?: Ridges }): Measures | null {
  if (!hand) return null;
  const sharpness = ridges ? sharpnessOf(ridges) : Infinity;
  const rows = rowsOfSkin(image, hand);
  const levels = rows.flat();
  const level = medianOf(levels);
  return {
    handWidth: Math.round(2 * hand.radius),
    skinLevel: Math.round(255 * level),
    clipping: levels.filter((own) => own > WHITE).length / levels.length,
    sharpness: Number.isFinite(sharpness) ? sharpness : null,
    flicker: Math.max(...BAND_STEPS.map((step) => bandDepth(rows, step))) / level || 0,
  };
}
