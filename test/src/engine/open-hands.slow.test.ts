import { expect, it } from 'vitest';
import { openRecogniser } from '../../../src/engine/open.js';
import { ErrorRates } from '../../../research/evaluation/rates.js';
import { syntheticPng } from '../../../research/synthetic/capture.js';
import { upTo } from '../../support/network.js';

it('tells synthetic open hands apart despite sleeves, hair and faint veins', async () => {
  const engine = await openRecogniser();
  const read = (capture) =>
    Promise.all(
      upTo(30).map(async (hand) => (await engine.extract(await syntheticPng(100 + hand, capture, 'open'))).template),
    );
  const [references, probes] = [await read(0), await read(1)];
  const scores = await Promise.all(
    probes.map(async (probe) => (await engine.compare(probe, references)).map(({ score }) => score)),
  );
  const rates = new ErrorRates(
    scores.map((row, k) => row[k]),
    scores.flatMap((row, k) => row.toSpliced(k, 1)),
  );
  expect(rates.eer()).toBeLessThanOrEqual(0.02);
  expect(rates.falseMatches(50)).toBe(0);
});
