/** What the vein mapper's outputs mean. Training reads them through the same code. */
import { CELL_SIDE, HAND_RADIUS, MAP_SIDE } from './map-grid.js';
import { MAPPER_CHANNELS } from './mapper-input.js';
import { quantilesAt, ramp } from './plane.js';
import { CENTRE_DISTANCE } from './skin-depth.js';
import { CELL_SIZE, DESCRIPTOR_SIZE } from './vein-map.js';

/** Where each output of a cell starts. The vein map is the ridges, scaled by `ridgeGate`, plus the first four. */
export const OUTPUT = { veins: 0, descriptor: 4, gate: 10, confidence: 11, ridgeGate: 12, causes: 13 } as const;
export const MAPPER_OUTPUTS = 16;

/** Why a cell may not show skin. The last cause has no output of its own: its logit is 0. */
export const CAUSES = ['covered', 'sleeve', 'overexposed', 'partly-out-of-view'] as const;
export type Cause = (typeof CAUSES)[number];

/** A cell's pixels, as offsets from its first. */
export const CELL_PIXELS = [0, 1, MAP_SIDE, MAP_SIDE + 1];

export const firstPixelOf = (cell: number): number => 2 * (cell + CELL_SIDE * Math.floor(cell / CELL_SIDE));

/** Brings the ridges, which are in interquartile ranges, to about the deviation of the map that training asks for. */
const RIDGE_GAIN = 0.8;

export const sigmoid = (logit: number): number => 1 / (1 + Math.exp(-logit));

/** From 0 to twice the usual gain, so that one output can take a shadow's ridges away. */
export const ridgeGainAt = (outputs: Float32Array, cell: number): number =>
  2 * RIDGE_GAIN * sigmoid(outputs[cell * MAPPER_OUTPUTS + OUTPUT.ridgeGate]);

export interface MapperReading {
  /** The vein map, not yet multiplied by the confidence. */
  readonly veins: Float32Array;
  /** As `VeinMaps.descriptors`, with full confidence at 1. */
  readonly cells: Float32Array;
  /** The map is an estimate that shrinks to 0 in doubt, so its mean square is the share of the pattern that shows. */
  readonly clarity: number;
}

export function readOutputs(outputs: Float32Array, input: Float32Array): MapperReading {
  const veins = new Float32Array(MAP_SIDE * MAP_SIDE);
  const cells = new Float32Array(CELL_SIDE * CELL_SIDE * CELL_SIZE);
  let area = 1e-3;
  let squares = 0;
  for (let cell = 0; cell < CELL_SIDE * CELL_SIDE; cell++) {
    const from = cell * MAPPER_OUTPUTS;
    const to = cell * CELL_SIZE;
    const first = firstPixelOf(cell);
    const ridgeGain = ridgeGainAt(outputs, cell);
    let limit = 0;
    let mean = 0;
    let square = 0;
    for (let k = 0; k < CELL_PIXELS.length; k++) {
      const pixel = first + CELL_PIXELS[k];
      const weight = input[(pixel + 1) * MAPPER_CHANNELS - 1];
      if (weight === 0) continue;
      veins[pixel] = ridgeGain * input[pixel * MAPPER_CHANNELS] + outputs[from + OUTPUT.veins + k];
      limit += weight / CELL_PIXELS.length;
      mean += veins[pixel] / CELL_PIXELS.length;
      square += (veins[pixel] * veins[pixel]) / CELL_PIXELS.length;
    }
    if (limit === 0) continue;
    const confidence = limit * sigmoid(outputs[from + OUTPUT.confidence]);
    const gain = confidence * sigmoid(outputs[from + OUTPUT.gate]);
    for (let k = 0; k < DESCRIPTOR_SIZE; k++) cells[to + k] = gain * outputs[from + OUTPUT.descriptor + k];
    cells[to] += gain * mean;
    cells[to + DESCRIPTOR_SIZE] = confidence;
    area += confidence;
    squares += confidence * square;
  }
  return { veins, cells, clarity: squares / area };
}

/** The two numbers of a descriptor that turn as a vector does. */
const VECTOR = [OUTPUT.descriptor + 2, OUTPUT.descriptor + 3];

/** Averages the vein map and the descriptors with those of the same input turned by 180°, turned back. */
export function meanWithTurned(outputs: Float32Array, turned: Float32Array): Float32Array {
  const mean = outputs.slice();
  for (let k = 0; k < OUTPUT.causes; k++) {
    if (k === OUTPUT.confidence) continue;
    const sign = VECTOR.includes(k) ? -1 : 1;
    const opposite = outputs.length - MAPPER_OUTPUTS + (k < OUTPUT.descriptor ? OUTPUT.descriptor - 1 - k : k);
    for (let at = 0; at < mean.length; at += MAPPER_OUTPUTS)
      mean[at + k] = (outputs[at + k] + sign * turned[opposite - at]) / 2;
  }
  return mean;
}

/** The probability of each cause at a cell. */
export function causesAt(outputs: Float32Array, cell: number): number[] {
  const odds = CAUSES.map((_, k) =>
    k === CAUSES.length - 1 ? 1 : Math.exp(outputs[cell * MAPPER_OUTPUTS + OUTPUT.causes + k]),
  );
  const total = odds.reduce((sum, value) => sum + value);
  return odds.map((value) => value / total);
}

/** The outline runs close outside the disc, so only this share of its radius is asked to be skin. */
const INNER_DISC = 0.85;

const DISC_CELLS = [...Array(CELL_SIDE * CELL_SIDE).keys()].filter(
  (cell) => CENTRE_DISTANCE[firstPixelOf(cell)] < INNER_DISC * HAND_RADIUS,
);

/** The share of the back of the hand that each cause hides. */
export function hiddenShares(outputs: Float32Array, { cells }: MapperReading): Record<Cause, number> {
  const hidden = { covered: 0, sleeve: 0, overexposed: 0, 'partly-out-of-view': 0 };
  for (const cell of DISC_CELLS) {
    if (cells[cell * CELL_SIZE + DESCRIPTOR_SIZE] > 0.5) continue;
    causesAt(outputs, cell).forEach((share, k) => (hidden[CAUSES[k]] += share / DISC_CELLS.length));
  }
  return hidden;
}

/** In frame pixels inside the outline. The outline and the gaps between fingers are much alike in all hands. */
const DESCRIPTOR_FADE = { from: 8, to: 22 };

/** In median lengths. */
const DESCRIPTOR_CEILING = 3;

/** Fades descriptors out near the outline and shortens the longest, in place, so that neither can carry a match. */
export function flattenDescriptors(cells: Float32Array, depth: Float32Array): void {
  const fades = new Float32Array(CELL_SIDE * CELL_SIDE);
  const squares = new Float32Array(fades.length);
  const confident: number[] = [];
  for (let cell = 0, at = 0; at < cells.length; cell++, at += CELL_SIZE) {
    const first = firstPixelOf(cell);
    fades[cell] = ramp((depth[first] + depth[first + MAP_SIDE + 1]) / 2, DESCRIPTOR_FADE.from, DESCRIPTOR_FADE.to);
    for (let k = at; k < at + DESCRIPTOR_SIZE; k++) squares[cell] += (fades[cell] * cells[k]) ** 2;
    if (cells[at + DESCRIPTOR_SIZE] > 0.5) confident.push(cell);
  }
  const [median] = quantilesAt(
    { width: CELL_SIDE, height: CELL_SIDE, data: squares },
    Int32Array.from(confident),
    [0.5],
  );
  const ceiling = DESCRIPTOR_CEILING * DESCRIPTOR_CEILING * median || Infinity;
  for (let cell = 0, at = 0; at < cells.length; cell++, at += CELL_SIZE) {
    const gain = fades[cell] / Math.sqrt(1 + squares[cell] / ceiling);
    for (let k = at; k < at + DESCRIPTOR_SIZE; k++) cells[k] *= gain;
  }
}
