import { beforeAll, describe, expect, it } from 'vitest';
import { batchGraphs } from '../../../src/network/batch.js';
import { initialWeights } from '../../../research/training/initial-weights.js';
import { encodeGraphs } from '../../../src/network/encoder.js';
import { tf } from '../../../src/network/tf.js';
import { useTrainingBackend } from '../../../research/training/backends.js';
import { Random } from '../../../research/random.js';
import { ilpAttentionLoss, marginLoss } from '../../../research/training/losses.js';
import { objective } from '../../../research/training/objective.js';
import { gradientsOf } from '../../../research/training/optimiser.js';
import { dot, randomGraph, SMALL_SPEC, sum } from '../../support/network.js';

const hasNative = (await useTrainingBackend()) !== 'wasm';

describe.for(['wasm', 'auto'])('on the back end %s', (backend) => {
  beforeAll(() => useTrainingBackend(backend));
  const test = it.skipIf(backend === 'auto' && !hasNative);

  const angles = [0, 0.3, 1, 2.5];
  const embeddings = () => tf.tensor(angles.map((angle) => [Math.cos(angle), Math.sin(angle)]));
  const relation = (a, b) => (a >> 1 === b >> 1 ? 'same' : 'different');

  test('the margin loss is equation 16 on the hardest negatives', () => {
    const apart = (a, b) => 2 * Math.sin(Math.abs(angles[a] - angles[b]) / 2);
    const pulled = 2 * apart(0, 1) + 2 * apart(2, 3);
    const pushed = sum(
      [apart(0, 2), apart(1, 2), apart(2, 1), apart(3, 1)].map((distance) => Math.max(0, 1.4 - distance)),
    );
    const loss = marginLoss(embeddings(), relation, { margin: 1.4, negatives: 1, negativeWeight: 2 });
    expect(loss.dataSync()[0]).toBeCloseTo((pulled + 2 * pushed) / 4, 4);
  });

  test('the ILP attention loss is equation 15', () => {
    // The ILP pairs 0 with 0 and 1 with 1; in truth row 1 and column 1 have no counterparts.
    const soft = {
      pairs: tf.tensor([
        [
          [0.7, 0.1],
          [0.2, 0.5],
        ],
      ]),
      rowDummies: tf.tensor([[[0.2], [0.3]]]),
      columnDummies: tf.tensor([[[0.1, 0.4]]]),
    };
    const expected = -(Math.log(0.7) + Math.log(1 - 0.5) + Math.log(0.3) + Math.log(0.4)) / 4;
    expect(ilpAttentionLoss(soft, [{ sizes: [2, 2], pairs: [[0, 0]] }]).dataSync()[0]).toBeCloseTo(expected, 4);
  });

  const kernel = { type: 'kernel', kernel: 'laplacian', signal: 5, supports: 2, hops: 1 };

  test.each([
    ['GCAN', SMALL_SPEC],
    ['KGCN', { ...SMALL_SPEC, layers: [kernel] }],
  ])("every weight's gradient in the %s agrees with finite differences", (_name, network) => {
    const graphs = [5, 6, 4, 6].map((nodes, seed) => randomGraph(nodes, seed));
    const batch = {
      graphs: batchGraphs(graphs, network),
      sources: [['a'], ['b']],
      pairs: [
        {
          graphs: [0, 2],
          sizes: [5, 4],
          pairs: [
            [0, 1],
            [3, 2],
          ],
        },
        { graphs: [1, 3], sizes: [6, 6], pairs: [[2, 2]] },
      ],
    };
    const training = { margin: 1.9, negatives: 2, negativeWeight: 1.5, nodeLossWeight: 1 };
    const loss = (parameter) =>
      objective(parameter, { network, training }, batch, encodeGraphs(parameter, network, batch.graphs));
    const [weights, random] = [initialWeights(network, graphs[0], 3), new Random('directions')];
    // Off the kinks of the rectifiers, where biases of exactly zero would leave some units.
    for (const { values } of Object.values(weights)) values.set(values.map((old) => old + random.normal(0.05)));
    const { value, gradients } = gradientsOf(weights, loss);
    expect([...gradients.keys()]).toEqual(Object.keys(weights));
    for (const [name, { shape, values }] of Object.entries(weights)) {
      const direction = values.map(() => random.normal(1 / Math.sqrt(values.length)));
      const at = (step) =>
        gradientsOf({ ...weights, [name]: { shape, values: values.map((old, k) => old + step * direction[k]) } }, loss)
          .value;
      const analytic = dot([...gradients.get(name)], direction);
      // A rectifier's kink may lie on one side, and short steps drown in rounding, so the best of four counts.
      const errors = [3e-3, -3e-3, 5e-4, -5e-4].map((step) => Math.abs((at(step) - value) / step - analytic));
      expect(Math.min(...errors), name).toBeLessThan(1e-3 + 0.02 * Math.abs(analytic));
    }
  });
});
