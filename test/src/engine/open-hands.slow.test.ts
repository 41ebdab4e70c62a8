import { beforeAll, describe, expect, it } from 'vitest';
import { ErrorRates } from '../../../research/evaluation/statistics/rates.js';
import { renderCapture } from '../../../research/synthetic/capture.js';
import { scoreOf, templateOf } from '../../support/engine.js';
import { upTo } from '../../support/network.js';

function errorRates() {
  const [references, probes] = [0, 1].map((capture) =>
    upTo(30).map((hand) => templateOf(renderCapture(100 + hand, capture, 'open').image)),
  );
  const scores = probes.map((probe) => references.map((reference) => scoreOf(probe, reference)));
  return new ErrorRates(
    scores.map((row, k) => row[k]),
    scores.flatMap((row, k) => row.toSpliced(k, 1)),
  );
}

describe('synthetic open hands with sleeves, hair and faint veins, with refusals counted,', () => {
  let rates;
  beforeAll(() => void (rates = errorRates()));

  it('have no false match', () => expect(rates.falseMatches(50)).toBe(0));

  it('are rejected one time in ten at most', () => expect(rates.falseNonMatches(50)).toBeLessThanOrEqual(3));

  it('have an EER of 2% at most', () => expect(rates.eer()).toBeLessThanOrEqual(0.02));

  it('are rejected one time in thirty at most', () => expect(rates.falseNonMatches(50)).toBeLessThanOrEqual(1));
});
