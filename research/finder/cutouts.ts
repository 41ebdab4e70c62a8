/** Hands cut out for the finder's training scenes. Nothing is labelled by a person. */
import { fingerprintOf, type SeenImage } from '../../src/engine/provenance.js';
import { decodeImage } from '../../src/image/decode.js';
import { blur, close, distanceToZero, fillHoles, otsuThreshold, resize } from '../../src/image/opencv.js';
import {
  type Circle,
  clamp,
  drawPlane,
  largest,
  mapPlane,
  type Plane,
  type Point,
  ramp,
} from '../../src/image/plane.js';
import { Random } from '../random.js';
import { bodyAt, makeBody } from '../synthetic/body.js';
import { skinLight } from '../synthetic/capture.js';
import { absorptionAt, makeSkin } from '../synthetic/skin.js';

/** One size of a cutout. Each pixel has three bytes: its level, that of its shading alone, and its share of skin. */
export interface Layer extends Circle {
  readonly width: number;
  readonly height: number;
  readonly bytes: Uint8Array;
}

export interface Cutout {
  /** Each half the size of the one before. */
  readonly layers: readonly Layer[];
  /** The direction from the back of the hand to the arm. */
  readonly arm: Point;
}

/** The byte that stands for the level of the middle of the hand. */
export const MIDDLE_LEVEL = 180;

const LAYER_RADII = [56, 28, 14];

/** Wider than a vein, in radii. */
const SHADING_SIGMA = 0.07;

/** Otsu's own threshold lets a dark vein cut into the hand; this share of the way up to it does not. */
const SHARE_OF_OTSU = 0.55;

/** The centre is the centroid of what is at least this deep, which is steadier than the deepest pixel. */
const PLATEAU = 0.8;

/** The finder's synthetic hands are numbered from here, clear of all others. */
const FIRST_FINDER_HAND = 3_000_000;

function cutOut(image: Plane, skin: Plane, hand: Circle, arm: Point): Cutout {
  const sigma = SHADING_SIGMA * hand.radius;
  const [lit, covered] = [mapPlane(image, (level, i) => level * skin.data[i]), skin].map((plane) => blur(plane, sigma));
  const shading = mapPlane(lit, (level, i) => level / Math.max(covered.data[i], 1e-3));
  const gain = MIDDLE_LEVEL / shading.data[Math.round(hand.y) * image.width + Math.round(hand.x)];
  const layers = LAYER_RADII.map((radius): Layer => {
    const zoom = radius / hand.radius;
    const [width, height] = [Math.round(image.width * zoom), Math.round(image.height * zoom)];
    const planes = [image, shading, skin].map((plane) => resize(plane, width, height).data);
    const bytes = new Uint8Array(3 * width * height);
    for (let i = 0; i < bytes.length; i++)
      bytes[i] = clamp(planes[i % 3][(i / 3) | 0] * (i % 3 === 2 ? 255 : gain) + 0.5, 0, 255);
    return { width, height, bytes, x: (hand.x + 0.5) * zoom - 0.5, y: (hand.y + 0.5) * zoom - 0.5, radius };
  });
  return { layers, arm };
}

function brightPart(image: Plane): Plane {
  const smooth = blur(image, 1);
  const otsu = (otsuThreshold(mapPlane(smooth, (level) => 255 * level)) + 0.5) / 255;
  const dark = smooth.data.filter((level) => level <= otsu);
  const background = dark.reduce((sum, level) => sum + level, 0) / dark.length;
  const threshold = background + SHARE_OF_OTSU * (otsu - background);
  return fillHoles(
    close(
      mapPlane(smooth, (level) => Number(level > threshold)),
      7,
    ),
  );
}

export async function realCutout(file: string): Promise<{ cutout?: Cutout; seen: SeenImage }> {
  const image = await decodeImage(file);
  return { cutout: fistIn(image), seen: { path: file, fingerprint: fingerprintOf(image) } };
}

/** A fist before a plain dark background: a threshold finds its skin, and the largest inscribed circle its back. */
function fistIn(image: Plane): Cutout | undefined {
  const { width, height } = image;
  const skin = brightPart(image);
  const onBorder = (i: number): boolean => i < width || i >= (height - 1) * width || (i + 1) % width < 2;
  const depth = distanceToZero(mapPlane(skin, (on, i) => (onBorder(i) ? 0 : on))).data;
  const radius = largest(depth);
  const centroid = (weightOf: (i: number) => number): Point => {
    let x = 0;
    let y = 0;
    let total = 0;
    for (let i = 0; i < depth.length; i++) {
      const weight = weightOf(i);
      x += weight * (i % width);
      y += weight * Math.floor(i / width);
      total += weight;
    }
    return [x / total, y / total];
  };
  const [x, y] = centroid((i) => Math.max(0, depth[i] - PLATEAU * radius) ** 2);
  const [armX, armY] = centroid((i) => (onBorder(i) ? skin.data[i] : 0));
  const reach = Math.hypot(armX - x, armY - y);
  // With no arm coming in from one side, the bright part is something else than one fist.
  if (!(reach > radius / 2 && radius >= LAYER_RADII[1])) return undefined;
  return cutOut(image, blur(skin, 0.8), { x, y, radius }, [(armX - x) / reach, (armY - y) / reach]);
}

export function syntheticCutout(number: number): Cutout {
  const hand = FIRST_FINDER_HAND + number;
  const random = new Random('cutout', number);
  const spread = random.chance(0.45)
    ? undefined
    : random.chance(0.3)
      ? random.between(0, 0.08)
      : random.between(0.08, 0.34);
  const body = makeBody(hand, random, {
    spread,
    thumb: spread === undefined && random.chance(0.3) ? undefined : random.between(-0.5, 0.35),
    plumpness: random.between(0, 0.6),
    fingers: random.between(0.7, 1.1),
    creases: random.between(0, 0.12),
  });
  const veins = makeSkin(hand);
  const contrast = random.logBetween(0.04, 0.25);
  const falloff = random.logBetween(0.08, 0.9);
  const unit = 44;
  const [left, top] = [-2.3, -2.8];
  const drawn = (value: (x: number, y: number) => number): Plane =>
    drawPlane((5.2 * unit) | 0, 6.5 * unit, (x, y) => value(left + x / unit, top + y / unit));
  return cutOut(
    drawn((x, y) => skinLight(body, falloff, x, y) * (1 - contrast * absorptionAt(veins, x, y))),
    drawn((x, y) => ramp(bodyAt(body.depth, x, y), 0, 0.03)),
    { x: -left * unit, y: -top * unit, radius: 0.95 * unit },
    [0, -1],
  );
}
