/**
 * The embedding's last matrix, fitted in closed form after the gradient steps. The margin loss alone leaves most of an
 * embedding's variance in a few dozen directions. Linear discriminant analysis keeps those in which hands differ most,
 * beside how much two captures of one hand do. All then get the same variance, or impostors who share the few broadest
 * shapes would outrank a hand whose frame has slid.
 */
import { CholeskyDecomposition, Matrix } from 'ml-matrix';
import { encodeGraphs } from '../../src/network/encoder.js';
import { scoped, type Tensor, tf } from '../../src/network/tf.js';
import { halved } from './saving.js';
import { lookUp, toTensors, type Weights } from '../../src/network/weights.js';
import type { Progress } from '../../src/util/progress.js';
import { Random } from '../random.js';
import type { BatchPlan, Material } from './batches.js';
import { mapWeights } from './optimiser.js';
import { inStage, upTo, withWorkers, workerCount } from './workers.js';

/** The share of the mean variance added to every direction, so that none is magnified without bound. */
const RIDGE = 0.3;

/** Keeps a basis of more directions than the hands span independent. */
const BASIS_RIDGE = 1e-3;

/** At 32 hands each, twenty hands for each of 1,894 pooled numbers. With fewer, the matrix fits their noise. */
const BATCHES = 1200;

/** Rounds of subspace iteration. Directions that it has not settled by then are worth about the same. */
const ROUNDS = 6;

const scatterOf = (rows: Tensor): Tensor => tf.matMul(tf.transpose(rows), rows);

/** The matrix W for which Wᵀ·S·W is the identity, S being the scatter, scaled to a mean variance of 1, plus a ridge. */
function whitening(scatter: Tensor, ridge: number): Tensor {
  const [size] = scatter.shape;
  const matrix = Matrix.from1DArray(size, size, scatter.dataSync());
  const symmetric = Matrix.add(matrix, matrix.transpose()).div((2 * matrix.trace()) / size);
  const lower = new CholeskyDecomposition(
    symmetric.add(Matrix.eye(size, size, ridge)),
  ).lowerTriangularMatrix.to2DArray();
  // Each row of W solves L·w = e by forward substitution; the library's general inverse takes twenty times as long.
  const rows = new Float32Array(size * size);
  for (let unit = 0; unit < size; unit++) {
    const w = rows.subarray(unit * size);
    for (let i = unit; i < size; i++) {
      let rest = i === unit ? 1 : 0;
      for (let k = unit; k < i; k++) rest -= lower[i][k] * w[k];
      w[i] = rest / lower[i][i];
    }
  }
  return tf.tensor(rows, [size, size]);
}

/** `first` and `second` hold a row for each hand, from two captures. Returns the matrix and the bias that centres. */
function discriminants(first: Tensor, second: Tensor, dimensions: number): [Tensor, Tensor] {
  const means = tf.div(tf.add(first, second), 2);
  const centre = tf.mean(means, 0, true);
  const white = whitening(scatterOf(tf.sub(first, second)), RIDGE);
  const between = scatterOf(tf.matMul(tf.sub(means, centre), white));
  const size = between.shape[0];
  const random = new Random('discriminants');
  const stretch = tf.div(between, tf.div(tf.sum(tf.mul(between, tf.eye(size))), size));
  let basis: Tensor = tf.tensor(
    Float32Array.from({ length: size * dimensions }, () => random.normal()),
    [size, dimensions],
  );
  for (let round = 0; round < ROUNDS; round++) {
    basis = tf.add(tf.matMul(stretch, basis), tf.mul(basis, BASIS_RIDGE));
    for (let pass = 0; pass < 2; pass++) basis = tf.matMul(basis, whitening(scatterOf(basis), BASIS_RIDGE));
  }
  const spread = tf.matMul(tf.transpose(basis), tf.matMul(between, basis));
  const matrix = tf.matMul(tf.matMul(white, basis), whitening(spread, BASIS_RIDGE));
  const scaled = tf.div(matrix, tf.sqrt(tf.div(tf.sum(tf.square(matrix)), dimensions)));
  return [scaled, tf.neg(tf.matMul(centre, scaled))];
}

/** The weights with the last matrix fitted on batches that training has not seen, all rounded to 16 bits. */
export async function withProjection(
  weights: Weights,
  material: Material,
  plan: BatchPlan,
  progress?: Progress,
): Promise<Weights> {
  const { steps } = plan.training;
  const batches = await withWorkers({ material }, workerCount(1), (run) =>
    inStage('Fitting the embedding', progress, upTo(Math.min(BATCHES, steps)), async (k) => {
      const { graphs } = await run('batch', plan, steps + k);
      return scoped(() =>
        encodeGraphs(lookUp(toTensors(weights)), plan.network, graphs)
          .pools.dataSync()
          .slice(),
      );
    }),
  );
  return scoped(() => {
    const halves = batches.map((values) => tf.split(tf.reshape(tf.tensor(values), [2 * plan.training.hands, -1]), 2));
    const [first, second] = [0, 1].map((k) => tf.concat(halves.map((half) => half[k])));
    const [matrix, bias] = discriminants(first, second, plan.network.embedding);
    const last = typeof plan.network.aggregator === 'number' ? 'aggregator.output' : 'aggregator.joint';
    const fitted: Weights = {
      ...weights,
      [last]: { shape: matrix.shape, values: matrix.dataSync() as Float32Array },
      [`${last}.bias`]: { shape: [bias.size], values: bias.dataSync() as Float32Array },
    };
    return mapWeights(fitted, halved);
  });
}
