/** Ink and cloth for the hands that the finder and the mapper learn from. They are drawn once, as squares of bytes. */
import { clamp, type Plane, sampleAt } from '../../src/image/plane.js';
import { Random } from '../random.js';
import { drawFabric, type FabricKind } from './background.js';
import { drawInk, INK_SIDE } from './ink.js';

/** A little larger than a finder's scene. */
export const TILE_SIDE = 160;

/** A value for each point of a surface. */
export type Field = (x: number, y: number) => number;

export interface Coverings {
  readonly inks: readonly Plane<Uint8Array>[];
  readonly fabrics: readonly Plane<Uint8Array>[];
}

export function inBytes({ width, height, data }: Plane): Plane<Uint8Array> {
  return { width, height, data: Uint8Array.from(data, (level) => 255 * clamp(level, 0, 1)) };
}

export function drawCoverings(count: number, kind: FabricKind): Coverings {
  const random = new Random('coverings');
  return {
    inks: Array.from({ length: count }, () => inBytes(drawInk(random))),
    fabrics: Array.from({ length: count }, () => inBytes(drawFabric(random, TILE_SIDE, kind))),
  };
}

/** Reflects a coordinate back and forth between 0 and `end`. */
export const bounce = (value: number, end: number): number => end - Math.abs((Math.abs(value) % (2 * end)) - end);

/** A square, mirrored without end, at any turn and shift: between 0 and 1. `zoom` is its pixels to one of the caller's. */
export function tiled(tile: Plane<Uint8Array>, zoom: number, random: Random): Field {
  const turn = random.chance(0.5) ? (random.below(4) * Math.PI) / 2 : random.between(0, 2 * Math.PI);
  const [cos, sin] = [zoom * Math.cos(turn), zoom * Math.sin(turn)];
  const end = tile.width - 1.01;
  const [x0, y0] = [end / 2 + random.normal(12), end / 2 + random.normal(12)];
  return (x, y) => sampleAt(tile, bounce(x0 + cos * x - sin * y, end), bounce(y0 + sin * x + cos * y, end)) / 255;
}

/** The light that a fabric sends back, at most 1, for a hand of this radius in the caller's lengths. */
export function clothOf({ fabrics }: Coverings, radius: number, contrast: number, random: Random): Field {
  const pattern = tiled(random.pick(fabrics), random.logBetween(18, 88) / radius, random);
  return (x, y) => 1 - contrast * (1 - pattern(x, y));
}

/** The share of each point that a drawing covers, likewise. */
export function inkOf({ inks }: Coverings, radius: number, random: Random): Field {
  const drawing = random.pick(inks);
  const zoom = random.between(64, 120) / radius;
  return (x, y) => sampleAt(drawing, INK_SIDE / 2 + zoom * x, INK_SIDE / 2 + zoom * y) / 255;
}
