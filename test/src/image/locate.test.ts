import { expect, it } from 'vitest';
import { onOneArm } from '../../../src/image/locate.js';
import { drawPlane } from '../../../src/image/plane.js';

const [left, right] = [35, 65].map((x) => ({ x, y: 50, radius: 12 }));

function mapsWith(isSkin) {
  const skin = drawPlane(100, 100, (x, y) => (isSkin(x, y) ? 5 : -5));
  return { box: { left: 0, top: 0, width: 100, height: 100 }, skin, disc: skin };
}

it.each([
  ['a hand and its arm', true, (x, y) => x > 22 && Math.abs(y - 50) < 13],
  ['an arm with a watch', true, (x, y) => x > 22 && Math.abs(y - 50) < 13 && Math.abs(x - 50) > 2],
  ['two hands side by side that touch', false, (x, y) => x > 22 && x < 78 && y > 37],
  ['two hands that point at each other', false, (x, y) => Math.abs(y - 50) < 13 && Math.abs(x - 50) > 6],
])('tells whether the discs of %s are on one arm', (_name, expected, isSkin) => {
  expect(onOneArm(mapsWith(isSkin), left, right)).toBe(expected);
  expect(onOneArm(mapsWith(isSkin), right, left)).toBe(expected);
});
