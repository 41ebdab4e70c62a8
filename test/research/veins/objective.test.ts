import { expect, it } from 'vitest';
import { drawCoverings } from '../../../research/synthetic/coverings.js';
import { mapperBatch } from '../../../research/veins/batches.js';
import { inputsOf, judge } from '../../../research/veins/objective.js';
import { alignAll, syntheticSources } from '../../../research/veins/sources.js';
import { MAPPER_OUTPUTS, OUTPUT } from '../../../src/image/mapper-output.js';
import { CELL_COUNT } from '../../../src/match/descriptor-agreement.js';
import { Random } from '../../../research/random.js';
import { engine } from '../../support/engine.js';
import { sum } from '../../support/network.js';

const hands = [0, 1].map((number) => syntheticSources(engine, number));
const paired = {
  sources: hands.flatMap(({ sources }) => sources),
  genuine: hands.flatMap(({ genuine }, k) => genuine.map(([a, b, warp]) => [[2 * k + a, 2 * k + b, warp]])),
  impostors: [[0, 2, alignAll(engine, hands[0].templates[0], hands[1].templates)[0].warp]],
};
const material = { ...drawCoverings(3, 'unlikeSkin'), real: paired, synthetic: paired };
const batch = await mapperBatch(material, { seed: 1, syntheticShare: 1, groups: 1 }, 200);
const random = new Random('outputs');
const inputs = inputsOf(batch);
const outputs = Float32Array.from({ length: batch.captures.length * CELL_COUNT * MAPPER_OUTPUTS }, (_, i) =>
  i % MAPPER_OUTPUTS === OUTPUT.confidence ? 3 : random.between(-0.05, 0.05),
);
const unmoved = (pairs) => pairs;
const { gradient, agreements } = judge(batch, inputs, outputs, unmoved);

it('aligns the turned and mirrored captures of a batch, so that genuine pairs agree more than impostors', () => {
  const meanOf = (genuine) => {
    const own = agreements.filter((_, k) => batch.pairs[k].genuine === genuine);
    return sum(own) / own.length;
  };
  expect(meanOf(true)).toBeGreaterThan(meanOf(false) + 1);
});

it('lets impostors bend to agree more, as the score does', () => {
  const [fixed, bent] = [unmoved, undefined].map((align) =>
    sum(judge(batch, inputs, outputs, align).agreements.filter((_, k) => !batch.pairs[k].genuine)),
  );
  expect(bent).toBeGreaterThan(1.1 * fixed);
});

// The pairs' losses take the confidence as given, so that output's gradient is not the whole derivative.
it.each([0, 4, 7, 9, OUTPUT.gate, OUTPUT.ridgeGate, OUTPUT.causes])(
  'has the gradient of finite differences for output %i',
  (output) => {
    const direction = gradient.map((slope, i) => (i % MAPPER_OUTPUTS === output ? Math.sign(slope) : 0));
    const lossAt = (step) =>
      sum(
        Object.values(
          judge(
            batch,
            inputs,
            outputs.map((value, i) => value + step * direction[i]),
            unmoved,
          ).losses,
        ),
      );
    const expected = direction.reduce((total, sign, i) => total + sign * gradient[i], 0);
    expect((lossAt(0.003) - lossAt(-0.003)) / 0.006 / expected).toBeCloseTo(1, 1);
  },
);
