/** From the finder's two maps to the hands in an image, and to the skin about one of them. */
import type { Placement } from './map-grid.js';
import { type Circle, clamp, type Plane, sampleAt } from './plane.js';
import { regionsOf } from './regions.js';

/** A part of an image, in whole pixels. */
export interface Box {
  readonly left: number;
  readonly top: number;
  readonly width: number;
  readonly height: number;
}

/** The finder's logits for a part of an image, stretched over it. */
export interface FinderMaps {
  readonly box: Box;
  readonly skin: Plane;
  readonly disc: Plane;
}

/** The back of a hand. */
export interface HandLocation extends Circle {
  /** From 0.5 to 1: the mean probability of its disc. */
  readonly confidence: number;
  /** The distance from its centre to the image's nearest border, in radii: at least 1 for a whole disc, 0 for half. */
  readonly clearance: number;
}

/** The cells of each connected part of the map that is above even odds. */
function likelyRegions({ width, data }: Plane): number[][] {
  const likely = [...data.keys()].filter((cell) => data[cell] > 0);
  const beside = (cell: number): number[] =>
    [cell - 1, cell + 1].filter((next) => Math.abs((next % width) - (cell % width)) === 1);
  return regionsOf(likely, (cell) => [...beside(cell), cell - width, cell + width]);
}

/** Cells fade in up to this logit, so that a circle does not jump when one of them crosses even odds. */
const FULL_LOGIT = 1;

/** What a border leaves of a unit disc whose centre lies `inside` it: the radius of equal area, and the centroid's depth. */
const CUT_DISCS = Array.from({ length: 96 }, (_, k) => {
  const inside = k / 50 - 0.9;
  const chord = Math.sqrt(Math.max(0, 1 - inside * inside));
  const area = Math.PI / 2 + Math.atan2(inside, chord) + inside * chord;
  return { inside, radius: Math.sqrt(area / Math.PI), centroid: inside + (2 * chord ** 3) / (3 * area) };
});

/** A disc that lies within this many radii of two opposite borders fills a close-up, and is not cut by either. */
const FILLING = 1.3;

/** The whole disc of which the image's border has left a part with this centroid and area. */
function completed(part: Circle, { width, height }: Pick<Box, 'width' | 'height'>): Circle {
  const [axis, side] =
    Math.min(part.x, width - part.x) < Math.min(part.y, height - part.y)
      ? (['x', width] as const)
      : (['y', height] as const);
  const depth = Math.min(part[axis], side - part[axis]);
  const cut = CUT_DISCS.find(({ radius, centroid }) => centroid / radius >= depth / part.radius);
  if (cut === undefined || side - depth < FILLING * part.radius) return part;
  const radius = part.radius / cut.radius;
  return { ...part, radius, [axis]: part[axis] < side / 2 ? cut.inside * radius : side - cut.inside * radius };
}

/** The hands that the maps show in an image of this size, the surest and largest first. */
export function handsIn({ box, disc }: FinderMaps, image: Pick<Box, 'width' | 'height'>): HandLocation[] {
  const [stepX, stepY] = [box.width / disc.width, box.height / disc.height];
  const hands = likelyRegions(disc).map((cells) => {
    let column = 0;
    let row = 0;
    let total = 0;
    let probability = 0;
    for (const cell of cells) {
      const weight = Math.min(1, disc.data[cell] / FULL_LOGIT);
      column += weight * (cell % disc.width);
      row += weight * Math.floor(cell / disc.width);
      total += weight;
      probability += 1 / (1 + Math.exp(-disc.data[cell]));
    }
    const [x, y] = [box.left + (column / total + 0.5) * stepX, box.top + (row / total + 0.5) * stepY];
    const radius = Math.sqrt((cells.length * stepX * stepY) / Math.PI);
    const whole = completed({ x, y, radius }, image);
    const clearance = Math.min(whole.x, whole.y, image.width - whole.x, image.height - whole.y) / whole.radius;
    return {
      x: whole.x - 0.5,
      y: whole.y - 0.5,
      radius: whole.radius,
      confidence: probability / cells.length,
      clearance,
    };
  });
  const rank = ({ radius, confidence }: HandLocation): number => radius * (confidence - 0.5) ** 2;
  return hands.sort((a, b) => rank(b) - rank(a));
}

/** Which pixels are skin, on a grid that starts at (x, y) of the image. Nothing outside the maps is. */
export function skinAt(
  { box, skin }: FinderMaps,
  { x, y, scale }: Placement,
  width: number,
  height = width,
): Uint8Array {
  const cells = (count: number, start: number, from: number, span: number, size: number): Float64Array =>
    Float64Array.from({ length: count }, (_, k) => {
      const share = (start + k * scale + 0.5 - from) / span;
      return share < 0 || share > 1 ? -1 : clamp(share * size - 0.5, 0, size - 1.001);
    });
  const columns = cells(width, x, box.left, box.width, skin.width);
  const rows = cells(height, y, box.top, box.height, skin.height);
  const mask = new Uint8Array(width * height);
  for (let row = 0, i = 0; row < height; row++)
    for (let column = 0; column < width; column++, i++) if (sampleAt(skin, columns[column], rows[row]) > 0) mask[i] = 1;
  return mask;
}

/** A crop of skin has a sliver of background at most. */
export const LEAST_SKIN_IN_CROP = 0.75;

export const skinShare = ({ skin: { data } }: FinderMaps): number =>
  data.filter((logit) => logit > 0).length / data.length;

const isSkinAt = (maps: FinderMaps, x: number, y: number): boolean => skinAt(maps, { x, y, scale: 1 }, 1)[0] === 1;

/** The places between two discs that are tried for skin, and the share of them that a watch may hide. */
const ARM = { places: 12, hidden: 0.25 };

/** An arm that leaves a hand sideways is still skin this many radii from its centre. */
const SIDEWAYS_REACH = 2;

/** Whether skin runs from one disc to the other, and no arms leave them sideways, as from two hands that touch. */
export function onOneArm(maps: FinderMaps, a: Circle, b: Circle): boolean {
  const [dx, dy] = [b.x - a.x, b.y - a.y];
  const shares = Array.from({ length: ARM.places }, (_, k) => (k + 0.5) / ARM.places);
  const gaps = shares.filter((share) => !isSkinAt(maps, a.x + share * dx, a.y + share * dy));
  const hasOwnArm = ({ x, y, radius }: Circle): boolean => {
    const reach = (SIDEWAYS_REACH * radius) / Math.hypot(dx, dy);
    return [-reach, reach].some((side) => isSkinAt(maps, x - side * dy, y + side * dx));
  };
  return gaps.length <= ARM.hidden * ARM.places && !(hasOwnArm(a) && hasOwnArm(b));
}

/** An image that is declared to be all skin. */
export function wholeImage({ width, height }: Plane): { hand: HandLocation; maps: FinderMaps } {
  const everywhere = { width: 2, height: 2, data: Float32Array.of(1, 1, 1, 1) };
  return {
    hand: {
      x: (width - 1) / 2,
      y: (height - 1) / 2,
      radius: Math.sqrt(width * height) / 2,
      confidence: 1,
      clearance: 1,
    },
    maps: { box: { left: 0, top: 0, width, height }, skin: everywhere, disc: everywhere },
  };
}
