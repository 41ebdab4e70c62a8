import fc from 'fast-check';
import { expect, it } from 'vitest';
import { oneLine, printable, scoreText } from '../../../app/shared/display.js';

it('lets no control or bidirectional character through, after any text', () => {
  const dangerous = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/u;
  const all = Array.from({ length: 0x2100 }, (_, code) => String.fromCharCode(code)).filter((c) => dangerous.test(c));
  for (const before of ['', 'a', 'ی', '🖐']) expect(oneLine(before + all.join(before))).not.toMatch(dangerous);
  expect(printable('a\x1b[2J\u202eb\nc')).toBe('a\\x1b[2J\\u202eb\nc');
});

it('shows look-alike names differently, and ordinary names as they are', () => {
  const alike = ['Ann Lee', 'Ann\u00a0Lee', 'Ann \u200bLee', 'Ann\u200d Lee', 'Ann Lee\u3164', 'Ann Lee\u{e0041}'];
  const shown = alike.map(oneLine);
  expect(new Set(shown).size).toBe(alike.length);
  expect(shown.join('')).toMatch(/^[ -~]+$/);
  for (const name of ['Zoë', '山田\u3000太郎', 'علی\u200cرضا', '🖐\ufe0f']) expect(oneLine(name)).toBe(name);
});

it('prints a score on the side of the threshold that it is on', () => {
  const near = fc.tuple(fc.double({ min: 1, max: 200, noNaN: true }), fc.double({ min: -0.2, max: 0.2, noNaN: true }));
  fc.assert(
    fc.property(near, ([threshold, offset]) => {
      const score = threshold + offset;
      const shown = Number(scoreText(score, threshold));
      expect(shown >= Number(threshold.toFixed(1))).toBe(score >= threshold);
      expect(Math.abs(shown - score)).toBeLessThan(0.151);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
