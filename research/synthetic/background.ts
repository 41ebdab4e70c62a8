/** Made-up backgrounds: walls, materials and clutter. The numbers only spread the looks as widely as they can. */
import { blur } from '../../src/image/opencv.js';
import { clamp, drawPlane, mapPlane, type Plane, ramp, sampleAt } from '../../src/image/plane.js';
import type { Random } from '../random.js';
import { smoothNoise, stamp } from './texture.js';

/** A pattern between 0 and 1, on a square of the given side. */
type Pattern = (random: Random, side: number) => Plane;

/** Noise of one to four octaves, drawn out along one direction or not. */
function field(random: Random, side: number, size = random.logBetween(2, side / 2)): Plane {
  const octaves = Array.from({ length: 1 + random.below(4) }, (_, k) => size / 2 ** k).filter((fine) => fine >= 1.5);
  const layers = octaves.map((fine) => smoothNoise(random, side, side, fine));
  const fading = random.between(0.3, 0.8);
  const squeeze = random.chance(0.35) ? random.between(0.1, 0.6) : 0.99;
  const sum = mapPlane(layers[0], (_, i) => layers.reduce((total, { data }, k) => total + fading ** k * data[i], 0));
  return drawPlane(side, side, (x, y) => sampleAt(sum, 0.99 * x, squeeze * y));
}

/** Noise through a curve that makes clouds, patches, nets of lines or contours of it. */
const material: Pattern = (random, side) => {
  const level = random.normal(0.5);
  const width = random.logBetween(0.08, 0.7);
  const pace = random.between(2, 8);
  const curve = random.pick([
    (value: number) => 0.5 + 0.18 * value,
    (value: number) => 0.5 + 0.18 * value,
    (value: number) => ramp(value, level - width, level + width),
    (value: number) => ramp(Math.abs(value - level), 0, width),
    (value: number) => 1 - Math.exp(-Math.abs(value) / width),
    (value: number) => 0.5 + 0.5 * Math.sin(pace * value),
  ]);
  return mapPlane(field(random, side), (value) => clamp(curve(value), 0, 1));
};

/** Thin contour lines, as in marble, leather and creased cloth. */
const marble: Pattern = (random, side) => {
  const pace = random.logBetween(0.6, 4);
  const width = random.logBetween(0.15, 0.7);
  return mapPlane(field(random, side, random.logBetween(4, 40)), (value) =>
    ramp(Math.abs(Math.sin(pace * value)), 0, width),
  );
};

/** Stripes, folds and grids. */
const weave: Pattern = (random, side) => {
  const pace = (2 * Math.PI) / random.logBetween(3, 50);
  const sway = random.chance(0.3) ? 0 : random.logBetween(0.5, 12);
  const bends = field(random, side, random.between(20, 80));
  const crossed = random.chance(0.3);
  const duty = random.normal(0.5);
  const softness = random.logBetween(0.2, 1.5);
  const wave = (along: number): number => ramp(Math.sin(pace * along), duty - softness, duty + softness);
  return drawPlane(side, side, (x, y) => {
    const bend = sway * bends.data[y * side + x];
    return crossed ? Math.min(wave(x + bend), wave(y + bend)) : wave(x + bend);
  });
};

/** Cables, cracks and scratches: `count` wandering lines, as a shade between 0 and 1. */
export function drawStrokes(random: Random, width: number, height: number, count: number, sigma: number): Plane {
  const shade = drawPlane(width, height, () => 0);
  const restlessness = random.logBetween(0.002, 0.03);
  for (let stroke = 0; stroke < count; stroke++) {
    let x = random.below(width);
    let y = random.below(height);
    let heading = random.between(0, 7);
    let turning = random.normal(0.02);
    const thickness = sigma * random.between(0.7, 1.4);
    const depth = random.between(0.5, 1);
    for (let left = random.between(0.15, 0.8) * width; left > 0; left--) {
      stamp(shade, [x, y], thickness, depth);
      turning = 0.95 * turning + random.normal(restlessness);
      heading += turning;
      x += Math.cos(heading);
      y += Math.sin(heading);
    }
  }
  return shade;
}

const strokes: Pattern = (random, side) =>
  mapPlane(
    drawStrokes(random, side, side, Math.round(random.logBetween(3, 40)), random.logBetween(0.5, 3)),
    (shade) => 1 - shade,
  );

const wall: Pattern = (random, side) =>
  mapPlane(field(random, side, side * random.between(0.4, 1.5)), (value) => clamp(0.5 + 0.2 * value, 0, 1));

const PATTERNS = [material, material, material, marble, marble, weave, strokes, wall];

const FABRICS = {
  any: [weave, weave, marble, marble, strokes, material],
  /** Clouds look like smooth skin, and strokes like veins or hair. A mapper that learns them as cloth refuses real hands. */
  unlikeSkin: [weave, weave, weave, marble, marble, marble],
};

export type FabricKind = keyof typeof FABRICS;

/** Ribs, knit or creases, or two of them at once: 1 where the cloth is brightest. */
export function drawFabric(random: Random, side: number, kind: FabricKind = 'any'): Plane {
  const [first, second] = [0, 1].map(() => random.pick(FABRICS[kind])(random, side));
  return random.chance(0.6) ? first : mapPlane(first, (value, i) => value * (0.4 + 0.6 * second.data[i]));
}

function surface(random: Random, side: number): Plane {
  const pattern = random.pick(PATTERNS)(random, side);
  const contrast = random.logBetween(0.08, 1);
  const level = random.between(0.3, 1);
  const dark = random.chance(0.75);
  return mapPlane(pattern, (value) => level * (1 - contrast * (dark ? 1 - value : value)));
}

/** Lays a box, a ball or a rod over a plane, flat or rounded, with another surface on it. */
function addObject({ width, data }: Plane, random: Random, skin: Plane): void {
  const x0 = random.below(width);
  const y0 = random.below(width);
  const turn = random.chance(0.3) ? 0 : random.between(0, Math.PI);
  const [long, short] = [width * random.logBetween(0.04, 0.6), width * random.logBetween(0.015, 0.25)];
  const cos = Math.cos(turn);
  const sin = Math.sin(turn);
  const box = random.chance(0.5);
  const rounding = random.pick([0, 0, 0.3, 1]);
  const level = random.next();
  const textured = random.chance(0.4);
  for (let i = 0; i < data.length; i++) {
    const [x, y] = [(i % width) - x0, Math.floor(i / width) - y0];
    const u = Math.abs(x * cos + y * sin) / long;
    const v = Math.abs(y * cos - x * sin) / short;
    const out = box ? Math.max(u, v) : Math.sqrt(u * u + v * v);
    if (out >= 1) continue;
    const facing = rounding === 0 ? 1 : Math.sqrt(ramp(1 - out, -0.1, rounding));
    data[i] = facing * (textured ? skin.data[i] : level);
  }
}

/** A square of one or two surfaces, with `objects` things lying on it. */
export function drawBackground(random: Random, side: number, objects: number): Plane {
  const base = surface(random, side);
  const other = surface(random, side);
  const scene = random.chance(0.3) ? mapPlane(base, (level, i) => level * (0.4 + other.data[i])) : base;
  for (let left = objects; left > 0; left--) addObject(scene, random, other);
  return mapPlane(blur(scene, random.logBetween(0.4, 1.6)), (level) => clamp(level, 0, 1));
}
