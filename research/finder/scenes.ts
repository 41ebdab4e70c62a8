/** Training scenes: cutouts pasted on backgrounds, with the maps that the finder should give for them. */
import { FINDER_CHANNELS, FINDER_MAPS, finderInput } from '../../src/image/finder-input.js';
import { type Circle, clamp, drawPlane, type Plane, sampleAt } from '../../src/image/plane.js';
import { Random } from '../random.js';
import { bounce, type Coverings, type Field, tiled } from '../synthetic/coverings.js';
import { softPattern } from '../synthetic/shadows.js';
import { strewHair } from '../synthetic/texture.js';
import { photograph } from './camera.js';
import { type Cutout, type Layer, MIDDLE_LEVEL } from './cutouts.js';
import { pasteDecoy } from './decoys.js';
import { FINDER_PATTERNS, skinMarks, wornCloth, wornThings } from './worn.js';

export interface SceneMaterial extends Coverings {
  readonly real: readonly Cutout[];
  readonly synthetic: readonly Cutout[];
  /** Squares with no hand in them, drawn or cut from photographs. */
  readonly backgrounds: readonly Plane<Uint8Array>[];
}

export interface SceneShares {
  readonly syntheticShare: number;
  readonly closeUpShare: number;
  readonly emptyShare: number;
  readonly twoHandShare: number;
}

const SCENE_MIDDLE = 56;

interface Scene {
  readonly image: Plane;
  readonly skin: Plane;
  readonly hands: Circle[];
}

/** A background at any turn and scale, as a function of the scene's pixels, between 0 and 1. */
function backdrop({ backgrounds }: SceneMaterial, random: Random): Field {
  const square = tiled(random.pick(backgrounds), random.logBetween(0.5, 1.3), random);
  return (x, y) => square(x - SCENE_MIDDLE, y - SCENE_MIDDLE);
}

const channels = new Float32Array(3);

/** Reads a layer into `channels`. Past its border, its last rows repeat, which lengthens the arm. */
function readLayer({ width, height, bytes, radius }: Layer, x: number, y: number): void {
  const band = 0.25 * radius;
  if (y < 0) y = bounce(y, band);
  else if (y > height - 1.01) y = height - 1.01 - bounce(y - height, band);
  x = clamp(x, 0, width - 1.01);
  const right = x - (x | 0);
  const down = y - (y | 0);
  for (let k = 0, at = 3 * ((y | 0) * width + (x | 0)); k < 3; k++, at++) {
    const upper = bytes[at] + right * (bytes[at + 3] - bytes[at]);
    const lower = bytes[at + 3 * width] + right * (bytes[at + 3 * width + 3] - bytes[at + 3 * width]);
    channels[k] = (upper + down * (lower - upper)) / (k === 2 ? 255 : MIDDLE_LEVEL);
  }
}

function paste(scene: Scene, material: SceneMaterial, cutout: Cutout, at: Circle, dark: boolean, random: Random): void {
  const { width, height, data } = scene.image;
  const layer = cutout.layers.findLast(({ radius }) => radius >= 0.85 * at.radius) ?? cutout.layers[0];
  const turn = random.chance(0.4) ? (random.below(4) * Math.PI) / 2 + random.normal(0.1) : random.between(0, 7);
  const [cos, sin] = [Math.cos(turn) / at.radius, Math.sin(turn) / at.radius];
  const mirror = random.pick([-1, 1]);
  const length = Math.exp(random.normal(0.1));
  const shear = random.normal(0.06);
  const bend = random.normal(0.03);
  const worn = wornThings(random);
  const cloth = wornCloth(material, random);
  const marks = skinMarks(material, random);
  // Images that were turned or padded end in a cut arm.
  const armEnd = random.chance(0.12) ? random.between(1.1, 2.2) : Infinity;
  // Below 0, the rim is brighter than the middle, as under a ring of lamps. Veins are then often too faint to show.
  const isFlat = random.chance(0.3);
  const rim = isFlat ? random.between(-0.35, 0.2) : random.chance(dark ? 0.6 : 0.35) ? 1 : random.between(0.05, 1.3);
  const isFaint = at.radius < 0.45 * Math.min(width, height) && random.chance(isFlat ? 0.6 : 0.15);
  const usualVeins = random.chance(0.5) ? 1 : random.between(at.radius > 40 ? 0.6 : 0.2, 1.9);
  const veins = marks.glove ? 0 : isFaint ? random.between(0, 0.35) : usualVeins;
  const shadow = dark || random.chance(0.5) ? 0 : random.next() * 0.6;
  const [shadowX, shadowY] = [random.normal(0.2), random.normal(0.2)];
  const relief = random.chance(0.35) ? random.next() : 0;
  const [armX, armY] = cutout.arm;
  for (let y = 0, i = 0; y < height; y++) {
    for (let x = 0; x < width; x++, i++) {
      const v = length * (cos * (y - at.y) - sin * (x - at.x));
      const u = mirror * (cos * (x - at.x) + sin * (y - at.y)) + v * (shear + bend * clamp(v, -3, 3));
      const along = u * armX + v * armY;
      const across = u * armY - v * armX;
      if (along > armEnd || along < -4 || Math.abs(across) > 3 + 0.3 * Math.abs(along)) continue;
      if (shadow > 0) {
        const coarse = cutout.layers[2];
        readLayer(coarse, coarse.x + coarse.radius * (u + shadowX), coarse.y + coarse.radius * (v + shadowY));
        data[i] *= 1 - shadow * channels[2];
      }
      const row = layer.y + layer.radius * v;
      if (along < 0 && (row < 0 || row > layer.height)) continue;
      readLayer(layer, layer.x + layer.radius * u, row);
      const skin = channels[2];
      if (dark && !isFlat) data[i] += channels[0] * (1 - skin);
      if (skin > 0) {
        const shading = channels[1] + 0.01;
        const level =
          Math.max(0.05, 1 + rim * (shading - 1)) * (1 + veins * (channels[0] / shading - 1)) * marks.shade(u, v);
        data[i] += skin * (Math.max(0, level * (1 + relief * (level - 1))) - data[i]);
      }
      const covered = worn(along, across, skin);
      if (covered > 0) data[i] += covered * (cloth(along, across) - data[i]);
      scene.skin.data[i] = Math.max(scene.skin.data[i], skin) * (1 - covered);
    }
  }
  if (at.radius > 30 && random.chance(0.3))
    strewHair(scene.image, random.below(400), at.radius, random, (i) => 0.7 * scene.skin.data[i]);
}

/** Of single hands, the share that the image's border cuts. */
const CUT_SHARE = 0.2;

/** A hand whose centre lies this many radii inside one of the borders. */
function atBorder(width: number, height: number, radius: number, inside: number, random: Random): Circle {
  const near = (side: number): number => random.pick([inside * radius, side - inside * radius]);
  const along = (side: number): number => side * random.between(0.3, 0.7);
  return random.chance(0.5)
    ? { x: near(width), y: along(height), radius }
    : { x: along(width), y: near(height), radius };
}

function placeHands(shares: SceneShares, width: number, height: number, random: Random): Circle[] {
  const half = Math.min(width, height) / 2;
  if (random.chance(shares.emptyShare)) return [];
  if (random.chance(shares.closeUpShare)) {
    const radius = half * (random.chance(0.5) ? random.between(0.9, 1.4) : random.between(1.4, 1.9));
    return [{ x: width / 2 + random.normal(0.12 * radius), y: height / 2 + random.normal(0.12 * radius), radius }];
  }
  if (random.chance(shares.twoHandShare)) {
    const radius = half * random.between(0.16, 0.45);
    const gap = random.between(1.2, 2.2);
    return [-1, 1].map((side) => ({
      x: width / 2 + side * gap * radius,
      y: height / 2 + random.normal(0.4 * radius),
      radius: radius * random.between(0.85, 1.15),
    }));
  }
  const radius = half * (random.chance(0.2) ? random.between(0.11, 0.35) : random.between(0.3, 0.9));
  if (random.chance(CUT_SHARE)) return [atBorder(width, height, radius, random.between(-0.2, 1), random)];
  const margin = 0.8 * radius;
  const within = (side: number): number =>
    side / 2 + (side / 2 - margin) * (2 * random.next() - 1) * Math.sqrt(random.next());
  return [{ x: within(width), y: within(height), radius }];
}

/** A hand of which at most the arm, the sleeve or the fingers show. */
function outOfView(width: number, height: number, random: Random): Circle {
  const radius = (Math.min(width, height) / 2) * random.between(0.3, 0.8);
  return atBorder(width, height, radius, random.between(-1.5, -0.85), random);
}

/** Of a hand too large for the image, the disc is the largest that fits. */
function fitted({ x, y, radius }: Circle, width: number, height: number): Circle {
  const half = Math.min(width, height) / 2;
  if (radius < 0.9 * half) return { x, y, radius };
  const r = Math.min(radius, half);
  return { x: clamp(x, r - 0.5, width - r - 0.5), y: clamp(y, r - 0.5, height - r - 0.5), radius: r };
}

/** Something bright in the middle of the scene, or as bright as skin and just behind a hand. */
function addDecoy(image: Plane, hand: Circle | undefined, texture: Field, random: Random): void {
  const { width, height } = image;
  const radius = (Math.min(width, height) / 2) * random.logBetween(0.2, 0.85);
  if (hand === undefined) {
    const [x, y] = [width, height].map((side) => side * (0.5 + random.normal(0.15)));
    return pasteDecoy(image, { x, y, radius }, random.logBetween(0.5, 1.6), texture, random);
  }
  const side = random.between(0, 2 * Math.PI);
  const distance = hand.radius + radius * random.between(0.2, 1);
  const at = { x: hand.x + distance * Math.cos(side), y: hand.y + distance * Math.sin(side), radius };
  pasteDecoy(image, at, random.logBetween(0.6, 1.25), texture, random);
}

function drawScene(material: SceneMaterial, shares: SceneShares, width: number, height: number, random: Random): Scene {
  const hands = placeHands(shares, width, height, random);
  const closeUp = hands.length === 0 ? random.chance(0.3) : hands[0].radius > 0.45 * Math.min(width, height);
  const dark = random.chance(hands.length > 0 ? 0.3 : 0.15);
  const behind = backdrop(material, random);
  const level = dark
    ? random.logBetween(0.01, 0.3)
    : random.logBetween(0.45, 1.7) / (0.1 + behind(width / 2, height / 2));
  const contrast = random.chance(0.3) ? random.between(0, 0.25) : 1;
  const plain = behind(width / 2, height / 2) + 0.1;
  // Shadows fall on more empty scenes than hands, so that soft lines alone are no sign of a close-up.
  const isShaded = random.chance(hands.length === 0 ? 0.2 : 0.05);
  const shade = isShaded ? softPattern(random.pick(FINDER_PATTERNS), random.logBetween(30, 120), random) : () => 1;
  const image = drawPlane(width, height, (x, y) => level * shade(x, y) * (plain + contrast * (behind(x, y) - plain)));
  const scene: Scene = {
    image,
    skin: drawPlane(width, height, () => 0),
    hands: hands.map((hand) => fitted(hand, width, height)),
  };
  // As often on other things as on skin, so that thin lines alone are no sign of a hand.
  if (random.chance(0.15)) strewHair(image, random.below(400), random.logBetween(40, 200), random);
  if (random.chance(hands.length === 0 ? 0.4 : 0.18)) addDecoy(image, hands[0], backdrop(material, random), random);
  for (const hand of hands.length === 0 && random.chance(0.35) ? [outOfView(width, height, random)] : hands) {
    const synthetic = random.chance(shares.syntheticShare * (closeUp ? 0.5 : 1));
    paste(scene, material, random.pick(synthetic ? material.synthetic : material.real), hand, dark, random);
  }
  const taken = photograph(image, random, closeUp);
  if (random.chance(0.08)) {
    const thickness = random.logBetween(1, 7);
    const border = random.pick([0, 1, random.next()]);
    for (let i = 0; i < taken.data.length; i++) {
      const [x, y] = [i % width, Math.floor(i / width)];
      if (Math.min(x, y, width - 1 - x, height - 1 - y) >= thickness) continue;
      taken.data[i] = border;
      scene.skin.data[i] = 0;
    }
  }
  return { ...scene, image: taken };
}

export interface SceneBatch {
  /** [scenes, height, width]. */
  readonly shape: readonly [number, number, number];
  readonly inputs: Float32Array;
  /** The two maps at half the size, and how much each of their pixels counts. */
  readonly targets: Float32Array;
  readonly weights: Float32Array;
  /** Of each scene. */
  readonly hands: readonly (readonly Circle[])[];
}

/** The sizes that the finder meets: whole images of several shapes, and the square of a second look. */
const SIZES = [[128, 96], [128, 96], [112, 112], [96, 96], [144, 80], [96, 128]]; // prettier-ignore

/** Pixels near a hand of this radius count as others do, and those near a smaller one more. */
const USUAL_RADIUS = 36;

export function sceneBatch(
  material: SceneMaterial,
  shares: SceneShares,
  scenes: number,
  seed: string,
  step: number,
): SceneBatch {
  const random = new Random('scenes', seed, step);
  const [width, height] = SIZES[step % SIZES.length];
  const inputs = new Float32Array(scenes * width * height * FINDER_CHANNELS);
  const [targets, weights] = [0, 1].map(() => new Float32Array((scenes * width * height * FINDER_MAPS) / 4));
  const drawn = Array.from({ length: scenes }, () => drawScene(material, shares, width, height, random));
  for (let k = 0, at = 0; k < scenes; k++) {
    const { image, skin, hands } = drawn[k];
    inputs.set(finderInput(image), k * width * height * FINDER_CHANNELS);
    for (let y = 0.5; y < height; y += 2) {
      for (let x = 0.5; x < width; x += 2, at += FINDER_MAPS) {
        let disc = 0;
        let weight = 1;
        for (const hand of hands) {
          const distance = Math.sqrt((x - hand.x) ** 2 + (y - hand.y) ** 2);
          disc = Math.max(disc, clamp((hand.radius - distance) / 2 + 0.5, 0, 1));
          if (distance < 1.6 * hand.radius) weight = Math.max(weight, USUAL_RADIUS / hand.radius);
        }
        targets[at] = sampleAt(skin, x, y);
        targets[at + 1] = disc;
        weights[at] = weights[at + 1] = weight;
      }
    }
  }
  return { shape: [scenes, height, width], inputs, targets, weights, hands: drawn.map(({ hands }) => hands) };
}
