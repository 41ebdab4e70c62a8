/** What light, lens, sensor and software do to a training image. The numbers only spread the looks widely. */
import { blur, resize, wideBlur } from '../../src/image/opencv.js';
import { clamp, drawPlane, mapPlane, type Plane, sampleAt } from '../../src/image/plane.js';
import type { Random } from '../random.js';
import { grain } from './texture.js';

/** A slope of light, a lamp's narrow beam, and now and then a highlight. Skin has a level of about 1. */
export function lit({ width, height, data }: Plane, random: Random): Plane {
  const beam = random.chance(0.25) ? random.between(0.1, 1) : 0;
  const shine = random.chance(0.12) ? random.logBetween(0.2, 1.5) : 0;
  const [columns, rows] = [width, height].map((side) => {
    const slope = random.normal(0.15);
    const dome = beam + random.normal(0.12);
    const spot = { middle: random.normal(0.3), width: random.between(0.09, 0.4) };
    const places = Float32Array.from({ length: side }, (_, k) => (2 * k) / side - 1);
    return {
      light: places.map((at) => Math.exp((slope - dome * at) * at)),
      spot: places.map((at) => Math.exp(-0.5 * ((at - spot.middle) / spot.width) ** 2)),
    };
  });
  return drawPlane(
    width,
    height,
    (x, y) => data[y * width + x] * columns.light[x] * rows.light[y] + shine * columns.spot[x] * rows.spot[y],
  );
}

/** `spread` is the deviation, in pixels, of a quarter of the movement. */
export function smeared(image: Plane, spread: number, random: Random): Plane {
  const { width, height } = image;
  const [dx, dy] = [random.normal(spread), random.normal(spread)];
  return drawPlane(width, height, (x, y) => {
    let sum = 0;
    for (let k = -2; k <= 2; k++)
      sum += sampleAt(image, clamp(x + k * dx, 0, width - 1.01), clamp(y + k * dy, 0, height - 1.01));
    return sum / 5;
  });
}

/** The sensor's levels, from 0 to 1, where a light of 1 gives `exposure`. `deviation` is that of the noise. */
export function exposed(light: Plane, exposure: number, deviation: number, random: Random): Plane {
  const { width, height } = light;
  const coarseness = random.pick([1, 1, 1.2, 1.5, 2, 2.8]);
  const grains = drawPlane(Math.round(width / coarseness), Math.round(height / coarseness), grain(random));
  const noise = (coarseness === 1 ? grains : resize(grains, width, height)).data;
  const black = random.pick([0, random.next() * 0.12]);
  const steps = random.pick([255, 255, 255, 1023, 100]);
  return mapPlane(
    light,
    (level, i) => Math.round(steps * clamp(black + exposure * level + deviation * noise[i], 0, 1)) / steps,
  );
}

function equalised(image: Plane): Plane {
  const shares = new Float32Array(256);
  for (const level of image.data) shares[Math.round(255 * level)] += 1 / image.data.length;
  for (let bin = 1; bin < shares.length; bin++) shares[bin] += shares[bin - 1];
  return mapPlane(image, (level) => shares[Math.round(255 * level)]);
}

/** A camera's noise filter and gamma; then, each with this chance, more local contrast and an equalised histogram. */
export function processed(raw: Plane, chance: number, random: Random): Plane {
  let image = random.chance(0.15) ? blur(raw, random.between(0.6, 1.6)) : raw;
  if (random.chance(0.5)) {
    const gamma = Math.exp(random.normal(0.3));
    const curve = Float32Array.from({ length: 1024 }, (_, level) => (level / 1023) ** gamma);
    image = mapPlane(image, (level) => curve[Math.round(1023 * level)]);
  }
  if (random.chance(chance)) {
    const mean = wideBlur(image, image.width * random.between(0.035, 0.1), 4).data;
    const gain = random.between(1.3, 3.5);
    image = mapPlane(image, (level, i) => clamp(0.22 + 0.5 * mean[i] + gain * (level - mean[i]), 0, 1));
  }
  return random.chance(chance) ? equalised(image) : image;
}
