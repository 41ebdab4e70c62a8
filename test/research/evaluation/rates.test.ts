import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { histogram, tradeOff } from '../../../research/evaluation/statistics/curves.js';
import { Distribution } from '../../../research/evaluation/statistics/distribution.js';
import { area, percent } from '../../../research/report/format.js';
import { ErrorRates } from '../../../research/evaluation/statistics/rates.js';

const figures = (rates) => [rates.auc(), rates.eer(), rates.fnmrAt(0), rates.fnmrAt(0.25), rates.fnmrAt(0.5)];

describe('error rates, worked out on paper', () => {
  it.each([
    // [AUC, EER, FNMR at FMR 0, at 1/4, at 1/2]
    ['apart', [3, 4], [1, 2], [1, 0, 0, 0, 0]],
    ['the wrong way round', [1, 2], [3, 4], [0, 1, 1, 1, 1]],
    // 13 of 16 pairs are in order; at threshold 4, one of each kind is wrong.
    ['overlapping', [2.5, 4, 6, 7], [1, 2, 3, 5], [13 / 16, 1 / 4, 2 / 4, 1 / 4, 0]],
    // The only threshold, 1, lets everyone in.
    ['all tied', [1, 1], [1, 1], [1 / 2, 1 / 2, 1, 1, 1]],
    // Thresholds 2 and 3 give (1/2, 0) and (0, 1/2).
    ['partly tied', [2, 3], [1, 2], [3.5 / 4, 1 / 4, 1 / 2, 1 / 2, 0]],
    // The refused genuine pair ties with the refused impostor pair and loses to the other.
    ['with refusals', [NaN, 5], [NaN, 1], [2.5 / 4, 1 / 2, 1 / 2, 1 / 2, 1 / 2]],
    ['all refused', [NaN], [NaN], [1 / 2, 1 / 2, 1, 1, 1]],
    ['with no impostors', [1, 2], [], [NaN, NaN, NaN, NaN, NaN]],
    ['with no genuine pairs', [], [1, 2], [NaN, NaN, NaN, NaN, NaN]],
  ])('%s', (_, genuine, impostor, expected) => {
    expect(figures(new ErrorRates(genuine, impostor))).toEqual(expected);
  });

  it('match at the threshold itself', () => {
    const rates = new ErrorRates([50, 49.9, NaN], [50, 3]);
    expect([rates.falseMatches(50), rates.falseNonMatches(50)]).toEqual([1, 2]);
  });

  it('give the corners of the curve', () => {
    expect(tradeOff(new ErrorRates([2.5, 4, 6, 7], [1, 2, 3, 5])).join(' ')).toBe(
      '1,0 0.5,0 0.5,0.25 0.25,0.25 0.25,0.5 0,0.5 0,1',
    );
  });

  it('are never rounded to perfect', () => {
    expect([0, 0.00001234, 0.5, 0.99999, 1, NaN].map(percent)).toEqual([
      '0%',
      '0.00123%',
      '50%',
      '99.999%',
      '100%',
      '–',
    ]);
    expect([0.9, 0.99999996, 1].map(area)).toEqual(['0.9000', '0.999999960', '1']);
  });
});

describe('error rates of any scores', () => {
  const scores = fc.array(fc.oneof({ arbitrary: fc.integer({ min: -5, max: 8 }), weight: 9 }, fc.constant(NaN)), {
    minLength: 1,
    maxLength: 25,
  });
  const check = (...parts) => fc.assert(fc.property(...parts), { seed: 1, numRuns: 300 });

  it('equal those of trying every pair and every threshold', () => {
    check(scores, scores, (genuine, impostor) => {
      const count = (values, test) => values.map((value) => (Number.isNaN(value) ? -99 : value)).filter(test).length;
      const errors = (at) => [
        count(impostor, (s) => s >= at) * genuine.length,
        count(genuine, (s) => s < at) * impostor.length,
      ];
      const pairs = genuine.length * impostor.length;
      const observed = [...genuine, ...impostor]
        .filter(Number.isFinite)
        .sort((a, b) => a - b)
        .map(errors);
      const [nearest = [0, pairs]] = observed.sort((a, b) => Math.abs(a[0] - a[1]) - Math.abs(b[0] - b[1]));
      const wins = genuine
        .map((g) => (Number.isNaN(g) ? -99 : g))
        .map((g) => count(impostor, (s) => s < g) + count(impostor, (s) => s === g) / 2);
      const within = Array.from({ length: 16 }, (_, at) => errors(at - 5)).find(
        ([falseMatches]) => falseMatches <= pairs / 4,
      );

      const rates = new ErrorRates(genuine, impostor);
      expect(rates.eer()).toBeCloseTo((nearest[0] + nearest[1]) / 2 / pairs, 12);
      expect(rates.auc()).toBeCloseTo(wins.reduce((a, b) => a + b) / pairs, 12);
      expect(rates.fnmrAt(0.25)).toBeCloseTo(within[1] / pairs, 12);
    });
  });

  it('treat a weight as so many copies', () => {
    const weighted = (values) => {
      const sorted = Distribution.taking(Float64Array.from(values)).scores;
      const copies = [...sorted].flatMap((score, at) => Array(1 + (at % 3)).fill(score));
      const cumulative = [...sorted.keys()].reduce((sums, at) => [...sums, sums[at] + 1 + (at % 3)], [0]);
      return [new Distribution(sorted, Float64Array.from(cumulative)), copies];
    };
    check(scores.map(weighted), scores.map(weighted), (genuine, impostor) => {
      const [byWeight, byCopies] = [0, 1].map((form) => new ErrorRates(genuine[form], impostor[form]));
      expect(figures(byWeight)).toEqual(figures(byCopies));
      expect(figures(byWeight.completed())).toEqual(figures(byCopies.completed()));
    });
  });

  it('over completed comparisons are those of the scores without the refusals', () => {
    check(scores, scores, (...kinds) => {
      const compared = kinds.map((kind) => kind.filter(Number.isFinite));
      expect(figures(new ErrorRates(...kinds).completed())).toEqual(figures(new ErrorRates(...compared)));
    });
  });

  it('put each scored pair in one bin', () => {
    check(scores, scores, (genuine, impostor) => {
      const share = histogram(new ErrorRates(genuine, impostor)).reduce((sum, bin) => sum + bin.genuine, 0);
      expect(share).toBeCloseTo(genuine.filter(Number.isFinite).length / genuine.length, 12);
    });
  });
});
