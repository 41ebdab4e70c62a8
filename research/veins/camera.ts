/** How a training capture of the mapper is taken. The numbers only spread the looks widely. */
import { decodeImage, toImage } from '../../src/image/decode.js';
import { HAND_FRAME as SIDE } from '../../src/image/map-grid.js';
import { blur } from '../../src/image/opencv.js';
import type { Plane } from '../../src/image/plane.js';
import type { Random } from '../random.js';
import { exposed, lit, processed, smeared } from '../synthetic/camera.js';
import { type Canvas, hiddenBy } from './obstacles.js';

/** The image's border, or the rest of a frame that was cut short or lit for half of its time. */
function cutOff({ hidden, unmasked }: Canvas, levels: Float32Array, random: Random): void {
  const kind = random.pick(['border', 'border', 'border', 'flat', 'dim'] as const);
  const line = Math.round(random.between(kind === 'border' ? 150 : 90, 215));
  const isRow = random.chance(0.5);
  const forwards = random.chance(0.5);
  const grey = random.pick([0, 0.5, random.next()]);
  const dim = random.logBetween(0.05, 0.6);
  const found = kind === 'border' || random.chance(0.5);
  const at = (along: number, across: number): number => {
    const k = forwards ? along : SIDE - 1 - along;
    return isRow ? k * SIDE + across : across * SIDE + k;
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
  let light = lit({ width: SIDE, height: SIDE, data: canvas.levels }, random);
  if (random.chance(0.04)) light = blur(smeared(light, random.logBetween(1, 5), random), 1.5);
  else if (random.chance(0.55))
    light = blur(light, random.chance(0.08) ? random.between(2, 4) : random.between(0.5, 0.8 + 1.1 * severity));
  const exposure = random.chance(0.18) ? random.between(0.78, 1.12) : random.between(0.25, 0.75);
  const noise = random.logBetween(0.0005, 0.006) + severity * random.between(0.006, 0.03);
  const raw = exposed(light, exposure, Math.min(exposure, 0.8) * noise, random);
  const glare = hiddenBy('overexposed');
  for (let i = 0; i < raw.data.length; i++) if (raw.data[i] > WHITE) canvas.hidden[i] ||= glare;
  if (random.chance(0.12)) cutOff(canvas, raw.data, random);
  const image = processed(raw, 0.05, random);
  if (random.chance(0.7)) return image;
  const compressed = toImage(image).jpeg({ quality: 55 + random.below(40) });
  return decodeImage(await compressed.toBuffer());
}
