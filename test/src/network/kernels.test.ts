import { beforeAll, describe, expect, it } from 'vitest';
import { batchGraphs } from '../../../src/network/batch.js';
import { kernelResponses } from '../../../src/network/kernel-convolution.js';
import { KERNELS, SLOPE, SOFTENING } from '../../../src/network/kernels.js';
import { Network } from '../../../src/network/network.js';
import { createWeights, initialWeights } from '../../../research/training/initial-weights.js';
import { KERNEL_NAMES } from '../../../src/network/spec.js';
import { tf } from '../../../src/network/tf.js';
import { useTrainingBackend } from '../../../research/training/backends.js';
import { lookUp, toTensors } from '../../../src/network/weights.js';
import { Random } from '../../../research/random.js';
import {
  featureRows,
  largestGap,
  randomGraph,
  reversed,
  rowsOf,
  SMALL_SPEC,
  sum,
  upTo,
} from '../../support/network.js';

beforeAll(() => useTrainingBackend('wasm'));

const DIMENSIONS = 6;
const same = (t) => t;
const logistic = (t) => 1 / (1 + Math.exp(-t));
const ofProduct = (outer) => [same, same, (t) => outer(t / DIMENSIONS), same];
const ofDistance = (outer) => [Math.exp, (t) => Math.log(t) ** 2, (t) => outer(t / DIMENSIONS), (t) => Math.exp(-t)];

/** min(u, v) = 1 − max(1 − u, 1 − v), and a maximum is the limit of this soft one; doubles hold exp(exp(6)). */
const SOFT = 6;
const softBin = (t) => Math.exp(Math.exp(SOFT * (1 - logistic(t))));

/** The poster's σ1 to σ4, in double precision: κ(u, v) = σ3(Σ σ2(σ1(u)·σ4(v))). */
const NEURAL_FORMS = {
  linear: ofProduct(same),
  polynomial: ofProduct((t) => t ** 2),
  sigmoid: ofProduct((t) => logistic(SLOPE * t)),
  tanh: ofProduct((t) => Math.tanh(SLOPE * t)),
  gaussian: ofDistance((t) => Math.exp(-t)),
  laplacian: ofDistance((t) => Math.exp(-Math.sqrt(t + SOFTENING))),
  power: ofDistance((t) => -Math.sqrt(t + SOFTENING)),
  'inverse-multiquadric': ofDistance((t) => 1 / Math.sqrt(t + 1)),
  log: ofDistance((t) => -Math.log(t + 1)),
  cauchy: ofDistance((t) => 1 / (1 + t)),
  'histogram-intersection': [softBin, (t) => 1 - Math.log(Math.log(t)) / SOFT, (t) => t / DIMENSIONS, softBin],
};

function oracle(name, u, v) {
  const [s1, s2, s3, s4] = NEURAL_FORMS[name];
  return s3(sum(u.map((value, d) => s2(s1(value) * s4(v[d])))));
}

const graph = randomGraph(6, 1);
const [signals, supports] = [featureRows(graph), featureRows(randomGraph(4, 2))];
const layerOf = (kernel, hops = 2) => ({ type: 'kernel', kernel, signal: DIMENSIONS, supports: 3, hops });

describe.each(KERNEL_NAMES)('the %s kernel', (name) => {
  it("agrees with the poster's neural form", () => {
    const found = KERNELS[name](tf.tensor(signals), tf.tensor(supports)).arraySync();
    // The soft maximum exceeds the true one by at most ln 2 / SOFT.
    const tolerance = name === 'histogram-intersection' ? Math.LN2 / SOFT : 1e-5;
    expect(
      largestGap(
        found,
        signals.map((u) => supports.map((v) => oracle(name, u, v))),
      ),
    ).toBeLessThan(tolerance);
  });

  it.each([0, 1, 200])('has finite values and gradients at distance zero, with signals of size %i', (size) => {
    const u = tf.mul(tf.tensor(signals), size);
    const { value, grads } = tf.valueAndGrads((a, b) => tf.sum(KERNELS[name](a, b)))([u, tf.add(u, 0)]);
    expect([value, ...grads].every((tensor) => tensor.dataSync().every(Number.isFinite))).toBe(true);
  });

  it('gives an embedding that ignores the order of the nodes, and tells graphs apart', () => {
    const spec = { ...SMALL_SPEC, splines: null, layers: [layerOf(name)] };
    const network = new Network(spec, initialWeights(spec, graph, 1));
    const [own, permuted, other] = [graph, reversed(graph), randomGraph(6, 5)].map(
      (input) => network.encode(input).embedding,
    );
    expect(largestGap(own, permuted)).toBeLessThan(1e-4);
    expect(largestGap(own, other)).toBeGreaterThan(1e-3);
  });
});

it('intersects histograms exactly', () => {
  const exact = signals.map((u) =>
    supports.map((v) => sum(u.map((value, d) => logistic(Math.min(value, v[d])))) / DIMENSIONS),
  );
  expect(
    largestGap(KERNELS['histogram-intersection'](tf.tensor(signals), tf.tensor(supports)).arraySync(), exact),
  ).toBeLessThan(1e-5);
});

it.each([1, 2])('averages α-weighted kernel values over %i hops', (hops) => {
  const filters = 2;
  const respond = (parameter) =>
    kernelResponses(
      parameter,
      tf.tensor([signals]),
      batchGraphs([graph], SMALL_SPEC),
      layerOf('cauchy', hops),
      filters,
    );
  const weights = createWeights(new Random(1), respond);
  const [vectors, [alpha]] = [rowsOf(weights.supports), rowsOf(weights.alpha)];
  const expected = upTo(6).map((u) =>
    upTo(filters).map((filter) => {
      const near = signals.filter((_, node) => Math.abs(node - u) <= hops);
      const own = upTo(3).map((i) => i * filters + filter);
      return (
        sum(near.flatMap((signal) => own.map((i) => alpha[i] * oracle('cauchy', signal, vectors[i])))) /
        (near.length * own.length)
      );
    }),
  );
  expect(largestGap(respond(lookUp(toTensors(weights))).arraySync(), expected)).toBeLessThan(1e-5);
});
