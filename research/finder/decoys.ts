/** Things of a hand's size and brightness that are none. Without them, the finder takes any pale blob for a fist. */
import { type Circle, type Plane, ramp } from '../../src/image/plane.js';
import type { Random } from '../random.js';
import type { Field } from '../synthetic/coverings.js';

/** Draws an ellipse, a box or something between, shaded like a rounded thing or flat, with `texture` on it. */
export function pasteDecoy(
  { width, height, data }: Plane,
  at: Circle,
  level: number,
  texture: Field,
  random: Random,
): void {
  const turn = random.between(0, Math.PI);
  const [cos, sin] = [Math.cos(turn) / at.radius, Math.sin(turn) / at.radius];
  const length = random.logBetween(1, 2.6);
  const squareness = random.pick([1.5, 2, 2, 3, 12]);
  const rim = random.pick([0, random.next()]);
  const grain = random.logBetween(0.03, 1.2);
  for (let y = 0, i = 0; y < height; y++) {
    for (let x = 0; x < width; x++, i++) {
      const along = Math.abs(cos * (x - at.x) + sin * (y - at.y)) / length;
      const across = Math.abs(cos * (y - at.y) - sin * (x - at.x));
      if (along > 1 || across > 1) continue;
      const reach = (along ** squareness + across ** squareness) ** (1 / squareness);
      const surface = level * (1 - 0.7 * rim * reach ** 4) * (1 + grain * (texture(x, y) - 0.5));
      data[i] += ramp(reach, 1, 1 - 1.5 / at.radius) * (surface - data[i]);
    }
  }
}
