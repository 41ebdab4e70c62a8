/** The correlation of two patterns at their best shift, turn and scale. A coarse grid of poses starts a few climbs. */
import { SIDE } from './centre-lines.js';
import { type BaselinePattern, CELL, type Lines } from './pattern.js';

const CENTRE = (SIDE - 1) / 2;
const CELLS = SIDE / CELL;

/** The coarse search tries this many turns, and shifts of up to this many cells each way, on this many vein pixels. */
const TURNS = 60;
const REACH = 4;
const COARSE_POINTS = 200;

/** The best turns, from which the climbs start. */
const STARTS = 4;

/** The hand frame fixes the scale to within about this share. */
const MAX_STRETCH = 0.18;

/** The turn is in radians. The climb takes the axes by their number. */
type Pose = readonly [right: number, down: number, turn: number, scale: number];

/** The climb's first steps, which are then halved once. Each moves a typical vein pixel about as far. */
const STEPS: Pose = [2, 2, 0.06, 0.06];

const SHIFTS = 2 * REACH + 1;

/** A turned point lies within this many cells of the grid, and is then shifted. */
const PADDING = Math.ceil((CELLS * (Math.SQRT2 - 1)) / 2) + REACH + 1;
const PADDED = CELLS + 2 * PADDING;

/** For each turn, the cells of an even sample of the probe's vein pixels, in the padded grid at the first shift. */
function turnedCells({ points }: Lines): Int32Array[] {
  const count = Math.min(COARSE_POINTS, points.length / 2);
  return Array.from({ length: TURNS }, (_, turn) => {
    const [cos, sin] = [Math.cos, Math.sin].map((part) => part((2 * Math.PI * turn) / TURNS));
    const cellOf = (offset: number): number => Math.floor((SIDE / 2 + offset) / CELL) + PADDING - REACH;
    return Int32Array.from({ length: count }, (_point, n) => {
      const at = 2 * Math.floor((n * points.length) / 2 / count);
      const [x, y] = [points[at] - CENTRE, points[at + 1] - CENTRE];
      return cellOf(sin * x + cos * y) * PADDED + cellOf(cos * x - sin * y);
    });
  });
}

/** Three neighbouring cells share one number, 16 bits each, so that one addition serves three shifts. */
const LANES = 3;
const LANE = 2 ** 16;
const UNSIGNED = 128;

function packedGrid({ rewards }: Lines): Float64Array {
  const grid = new Uint8Array(PADDED * PADDED + LANES).fill(UNSIGNED);
  for (let y = 0; y < CELLS; y++) {
    for (let x = 0; x < CELLS; x++) grid[(y + PADDING) * PADDED + x + PADDING] += rewards[y * CELLS + x];
  }
  const packed = new Float64Array(PADDED * PADDED);
  for (let at = 0; at < packed.length; at++) packed[at] = grid[at] + LANE * (grid[at + 1] + LANE * grid[at + 2]);
  return packed;
}

function bestShift(cells: Int32Array, grid: Float64Array, turn: number): { pose: Pose; sum: number } {
  let best = -1;
  let right = 0;
  let down = 0;
  for (let row = 0; row < SHIFTS; row++) {
    for (let column = 0; column < SHIFTS; column += LANES) {
      const offset = row * PADDED + column;
      let sums = 0;
      for (let n = 0; n < cells.length; n++) sums += grid[cells[n] + offset];
      for (let lane = 0; lane < LANES; lane++) {
        const higher = Math.floor(sums / LANE);
        const sum = sums - higher * LANE;
        if (sum > best) [best, right, down] = [sum, column + lane, row];
        sums = higher;
      }
    }
  }
  return { pose: [(right - REACH) * CELL, (down - REACH) * CELL, (2 * Math.PI * turn) / TURNS, 1], sum: best };
}

function overlap({ points }: Lines, { rewards }: Lines, [right, down, turn, scale]: Pose): number {
  const cos = scale * Math.cos(turn);
  const sin = scale * Math.sin(turn);
  const left = SIDE / 2 + right - CENTRE * (cos - sin);
  const top = SIDE / 2 + down - CENTRE * (sin + cos);
  let sum = 0;
  for (let at = 0; at < points.length; at += 2) {
    const x = left + cos * points[at] - sin * points[at + 1];
    const y = top + sin * points[at] + cos * points[at + 1];
    if (x >= 0 && y >= 0 && x < SIDE && y < SIDE) sum += rewards[(y | 0) * SIDE + (x | 0)];
  }
  return sum;
}

function climb(probe: Lines, reference: Lines, start: Pose): number {
  let pose = start;
  let best = overlap(probe, reference, start);
  for (const size of [1, 0.5]) {
    // Steps are tried in turn, each axis both ways, until a whole round of them has failed.
    for (let step = 0, failed = 0; failed < 2 * STEPS.length; step++) {
      const axis = (step >> 1) % STEPS.length;
      const next = pose.with(axis, pose[axis] + (step % 2 ? -size : size) * STEPS[axis]) as unknown as Pose;
      const sum = Math.abs(next[3] - 1) > MAX_STRETCH + 1e-9 ? -Infinity : overlap(probe, reference, next);
      if (sum > best) [pose, best, failed] = [next, sum, 0];
      else failed++;
    }
  }
  return best;
}

const energyOf = ({ fine }: BaselinePattern): number => overlap(fine, fine, [0, 0, 0, 1]);

/** One score for each reference: about 1 for a pattern with itself, and 0 for no agreement. */
export function correlate(probe: BaselinePattern, references: readonly BaselinePattern[]): number[] {
  const turns = turnedCells(probe.coarse);
  const energy = energyOf(probe);
  return references.map((reference) => {
    const grid = packedGrid(reference.coarse);
    const starts = turns.map((cells, turn) => bestShift(cells, grid, turn)).sort((a, b) => b.sum - a.sum);
    const best = Math.max(...starts.slice(0, STARTS).map(({ pose }) => climb(probe.fine, reference.fine, pose)));
    return best / Math.sqrt(energy * energyOf(reference)) || 0;
  });
}
