/** What light, lens, sensor and software do to a training capture. The numbers only spread the looks widely. */
import { decodeImage, toImage } from '../../src/image/decode.js';
import { HAND_FRAME } from '../../src/image/map-grid.js';
import { blur, resize, wideBlur } from '../../src/image/opencv.js';
import { clamp, drawPlane, type Plane } from '../../src/image/plane.js';
import { Random } from '../../src/util/random.js';
import { equalised, smeared } from '../finder/camera.js';
import { drawHair } from '../synthetic/texture.js';
import { type Canvas, hiddenBy } from './obstacles.js';

const SIDE = HAND_FRAME;

/** Noise and hair are drawn once, on sheets from which each capture takes a square. */
const SHEET = 400;
let sheets: { noise: Plane[]; hair: Plane[] } | undefined;

function drawSheets(): NonNullable<typeof sheets> {
  const random = new Random('sheets');
  const noise = [1, 1, 1.2, 1.5, 2, 2.8].map((grain) => {
    const side = Math.round(SHEET / grain);
    return resize(
      drawPlane(side, side, () => random.normal()),
      SHEET,
      SHEET,
    );
  });
  const hair = Array.from({ length: 16 }, () => {
    const [sheet, lie] = [drawPlane(SHEET, SHEET, () => 0), random.between(0, Math.PI)];
    for (let left = random.logBetween(150, 4000); left > 0; left--)
      drawHair(sheet, random, [random.below(SHEET), random.below(SHEET)], lie, 100);
    return sheet;
  });
  return { noise, hair };
}

function withSheet(kind: 'noise' | 'hair', random: Random, apply: (pixel: number, value: number) => void): void {
  const { data } = random.pick((sheets ??= drawSheets())[kind]);
  const start = random.below(SHEET - SIDE) * SHEET + random.below(SHEET - SIDE);
  for (let y = 0, i = 0; y < SIDE; y++) for (let x = 0; x < SIDE; x++) apply(i++, data[start + y * SHEET + x]);
}

/** A slope of light, and now and then a highlight. */
function light({ levels }: Canvas, random: Random): void {
  const profile = (): Float32Array => {
    const [slope, dome] = [random.normal(0.15), random.normal(0.12)];
    return Float32Array.from({ length: SIDE }, (_, k) => Math.exp((slope - dome * (k / 112 - 1)) * (k / 112 - 1)));
  };
  const spot = (width: number, middle = 112 + random.normal(35)): Float32Array =>
    Float32Array.from({ length: SIDE }, (_, k) => Math.exp(-0.5 * ((k - middle) / width) ** 2));
  const [rows, columns, shine] = [profile(), profile(), random.chance(0.12) ? random.logBetween(0.2, 1.5) : 0];
  const [spotRows, spotColumns] = [spot(random.between(10, 45)), spot(random.between(10, 45))];
  for (let y = 0, i = 0; y < SIDE; y++)
    for (let x = 0; x < SIDE; x++, i++)
      levels[i] = levels[i] * rows[y] * columns[x] + shine * spotRows[y] * spotColumns[x];
}

/** The image's border, or the rest of a frame that was cut short or lit for half of its time. */
function cutOff({ hidden, unmasked }: Canvas, levels: Float32Array, random: Random): void {
  const kind = random.pick(['border', 'border', 'border', 'flat', 'dim'] as const);
  const [line, rows, forwards] = [
    Math.round(random.between(kind === 'border' ? 150 : 90, 215)),
    random.chance(0.5),
    random.chance(0.5),
  ];
  const [grey, dim, found] = [
    random.pick([0, 0.5, random.next()]),
    random.logBetween(0.05, 0.6),
    kind === 'border' || random.chance(0.5),
  ];
  const at = (along: number, across: number): number => {
    const k = forwards ? along : SIDE - 1 - along;
    return rows ? k * SIDE + across : across * SIDE + k;
  };
  for (let along = line; along < SIDE; along++) {
    for (let across = 0; across < SIDE; across++) {
      const i = at(along, across);
      levels[i] = kind === 'border' ? levels[at(line, across)] : kind === 'flat' ? grey : dim * levels[i];
      if (kind === 'dim' && dim > 0.3 && along > line + 4) continue;
      hidden[i] = hiddenBy('partly-out-of-view');
      if (found) unmasked[i] = 1;
    }
  }
}

/** Whites that stay within this of clipping show no veins either. */
const WHITE = 0.985;

/** `severity` runs from 0, a good camera, to about 1, where a usual hand's veins are barely above the noise. */
export async function photograph(canvas: Canvas, severity: number, random: Random): Promise<Plane> {
  if (random.chance(0.3)) {
    const darkness = random.logBetween(0.6, 2.5);
    withSheet('hair', random, (i, shade) => (canvas.levels[i] *= 1 - darkness * shade));
  }
  light(canvas, random);
  let image: Plane = { width: SIDE, height: SIDE, data: canvas.levels };
  if (random.chance(0.04)) image = blur(smeared(image, random, random.logBetween(1, 5)), 1.5);
  else if (random.chance(0.55))
    image = blur(image, random.chance(0.08) ? random.between(2, 4) : random.between(0.5, 0.8 + 1.1 * severity));
  const levels = image.data;
  const exposure = random.chance(0.14) ? random.between(0.78, 1.12) : random.between(0.25, 0.75);
  const [black, glare] = [random.pick([0, random.next() * 0.12]), hiddenBy('overexposed')];
  const deviation =
    Math.min(exposure, 0.8) * (random.logBetween(0.0005, 0.006) + severity * random.between(0.006, 0.03));
  const steps = random.pick([255, 255, 255, 1023, 100]);
  withSheet('noise', random, (i, noise) => {
    const level = black + exposure * levels[i];
    if (level > WHITE) canvas.hidden[i] ||= glare;
    levels[i] = Math.round(steps * clamp(level + deviation * noise, 0, 1)) / steps;
  });
  if (random.chance(0.12)) cutOff(canvas, levels, random);
  if (random.chance(0.06)) {
    const [mean, gain] = [wideBlur(image, random.between(8, 24), 4).data, random.between(1.3, 3)];
    for (let i = 0; i < levels.length; i++) levels[i] = clamp(0.2 + 0.5 * mean[i] + gain * (levels[i] - mean[i]), 0, 1);
  }
  if (random.chance(0.04)) return equalised(image);
  return random.chance(0.2)
    ? decodeImage(
        await toImage(image)
          .jpeg({ quality: 55 + random.below(40) })
          .toBuffer(),
      )
    : image;
}
