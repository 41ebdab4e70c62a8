/**
 * The margin loss leaves most of an embedding's variance in a few dozen directions. Scaling each direction by how
 * much two captures of one hand differ in it puts the others to use.
 */
import { CholeskyDecomposition, inverse, Matrix } from 'ml-matrix';
import { encodeGraphs } from '../../src/network/encoder.js';
import type { NetworkSpec } from '../../src/network/spec.js';
import { scoped } from '../../src/network/tf.js';
import { lookUp, toTensors, type Weights } from '../../src/network/weights.js';
import type { Progress } from '../../src/util/progress.js';
import type { BatchPlan, Material, TrainingBatch } from './batches.js';
import { inStage, upTo, withWorkers, workerCount } from './workers.js';

/** The share of the mean variance added to every direction, so that none is magnified without bound. */
const RIDGE = 0.05;

/** At 32 hands each, about 20 hands for each of 256 dimensions. */
const BATCHES = 160;

/** For each hand of a batch, the difference between the embeddings of its two captures. */
function captureDifferences(weights: Weights, spec: NetworkSpec, { graphs, sources }: TrainingBatch): number[][] {
  const rows = scoped(
    () => encodeGraphs(lookUp(toTensors(weights)), spec, graphs).embeddings.arraySync() as number[][],
  );
  return sources.map((_, hand) => rows[hand].map((value, k) => value - rows[sources.length + hand][k]));
}

/** The weights with the whitening folded into W_G of equation 9. */
export function whiten(weights: Weights, differences: number[][]): Weights {
  const size = differences[0].length;
  const scatter = new Matrix(differences).transpose().mmul(new Matrix(differences));
  const ridged = scatter.div(scatter.trace() / size).add(Matrix.eye(size).mul(RIDGE));
  const transform = inverse(new CholeskyDecomposition(ridged).lowerTriangularMatrix).transpose();
  const folded = ['aggregator.output', 'aggregator.output.bias'].map((name) => {
    const { shape, values } = weights[name];
    const product = Matrix.from1DArray(values.length / size, size, values).mmul(transform);
    return [name, { shape, values: Float32Array.from(product.to1DArray()) }];
  });
  return { ...weights, ...Object.fromEntries(folded) };
}

/** Whitens on batches that training has not seen. */
export async function whitened(
  weights: Weights,
  material: Material,
  plan: BatchPlan,
  progress?: Progress,
): Promise<Weights> {
  const { steps } = plan.training;
  const differences = await withWorkers({ material }, workerCount(1), (run) =>
    inStage('Whitening', progress, upTo(Math.min(BATCHES, steps)), async (k) =>
      captureDifferences(weights, plan.network, await run('batch', plan, steps + k)),
    ),
  );
  return whiten(weights, differences.flat());
}
