/** How a training scene of the finder is taken. The numbers only spread the looks widely. */
import { blur } from '../../src/image/opencv.js';
import { largest, mapPlane, type Plane } from '../../src/image/plane.js';
import type { Random } from '../random.js';
import { drawStrokes } from '../synthetic/background.js';
import { exposed, lit, processed, smeared } from '../synthetic/camera.js';

/** A flickering lamp's bands, along the rows or the columns. */
function banded(image: Plane, random: Random): Plane {
  const depth = random.between(0.03, 0.25);
  const pace = (2 * Math.PI) / random.logBetween(2.5, 25);
  const lineOf = random.chance(0.7) ? (i: number) => Math.floor(i / image.width) : (i: number) => i % image.width;
  return mapPlane(image, (level, i) => level * (1 + depth * Math.sin(pace * lineOf(i))));
}

/** `closeUp` scenes are processed more often, as ready-made crops are. */
export function photograph(scene: Plane, random: Random, closeUp: boolean): Plane {
  let light = lit(random.chance(0.1) ? banded(scene, random) : scene, random);
  if (random.chance(0.12)) {
    const scratches = drawStrokes(random, scene.width, scene.height, 2 + random.below(8), 0.6).data;
    const depth = random.between(0.05, 0.35);
    light = mapPlane(light, (level, i) => level * (1 - depth * scratches[i]));
  }
  if (random.chance(0.06)) light = smeared(light, 0.8, random);
  else if (random.chance(0.2)) light = blur(light, random.between(0.4, 1.1));
  const brightest = !closeUp && random.chance(0.12) ? random.between(1, 1.6) : random.between(0.3, 0.95);
  const raw = exposed(light, brightest / largest(light.data), random.logBetween(0.001, 0.015), random);
  return processed(raw, closeUp ? 0.28 : 0.06, random);
}
