/** Finds the back of the hand as a circle inscribed in the mask: the one next to the fingers or knuckles. */
import { depthInside, maskAbove, skinThreshold } from './mask.js';
import { blur, resize } from './opencv.js';
import { type Circle, largest, type Plane, type Point, sampleAt } from './plane.js';

export interface HandLocation extends Circle {
  /** The grey level that tells skin from background. */
  readonly threshold: number;
}

/** The search runs on about this many pixels: enough to keep the fingers of a small hand apart. */
const SEARCH_PIXELS = 40_000;
const SEARCH_BLUR = 0.8;

/** A sleeve is seldom more than 2.5 times as wide as the hand. */
const SMALLEST_CANDIDATE = 0.4;
/** Candidates lie on a grid with this many steps to the largest radius. */
const CANDIDATE_STEPS = 10;

/** Rings, in radii, that cross the fingers when drawn about the back of the hand, and not when about a sleeve. */
const FINGER_RINGS = [1.7, 2];
const RING_SAMPLES = 160;
/** A finger's width in radii, and the radii off the ring at which it is still bright, as knuckles and cloth are not. */
const FINGER = { narrowest: 0.2, widest: 0.8, continues: [-0.25, 0, 0.25, 0.5], leastBrightness: 0.4 };
const LEAST_FINGERS = 3;

/** A wrist is narrower than this share of the hand's width. */
const WRIST_NARROWING = 0.92;

/** A fist is at least this wide beside its sleeve, and at most this many of its radii away from it. */
const BULGE = { smallest: 0.55, longestGap: 4 };

/** How far, in radii, the chosen circle may still move, and how much it may grow: not into a cuff that adjoins it. */
const REFINE_REACH = 0.6;
const REFINE_GROWTH = 1.08;

/** The centre is the centroid of what is at least this deep, which is steadier than the deepest pixel. */
const PLATEAU = 0.85;

function candidateCircles(depth: Plane): Circle[] {
  const deepest = largest(depth.data);
  const step = Math.max(2, Math.round(deepest / CANDIDATE_STEPS));
  const circles: Circle[] = [];
  for (let y = 0; y < depth.height; y += step) {
    for (let x = 0; x < depth.width; x += step) {
      const radius = depth.data[y * depth.width + x];
      if (radius > SMALLEST_CANDIDATE * deepest) circles.push({ x, y, radius });
    }
  }
  return circles.sort((a, b) => b.radius - a.radius);
}

function fingersOnRing(image: Plane, threshold: number, circle: Circle, ring: number): number {
  const step = (2 * Math.PI) / RING_SAMPLES;
  const level = (sample: number, radii: number): number =>
    sampleAt(
      image,
      circle.x + radii * circle.radius * Math.cos(sample * step),
      circle.y + radii * circle.radius * Math.sin(sample * step),
    );
  const skin = Math.max(threshold, FINGER.leastBrightness * level(0, 0));
  let start = 0;
  while (start < RING_SAMPLES && level(start, ring) > threshold) start++;
  let [fingers, run] = [0, 0];
  for (let sample = start + 1; sample <= start + RING_SAMPLES; sample++) {
    if (level(sample, ring) > threshold) {
      run++;
      continue;
    }
    const [width, middle] = [run * step * ring, sample - (run + 1) / 2];
    run = 0;
    if (width < FINGER.narrowest || width > FINGER.widest) continue;
    if (FINGER.continues.every((off) => level(middle, ring + off) > skin)) fingers++;
  }
  return fingers;
}

/** Where the arm comes in: the middle of the longest contact of the mask with one side of the image. */
function armEntry({ width, height, data }: Plane): Point | undefined {
  const side = (length: number, point: (i: number) => Point): Point[] =>
    Array.from({ length }, (_, i) => point(i)).filter(([x, y]) => data[y * width + x] > 0);
  const contact = [
    side(width, (x) => [x, 0]),
    side(width, (x) => [x, height - 1]),
    side(height, (y) => [0, y]),
    side(height, (y) => [width - 1, y]),
  ].reduce((longest, next) => (next.length > longest.length ? next : longest));
  return contact[contact.length >> 1];
}

/** Whether the mask narrows, as at a wrist, on the straight way from a circle to a larger one. */
function narrowsBetween(depth: Plane, from: Circle, to: Circle): boolean {
  const steps = Math.hypot(to.x - from.x, to.y - from.y);
  for (let step = 1; step < steps; step++) {
    const t = step / steps;
    const here = sampleAt(depth, from.x + t * (to.x - from.x), from.y + t * (to.y - from.y));
    if (here < WRIST_NARROWING * from.radius) return true;
  }
  return false;
}

/** For fists and closed fingers: of the wide parts that a wrist separates, the one farthest along the arm. */
function farthestBulge(mask: Plane, depth: Plane, circles: Circle[]): Circle {
  const entry = armEntry(mask);
  if (entry === undefined) return circles[0];
  const reach = ({ x, y }: Circle): number => Math.hypot(x - entry[0], y - entry[1]);
  const apart = (a: Circle, b: Circle): boolean =>
    Math.hypot(a.x - b.x, a.y - b.y) > a.radius && narrowsBetween(depth, a, b);
  const touches = (a: Circle, b: Circle): boolean =>
    Math.hypot(a.x - b.x, a.y - b.y) < BULGE.longestGap * a.radius + a.radius + b.radius;
  return circles
    .filter((circle) => circle.radius > BULGE.smallest * circles[0].radius && touches(circle, circles[0]))
    .filter((circle, rank, wide) => wide.slice(0, rank).every((larger) => apart(circle, larger)))
    .reduce((farthest, next) => (reach(next) > reach(farthest) ? next : farthest));
}

function refine(depth: Plane, rough: Circle): Circle {
  const near: Circle[] = [];
  const reach = Math.ceil(rough.radius * REFINE_REACH);
  for (let y = Math.max(0, rough.y - reach); y <= Math.min(depth.height - 1, rough.y + reach); y++) {
    for (let x = Math.max(0, rough.x - reach); x <= Math.min(depth.width - 1, rough.x + reach); x++) {
      near.push({ x, y, radius: Math.min(depth.data[y * depth.width + x], REFINE_GROWTH * rough.radius) });
    }
  }
  const radius = near.reduce((most, circle) => Math.max(most, circle.radius), 0);
  let [x, y, total] = [0, 0, 0];
  for (const circle of near) {
    const weight = Math.max(0, circle.radius - PLATEAU * radius) ** 2;
    x += weight * circle.x;
    y += weight * circle.y;
    total += weight;
  }
  return { x: x / total, y: y / total, radius };
}

export function locateHand(image: Plane): HandLocation | undefined {
  const zoom = Math.min(1, Math.sqrt(SEARCH_PIXELS / image.data.length));
  const small = blur(resize(image, Math.ceil(image.width * zoom), Math.ceil(image.height * zoom)), SEARCH_BLUR);
  const threshold = skinThreshold(small);
  const mask = maskAbove(small, threshold);
  const depth = depthInside(mask);
  const circles = candidateCircles(depth);
  if (circles.length === 0) return undefined;
  const besideFingers = circles.find((circle) =>
    FINGER_RINGS.some((ring) => fingersOnRing(small, threshold, circle, ring) >= LEAST_FINGERS),
  );
  const { x, y, radius } = refine(depth, besideFingers ?? farthestBulge(mask, depth, circles));
  return {
    x: ((x + 0.5) * image.width) / small.width - 0.5,
    y: ((y + 0.5) * image.height) / small.height - 0.5,
    radius: radius / zoom,
    threshold,
  };
}
