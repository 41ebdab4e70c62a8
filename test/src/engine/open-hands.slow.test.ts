import { expect, it } from 'vitest';
import { ErrorRates } from '../../../research/evaluation/statistics/rates.js';
import { renderCapture } from '../../../research/synthetic/capture.js';
import { scoreOf, templateOf } from '../../support/engine.js';
import { upTo } from '../../support/network.js';

it('tells synthetic open hands apart despite sleeves, hair and faint veins, with refusals counted', () => {
  const [references, probes] = [0, 1].map((capture) =>
    upTo(30).map((hand) => templateOf(renderCapture(100 + hand, capture, 'open').image)),
  );
  const scores = probes.map((probe) => references.map((reference) => scoreOf(probe, reference)));
  const rates = new ErrorRates(
    scores.map((row, k) => row[k]),
    scores.flatMap((row, k) => row.toSpliced(k, 1)),
  );
  expect(rates.eer()).toBeLessThanOrEqual(0.02);
  expect(rates.falseNonMatches(50)).toBeLessThanOrEqual(1);
  expect(rates.falseMatches(50)).toBe(0);
});
