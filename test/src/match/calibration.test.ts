import { describe, expect, it } from 'vitest';
import { calibrationSchema, fitCalibration, scoreOf } from '../../../src/match/calibration.js';
import { Random } from '../../../src/util/random.js';

function impostors(count, draw, hands = (k) => `${k}`) {
  const random = new Random('impostors', count);
  return Array.from({ length: count }, (_, k) => ({ evidence: draw(random), hands: hands(k) }));
}

/** Exceeds x with the probability exp(−x / width). */
const exponential = (width) => (random) => -width * Math.log(1 - random.next());
const evidenceAt = (score, width) => (width * score * Math.LN10) / 10;

describe('calibration', () => {
  const calibration = fitCalibration([impostors(30_000, exponential(0.1))]);

  it('gives the counted rate where there are pairs to count', () => {
    expect(calibration.measuredUpTo).toBe(30);
    for (const score of [3, 10, 20])
      expect(Math.abs(scoreOf(calibration, evidenceAt(score, 0.1)) - score)).toBeLessThan(0.5);
  });

  it('errs on the safe side past them, and not by much', () => {
    for (const score of [50, 80, 150]) {
      expect(scoreOf(calibration, evidenceAt(score, 0.1))).toBeLessThanOrEqual(score);
      expect(scoreOf(calibration, evidenceAt(score, 0.1))).toBeGreaterThan(0.85 * score);
    }
  });

  it('is more careful when the tail comes from few hands', () => {
    const few = fitCalibration([impostors(30_000, exponential(0.1), (k) => `${k % 40}`)]);
    expect(scoreOf(few, 1.2)).toBeLessThan(scoreOf(calibration, 1.2) - 3);
  });

  it('follows the worst kind of capture', () => {
    const mixed = fitCalibration([impostors(9000, exponential(0.03)), impostors(30_000, exponential(0.1))]);
    expect(scoreOf(mixed, 1)).toBeCloseTo(scoreOf(calibration, 1));
  });

  it('rises strictly even where most pairs have no evidence', () => {
    const sparse = fitCalibration([impostors(5000, (random) => (random.chance(0.8) ? 0 : random.next()))]);
    expect(calibrationSchema.safeParse(sparse).success).toBe(true);
    expect(scoreOf(sparse, 0)).toBe(0);
  });

  it('refuses too few pairs', () => {
    expect(() => fitCalibration([impostors(100, exponential(0.1))])).toThrow('at least 300 pairs');
  });
});
