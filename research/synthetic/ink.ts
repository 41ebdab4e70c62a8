/** Made-up stamps, tattoos and pen marks. The numbers only spread the looks as widely as they can. */
import { clamp, drawPlane, mapPlane, type Plane, type Point, ramp } from '../../src/image/plane.js';
import type { Random } from '../random.js';
import { smoothNoise } from './texture.js';

/** The side of a drawing, in pixels. It is about as wide as the back of a hand. */
export const INK_SIDE = 176;

const MIDDLE = INK_SIDE / 2;

/** Draws a line with hard edges and round ends through the points. */
function drawLine({ width, height, data }: Plane, points: readonly Point[], halfWidth: number): void {
  const reach = halfWidth + 1;
  for (let k = 1; k < points.length; k++) {
    const [x0, y0] = points[k - 1];
    const [x1, y1] = points[k];
    const [dx, dy] = [x1 - x0, y1 - y0];
    const [left, right] = [Math.min(x0, x1) - reach, Math.max(x0, x1) + reach].map((x) => clamp(x | 0, 0, width - 1));
    const [top, bottom] = [Math.min(y0, y1) - reach, Math.max(y0, y1) + reach].map((y) => clamp(y | 0, 0, height - 1));
    for (let y = top; y <= bottom; y++) {
      for (let x = left; x <= right; x++) {
        const along = clamp(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy + 1e-9), 0, 1);
        const distance = Math.sqrt((x - x0 - along * dx) ** 2 + (y - y0 - along * dy) ** 2);
        data[y * width + x] = Math.max(data[y * width + x], clamp(halfWidth + 0.5 - distance, 0, 1));
      }
    }
  }
}

type Motif = (sheet: Plane, random: Random, halfWidth: number) => void;

const somewhere = (random: Random): Point => [MIDDLE + random.normal(32), MIDDLE + random.normal(32)];

/** An ellipse, a polygon, a star or a flower. */
const outline: Motif = (sheet, random, halfWidth) => {
  const corners = random.pick([3, 4, 4, 6, 10, 16, 64, 64, 64]);
  const radius = random.between(22, 82);
  const flat = random.chance(0.5) ? 1 : random.between(0.4, 1);
  const dent = random.chance(0.6) ? 0 : random.next() * 0.3;
  const lobes = corners < 64 ? corners / 2 : 1 + random.below(7);
  for (let ring = random.pick([0, 0, 1, 2]); ring >= 0; ring--) {
    const points = Array.from({ length: corners + 1 }, (_, k): Point => {
      const angle = (2 * Math.PI * k) / corners;
      const reach = (radius - ring * (4 * halfWidth + 3)) * (1 - dent + dent * Math.cos(Math.ceil(lobes) * angle));
      return [MIDDLE + reach * Math.cos(angle), MIDDLE + flat * reach * Math.sin(angle)];
    });
    drawLine(sheet, points, halfWidth);
  }
};

/** Rows of letters of no alphabet: strokes and bows between the points of a small grid. */
const lettering: Motif = (sheet, random, halfWidth) => {
  const size = random.logBetween(14, 60);
  const rows = 1 + random.below(Math.min(3, 90 / size));
  const letters = 1 + Math.floor(random.between(60, 150) / size);
  const stroke = Math.min(size / 7, halfWidth * random.between(0.8, 1.5));
  for (let letter = 0; letter < rows * letters; letter++) {
    const left = MIDDLE + ((letter % letters) - letters / 2) * 0.9 * size;
    const top = MIDDLE + (Math.floor(letter / letters) - rows / 2) * 1.4 * size;
    const onGrid = (): Point => [left + 0.3 * size * random.below(3), top + 0.5 * size * random.below(3)];
    const start = random.between(0, 7);
    const bow = Array.from({ length: 6 + random.below(9) }, (_, k): Point => [
      left + 0.3 * size * (1 + Math.cos(start + k / 2)),
      top + 0.5 * size * (1 + Math.sin(start + k / 2)),
    ]);
    drawLine(sheet, random.chance(0.35) ? bow : Array.from({ length: 3 + random.below(3) }, onGrid), stroke);
  }
};

const scribble: Motif = (sheet, random, halfWidth) => {
  const restlessness = random.logBetween(0.02, 0.3);
  for (let left = 1 + random.below(8); left > 0; left--) {
    let [x, y] = somewhere(random);
    let heading = random.between(0, 7);
    let turning = 0;
    const points = Array.from({ length: 10 + random.below(40) }, (): Point => {
      heading += turning = 0.85 * turning + random.normal(restlessness);
      return [(x += 3 * Math.cos(heading)), (y += 3 * Math.sin(heading))];
    });
    drawLine(sheet, points, halfWidth);
  }
};

const ruledLines: Motif = (sheet, random, halfWidth) => {
  for (let left = Math.round(random.logBetween(1, 24)); left > 0; left--)
    drawLine(sheet, [somewhere(random), somewhere(random)], halfWidth * random.between(0.8, 1.2));
};

/** Bars or squares, as of a code to scan. */
const code: Motif = (sheet, random) => {
  const cell = 3 + random.below(9);
  const half = random.between(20, 55);
  const bars = random.chance(0.4);
  const on = Array.from({ length: INK_SIDE * INK_SIDE }, () => random.chance(0.5));
  for (let y = Math.round(MIDDLE - half); y < MIDDLE + half; y++)
    for (let x = Math.round(MIDDLE - half); x < MIDDLE + half; x++)
      if (on[Math.floor(x / cell) + (bars ? 0 : INK_SIDE * Math.floor(y / cell))]) sheet.data[y * INK_SIDE + x] = 1;
};

/** Filled shapes, or their outlines. */
const tattoo: Motif = ({ data }, random) => {
  const shapes = smoothNoise(random, INK_SIDE, INK_SIDE, random.logBetween(7, 30)).data;
  const reach = random.between(20, 70);
  const filled = random.chance(0.6);
  const level = random.between(0, 0.8);
  for (let i = 0; i < data.length; i++) {
    const out = Math.hypot((i % INK_SIDE) - MIDDLE, i / INK_SIDE - MIDDLE) / reach;
    const height = shapes[i] - level - out ** 6;
    data[i] = Math.max(data[i], filled ? ramp(height, 0, 0.1) : ramp(Math.abs(height), 0.25, 0.15));
  }
};

const MOTIFS = [outline, outline, lettering, lettering, scribble, scribble, ruledLines, ruledLines, code, tattoo];

/** The share of each pixel that ink covers. */
export function drawInk(random: Random): Plane {
  const sheet = drawPlane(INK_SIDE, INK_SIDE, () => 0);
  const halfWidth = random.logBetween(0.9, 4);
  for (let left = random.pick([1, 1, 2, 2, 3]); left > 0; left--) random.pick(MOTIFS)(sheet, random, halfWidth);
  if (random.chance(0.7)) return sheet;
  const wear = smoothNoise(random, INK_SIDE, INK_SIDE, random.logBetween(2, 25)).data;
  return mapPlane(sheet, (cover, i) => cover * clamp(0.8 + 0.25 * wear[i], 0, 1));
}
