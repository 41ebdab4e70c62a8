import { describe, expect, it } from 'vitest';
import { centreLines, SIDE } from '../../../research/evaluation/baseline/centre-lines.js';
import { patternOf } from '../../../research/evaluation/baseline/pattern.js';
import { correlate } from '../../../research/evaluation/baseline/search.js';
import { drawPlane } from '../../../src/image/plane.js';
import { Random } from '../../../research/random.js';

const CENTRE = (SIDE - 1) / 2;
const skin = drawPlane(SIDE, SIDE, (x, y) => Number(Math.hypot(x - CENTRE, y - CENTRE) < 45));

/** Dark arcs on noisy skin, seen in a pose. */
function hand(name, { turn = 0, right = 0, down = 0, scale = 1 } = {}) {
  const [random, noise] = [new Random('arcs', name), new Random('noise', name, turn, right)];
  const arcs = Array.from({ length: 7 }, () => [
    random.between(-60, 60),
    random.between(-60, 60),
    random.between(30, 70),
  ]);
  const image = drawPlane(SIDE, SIDE, (column, row) => {
    const [across, along] = [(column - CENTRE - right) / scale, (row - CENTRE - down) / scale];
    const [x, y] = [across * Math.cos(turn) + along * Math.sin(turn), along * Math.cos(turn) - across * Math.sin(turn)];
    const distance = Math.min(...arcs.map(([left, top, radius]) => Math.abs(Math.hypot(x - left, y - top) - radius)));
    return 0.6 - 0.1 * Math.exp(-(distance ** 2) / 4) + noise.normal(0.01);
  });
  return patternOf({ image, skin });
}

describe('maximum curvature', () => {
  it.each([
    ['dark', -0.1, true],
    ['bright', 0.1, false],
  ])('on a %s line', (_shade, contrast, isVein) => {
    const image = drawPlane(SIDE, SIDE, (x) => 0.5 + contrast * Math.exp(-((x - 50) ** 2) / 8));
    const row = centreLines({ image, skin }, 1.6).data.subarray(56 * SIDE, 57 * SIDE);
    expect([row[47], row[50], row[53]]).toEqual([0, Number(isVein), 0]);
  });

  it('finds a hand at any turn, shifted and scaled, and no other hand', () => {
    const references = ['a', 'b', 'c', 'd'].map((name) => hand(name));
    expect(correlate(references[0], references)[0]).toBeCloseTo(1, 6);
    for (const pose of [
      { turn: 0.3, right: 9 },
      { turn: 2, down: -10, scale: 1.1 },
      { turn: 4.4, right: -6, scale: 0.92 },
    ]) {
      const [own, ...others] = correlate(hand('a', pose), references);
      expect(own).toBeGreaterThan(1.5 * Math.max(...others));
    }
  });
});
