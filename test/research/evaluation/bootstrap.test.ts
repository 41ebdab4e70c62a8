import { describe, expect, it } from 'vitest';
import { difference, estimate } from '../../../research/evaluation/statistics/bootstrap.js';
import { errorInterval } from '../../../research/evaluation/statistics/intervals.js';
import { ratesOf } from '../../../research/evaluation/statistics/rates.js';
import { Random } from '../../../research/random.js';

const statistics = { fnmr: (rates) => rates.at(0.5).fnmr, fmr: (rates) => rates.at(0.5).fmr };

function estimates(list, seed = 1) {
  const trials = (visit) => list.forEach((trial) => visit(...trial));
  return estimate(trials, ratesOf(trials), statistics, seed);
}

const genuine = (people, each, fails) =>
  Array.from({ length: people * each }, (_, n) => [
    fails(n % people, Math.floor(n / people)) ? 0 : 1,
    true,
    n % people,
    n % people,
  ]);

describe('the bootstrap over people', () => {
  it('gives the binomial interval where each person has one trial', () => {
    const { value, interval } = estimates(genuine(400, 1, (person) => person < 80)).fnmr;
    const half = 1.96 * Math.sqrt((0.2 * 0.8) / 400);
    expect(value).toBe(0.2);
    expect(interval).toEqual([expect.closeTo(0.2 - half, 2), expect.closeTo(0.2 + half, 2)]);
  });

  it('is wide where a few people make all the errors, and narrow where all make some', () => {
    expect(estimates(genuine(20, 10, (person) => person < 2)).fnmr.interval).toEqual([0, 0.25]);
    expect(estimates(genuine(20, 10, (_, shot) => shot === 0)).fnmr.interval).toEqual([0.1, 0.1]);
  });

  it('resamples the people on both sides of an impostor pair', () => {
    const pairs = Array.from({ length: 400 }, (_, n) => [n % 20, Math.floor(n / 20)]);
    const { value, interval } = estimates(
      pairs.map(([probe, other]) => [other === 0 ? 1 : 0, false, probe, other]),
    ).fmr;
    expect([value, interval[0]]).toEqual([0.05, 0]);
    expect(interval[1]).toBeGreaterThan(0.1);
  });

  it('keeps its width when it thins out a large set', () => {
    // The rate is about 2/3, so the threshold lies among the thinned trials.
    const { value, interval } = estimates(genuine(300, 500, (person) => person < 200)).fnmr;
    const half = 1.96 * Math.sqrt(2 / 9 / 300);
    expect(value).toBeCloseTo(2 / 3, 12);
    expect(interval.map((bound) => Math.abs(bound - value) / half)).toEqual([
      expect.closeTo(1, 0.5),
      expect.closeTo(1, 0.5),
    ]);
  });

  it('depends on the seed and not on the order of the trials', () => {
    const list = genuine(300, 3, (person, shot) => (person * shot) % 7 === 1);
    expect(estimates(new Random(1).shuffled(list))).toEqual(estimates(list));
    expect(estimates(list, 2).fnmr).not.toEqual(estimates(list).fnmr);
  });

  it('pairs two systems, so that people who are hard for both cancel out', () => {
    const first = estimates(genuine(20, 10, (person) => person < 5)).fnmr;
    const second = estimates(genuine(20, 10, (person, shot) => person < 5 || shot === 0)).fnmr;
    const { value, interval } = difference(second, first, 200);
    expect(second.interval[0]).toBeLessThan(first.interval[1]);
    expect(value).toBeCloseTo(0.075, 12);
    expect(interval[0]).toBeGreaterThan(0.05);
    expect(interval[1]).toBeLessThan(0.1);
  });

  it('claims no certainty of a difference where two systems never disagree', () => {
    for (const fails of [() => false, (person) => person < 3]) {
      const [a, b] = [1, 2].map(() => estimates(genuine(10, 10, fails)).fnmr);
      expect(difference(a, b, 100)).toEqual({ value: 0, interval: [-0.03, 0.03] });
    }
  });

  it('claims no certainty from no errors, and nothing from four people', () => {
    expect(errorInterval(estimates(genuine(10, 10, () => false)).fnmr, 100)).toEqual([0, 0.03]);
    expect(estimates(genuine(4, 10, (person) => person === 0)).fnmr).toMatchObject({ value: 0.25, interval: null });
  });
});
