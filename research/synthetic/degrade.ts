/** Makes a real capture look as if a worse sensor had taken it, for training and calibration. */
import { blur } from '../../src/image/opencv.js';
import { type Circle, clamp, drawPlane, mapPlane, type Plane, type Point, sampleAt } from '../../src/image/plane.js';
import type { Random } from '../random.js';
import { grain, smoothNoise, strewHair } from './texture.js';

export interface Degraded {
  readonly image: Plane;
  toOriginal(pixel: Point): Point;
}

/** `severity` runs from 0 (only turned and scaled) to 1 (veins barely above the noise). */
export function degrade(original: Plane, hand: Circle, severity: number, random: Random): Degraded {
  const radius = random.between(55, 90);
  const side = Math.round(radius * (random.chance(0.12) ? random.between(1.7, 2.1) : 3.6));
  const turn = random.between(0, 2 * Math.PI);
  const step = hand.radius / radius;
  const [cos, sin] = [step * Math.cos(turn), step * Math.sin(turn)];
  const [centreX, centreY] = [side / 2 + random.normal(0.08 * radius), side / 2 + random.normal(0.08 * radius)];
  const toOriginal = ([x, y]: Point): Point => [
    hand.x + cos * (x - centreX) - sin * (y - centreY),
    hand.y + sin * (x - centreX) + cos * (y - centreY),
  ];
  const sharp = step > 1.5 ? blur(original, step / 2) : original;
  const turned = drawPlane(side, side, (x, y) => sampleAt(sharp, ...toOriginal([x, y])));
  const focused = blur(turned, 0.4 + severity * random.between(0, 1.2));
  const shading = blur(turned, 0.08 * radius).data;
  const detail = 1 - severity * random.between(0.45, 0.8);

  const hair = drawPlane(side, side, () => 1);
  strewHair(hair, random.chance(0.3) ? severity * random.below(700) : 0, 1.15 * radius, random);
  const light = smoothNoise(random, side, side, 1.2 * radius).data;
  const noise = grain(random);
  const exposure = random.between(0.65, 1.1);
  const black = random.between(0, 0.08);
  const deviation = 0.003 + severity * random.between(0.008, 0.022);
  const image = mapPlane(focused, (level, i) => {
    const faint = (shading[i] + detail * (level - shading[i])) * hair.data[i];
    return clamp(black + exposure * faint * (1 + 0.12 * severity * light[i]) + deviation * noise(), 0, 1);
  });
  return { image, toOriginal };
}
