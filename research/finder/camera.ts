/** What light, lens and software do to a training scene. The numbers only spread the looks widely. */
import { blur } from '../../src/image/opencv.js';
import { clamp, drawPlane, largest, mapPlane, type Plane, sampleAt } from '../../src/image/plane.js';
import type { Random } from '../../src/util/random.js';
import { drawStrokes } from '../synthetic/background.js';
import { grain } from '../synthetic/texture.js';

function lit(scene: Plane, random: Random): Plane {
  const { width, height, data } = scene;
  const [slopeX, slopeY] = [random.normal(0.25) / width, random.normal(0.25) / width];
  const [spotX, spotY] = [width * (0.5 + random.normal(0.15)), height * (0.5 + random.normal(0.15))];
  const narrowness = random.chance(0.3) ? 1 / (width * random.between(0.35, 1)) ** 2 : 0;
  const [bands, pace] = [random.chance(0.1) ? random.between(0.03, 0.25) : 0, 6.3 / random.logBetween(2.5, 25)];
  const rows = random.chance(0.7);
  const waves = Array.from({ length: rows ? height : width }, (_, at) => 1 + bands * Math.sin(pace * at));
  return drawPlane(width, height, (x, y) => {
    const [u, v] = [x - spotX, y - spotY];
    const light = Math.max(0.1, 1 + slopeX * u + slopeY * v) / (1 + narrowness * (u * u + v * v)) ** 2;
    return data[y * width + x] * light * waves[rows ? y : x];
  });
}

/** `spread` is the deviation, in pixels, of a quarter of the movement. */
export function smeared(image: Plane, random: Random, spread = 0.8): Plane {
  const [dx, dy, { width, height }] = [random.normal(spread), random.normal(spread), image];
  return drawPlane(width, height, (x, y) => {
    let sum = 0;
    for (let k = -2; k <= 2; k++)
      sum += sampleAt(image, clamp(x + k * dx, 0, width - 1.01), clamp(y + k * dy, 0, height - 1.01));
    return sum / 5;
  });
}

export function equalised(image: Plane): Plane {
  const shares = new Float32Array(256);
  for (const level of image.data) shares[Math.round(255 * level)] += 1 / image.data.length;
  for (let bin = 1; bin < shares.length; bin++) shares[bin] += shares[bin - 1];
  return mapPlane(image, (level) => shares[Math.round(255 * level)]);
}

/** `closeUp` scenes are processed more often, as ready-made crops are. */
export function photograph(scene: Plane, random: Random, closeUp: boolean): Plane {
  const { width, height } = scene;
  let image = lit(scene, random);
  if (random.chance(0.12)) {
    const [marks, depth] = [drawStrokes(random, width, height, 2 + random.below(8), 0.6), random.between(0.05, 0.35)];
    image = mapPlane(image, (level, i) => level * (1 - depth * marks.data[i]));
  }
  if (random.chance(0.06)) image = smeared(image, random);
  else if (random.chance(0.3)) image = blur(image, random.between(0.4, 1.1));
  const exposure =
    (!closeUp && random.chance(0.12) ? random.between(1, 1.6) : random.between(0.3, 1)) / largest(image.data);
  const [gamma, noise, deviation] = [Math.exp(random.normal(0.25)), grain(random), random.logBetween(0.001, 0.015)];
  const curve = Float32Array.from({ length: 1025 }, (_, level) => (level / 1024) ** gamma);
  image = mapPlane(image, (level) => curve[clamp(1024 * (exposure * level + deviation * noise()), 0, 1024) | 0]);
  if (random.chance(closeUp ? 0.2 : 0.06)) {
    const [mean, gain] = [blur(image, random.between(4, 9)).data, random.between(1, 4)];
    image = mapPlane(image, (level, i) => clamp(0.25 + 0.5 * mean[i] + gain * (level - mean[i]), 0, 1));
  }
  return random.chance(closeUp ? 0.35 : 0.07) ? equalised(image) : image;
}
