/** Things of a hand's size and brightness that are none. Without them, the finder takes any pale blob for a fist. */
import { type Plane, ramp } from '../../src/image/plane.js';
import type { Random } from '../../src/util/random.js';

/** Draws an ellipse, a box or something between, shaded like a rounded thing or flat, with `texture` on it. */
export function pasteDecoy(
  { width, height, data }: Plane,
  texture: (x: number, y: number) => number,
  random: Random,
): void {
  const radius = (Math.min(width, height) / 2) * random.logBetween(0.2, 0.85);
  const [centreX, centreY] = [width * (0.5 + random.normal(0.15)), height * (0.5 + random.normal(0.15))];
  const [turn, length, squareness] = [
    random.between(0, Math.PI),
    random.logBetween(1, 2.6),
    random.pick([1.5, 2, 2, 3, 12]),
  ];
  const [cos, sin] = [Math.cos(turn) / radius, Math.sin(turn) / radius];
  const [level, rim, grain] = [
    random.logBetween(0.5, 1.6),
    random.pick([0, random.next()]),
    random.logBetween(0.05, 1.2),
  ];
  for (let y = 0, i = 0; y < height; y++) {
    for (let x = 0; x < width; x++, i++) {
      const along = Math.abs(cos * (x - centreX) + sin * (y - centreY)) / length;
      const across = Math.abs(cos * (y - centreY) - sin * (x - centreX));
      if (along > 1 || across > 1) continue;
      const reach = (along ** squareness + across ** squareness) ** (1 / squareness);
      const surface = level * (1 - 0.7 * rim * reach ** 4) * (1 + grain * (texture(x, y) - 0.5));
      data[i] += ramp(reach, 1, 1 - 1.5 / radius) * (surface - data[i]);
    }
  }
}
