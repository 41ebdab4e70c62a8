/** Thins the vein map's ridges to lines one pixel wide (Zhang and Suen, 1984). */
import { MAP_SIDE } from '../image/map-grid.js';
import { regionsOf } from '../image/regions.js';
import { MAP_UNIT } from '../image/vein-map.js';

/** A pixel belongs to a vein from this many local standard deviations. */
const VEIN_LEVEL = 0.45 * MAP_UNIT;

/** Shorter pieces, in map pixels, are noise or hair. */
const SHORTEST_PIECE = 5;

/** Offsets to the eight neighbours, clockwise from north. */
export const AROUND = [-MAP_SIDE, 1 - MAP_SIDE, 1, MAP_SIDE + 1, MAP_SIDE, MAP_SIDE - 1, -1, -MAP_SIDE - 1];

export interface Skeleton {
  /** 1 on the skeleton and 0 elsewhere; always 0 on the map's border. */
  readonly on: Uint8Array;
  readonly pixels: readonly number[];
}

function neighbourPattern(on: Uint8Array, pixel: number): number {
  let pattern = 0;
  for (let k = 0; k < 8; k++) pattern |= on[pixel + AROUND[k]] << k;
  return pattern;
}

const PATTERNS = Array.from({ length: 256 }, (_, pattern) => AROUND.map((_offset, k) => (pattern >> k) & 1));
const BRANCHES = PATTERNS.map((set) => set.filter((here, k) => here === 0 && set[(k + 1) % 8] === 1).length);

const REMOVABLE = [0, 1].map((pass) =>
  PATTERNS.map((set, pattern) => {
    const [north, , east, , south, , west] = set;
    const count = set.reduce((sum, here) => sum + here);
    const sheltered = pass === 0 ? east * south * (north + west) : north * west * (east + south);
    return count >= 2 && count <= 6 && BRANCHES[pattern] === 1 && sheltered === 0;
  }),
);

export function isJunction({ on }: Skeleton, pixel: number): boolean {
  return BRANCHES[neighbourPattern(on, pixel)] >= 3;
}

export function skeletonise(veins: Int8Array): Skeleton {
  const on = new Uint8Array(veins.length);
  let pixels: number[] = [];
  for (let y = 1; y < MAP_SIDE - 1; y++) {
    for (let pixel = y * MAP_SIDE + 1; pixel < (y + 1) * MAP_SIDE - 1; pixel++) {
      if (veins[pixel] < VEIN_LEVEL) continue;
      on[pixel] = 1;
      pixels.push(pixel);
    }
  }
  for (let before = Infinity; pixels.length < before;) {
    before = pixels.length;
    for (const removable of REMOVABLE) {
      for (const pixel of pixels.filter((candidate) => removable[neighbourPattern(on, candidate)])) on[pixel] = 0;
      pixels = pixels.filter((pixel) => on[pixel]);
    }
  }
  const pieces = regionsOf(pixels, (pixel) => AROUND.map((offset) => pixel + offset));
  for (const pixel of pieces.filter(({ length }) => length < SHORTEST_PIECE).flat()) on[pixel] = 0;
  return { on, pixels: pixels.filter((pixel) => on[pixel]) };
}
