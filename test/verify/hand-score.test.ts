import { describe, expect, it } from 'vitest';
import { scoreOfFmr } from '../../src/match/score.js';
import { Random } from '../../research/random.js';
import { jointScore } from '../../verify/hand-score.js';

const together = (scores, references) => jointScore(scores, references).score;

describe('the score of several references', () => {
  it('takes nothing from samples that agree alike, and the number of chances from a lone one', () => {
    expect([together([51.5]), together([52, 52, 52, 52])]).toEqual([51.5, 52]);
    expect(together([90, ...Array(9).fill(5)])).toBeCloseTo(80);
    expect(together([90], 10)).toBeCloseTo(80);
  });

  it.each([0, 0.5, 1])('keeps the nominal rate when an impostor repeats a score with the chance %f', (repeats) => {
    const random = new Random('impostors', repeats);
    const draw = () => scoreOfFmr(1 - random.next());
    const passed = Array.from({ length: 200_000 }, draw).filter(
      (first) => together([first, ...[1, 2, 3].map(() => (random.chance(repeats) ? first : draw()))]) >= 30,
    );
    // 200 are expected, give or take 14.
    expect(passed.length).toBeLessThan(250);
  });
});
