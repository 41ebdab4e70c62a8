import { expect, it } from 'vitest';
import { softPattern, TRAINED_PATTERNS, UNSEEN_PATTERN } from '../../../research/synthetic/shadows.js';
import { drawPlane, largest } from '../../../src/image/plane.js';
import { Random } from '../../../research/random.js';

it('keeps one kind of shadow out of training', () => {
  expect(TRAINED_PATTERNS).not.toContain(UNSEEN_PATTERN);
});

it.each([...new Set(TRAINED_PATTERNS), UNSEEN_PATTERN])('%s darken parts of a hand, and none of it fully', (kind) => {
  for (const seed of [1, 2, 3]) {
    const light = softPattern(kind, 32, new Random(kind, seed));
    const { data } = drawPlane(80, 80, (x, y) => light(x - 40, y - 40));
    const darkest = Math.min(...data);
    expect(darkest).toBeGreaterThan(0.39);
    expect(largest(data) - darkest).toBeGreaterThan(0.03);
    expect(largest(data)).toBeLessThanOrEqual(1);
  }
});
