/** Untrained weights. */
import { batchGraphs, type GraphInput } from '../../src/network/batch.js';
import { crossMatch } from '../../src/network/cross-matcher.js';
import { encodeGraphs } from '../../src/network/encoder.js';
import type { NetworkSpec } from '../../src/network/spec.js';
import { scoped, tf } from '../../src/network/tf.js';
import type { Parameter, Weights } from '../../src/network/weights.js';
import { Random } from '../random.js';

/** Runs a network once and creates each weight that it asks for. */
export function createWeights(random: Random, run: (parameter: Parameter) => unknown): Weights {
  const weights: Weights = {};
  scoped(() => {
    run((name, shape, { mean = 0, deviation = 0 } = {}) => {
      const length = shape.reduce((product, size) => product * size, 1);
      weights[name] ??= { shape, values: Float32Array.from({ length }, () => mean + random.normal(deviation)) };
      return tf.tensor(weights[name].values, [...shape]);
    });
  });
  return weights;
}

/** For graphs whose nodes have as many inputs as the example's. Matching it with itself asks for every weight. */
export function initialWeights(spec: NetworkSpec, example: GraphInput, seed: number): Weights {
  return createWeights(new Random('weights', seed), (parameter) => {
    const encoded = encodeGraphs(parameter, spec, batchGraphs([example], spec));
    crossMatch(parameter, spec, encoded, encoded);
  });
}
