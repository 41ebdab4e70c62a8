/** AdamW and Muon on plain arrays, whose whole state is therefore a set of weights that a checkpoint can hold. */
import { scoped, type Tensor, tf } from '../../src/network/tf.js';
import { lookUp, type Parameter, toTensors, type Weights } from '../../src/network/weights.js';

const MOMENTUM = 0.9;
const VARIANCE_MEMORY = 0.99;
const EPSILON = 1e-8;

/** Longer gradients, from a rare odd batch, are cut to this length. */
const MAX_GRADIENT = 2;

/** The share of the steps over which the rate rises, before it falls to zero in a straight line. */
const WARM_UP = 0.03;

export interface Schedule {
  readonly steps: number;
  readonly learningRate: number;
  readonly weightDecay: number;
  /** With `muon`, matrices and filters take orthogonalised steps, and only the other weights take AdamW's. */
  readonly optimiser?: 'adamw' | 'muon';
}

export interface TrainingState {
  step: number;
  readonly weights: Weights;
  readonly momentum: Weights;
  readonly variance: Weights;
}

export function mapWeights(weights: Weights, values: (old: Float32Array) => Float32Array): Weights {
  return Object.fromEntries(
    Object.entries(weights).map(([name, weight]) => [name, { ...weight, values: values(weight.values) }]),
  );
}

export function startTraining(weights: Weights): TrainingState {
  const zeros = (): Weights => mapWeights(weights, ({ length }) => new Float32Array(length));
  return { step: 0, weights: mapWeights(weights, (values) => values.slice()), momentum: zeros(), variance: zeros() };
}

export type Loss = (parameter: Parameter) => Tensor;

/** Hides some weights from the gradient, so that they stay as they are and cost no backward pass. */
export function freezing(parameter: Parameter, isFrozen: (name: string) => boolean): Parameter {
  return (name, shape, start) => {
    const tensor = parameter(name, shape, start);
    return isFrozen(name) ? tf.tensor(tensor.dataSync(), tensor.shape) : tensor;
  };
}

/** The loss, and its gradient for each weight that it depends on. */
export function gradientsOf(weights: Weights, loss: Loss): { value: number; gradients: Map<string, Float32Array> } {
  return scoped(() => {
    const tensors = toTensors(weights);
    const { value, grads } = tf.engine().gradients(() => loss(lookUp(tensors)), [...tensors.values()], undefined, true);
    const found = [...tensors.keys()].flatMap((name, k) =>
      grads[k] ? [[name, grads[k].dataSync() as Float32Array] as const] : [],
    );
    return { value: value.dataSync()[0], gradients: new Map(found) };
  });
}

/** Narrower matrices, such as a network's first and last, gain nothing from being orthogonalised. */
const NARROWEST_MATRIX = 16;

/** The quintic Newton–Schulz iteration of Muon (Jordan et al., 2024), which takes all singular values near to 1. */
const NEWTON_SCHULZ = { rounds: 5, linear: 3.4445, cubic: -4.775, quintic: 2.0315 };

/** The usual root mean square of AdamW's steps, which Muon's are scaled to so that one rate serves both. */
const STEP_SIZE = 0.2;

function orthogonalised(values: Float32Array, columns: number): Float32Array {
  const { rounds, linear, cubic, quintic } = NEWTON_SCHULZ;
  const length = Math.sqrt(values.reduce((sum, value) => sum + value * value, EPSILON));
  return scoped(() => {
    const matrix = tf.mul(tf.tensor(values, [values.length / columns, columns]), 1 / length);
    // The work grows with the square of the columns.
    const upright = (x: Tensor): Tensor => (columns * columns > values.length ? tf.transpose(x) : x);
    let x = upright(matrix);
    const identity = tf.eye(Math.min(...x.shape));
    const first = tf.mul(identity, linear);
    const second = tf.mul(identity, cubic);
    const third = tf.scalar(quintic);
    for (let round = 0; round < rounds; round++) {
      const gram = tf.matMul(tf.transpose(x), x);
      x = tf.matMul(x, tf.add(first, tf.matMul(gram, tf.add(second, tf.mul(gram, third)))));
    }
    return tf.mul(upright(x), STEP_SIZE * Math.sqrt(Math.max(...x.shape))).dataSync() as Float32Array;
  });
}

/** Takes one step down the loss, in place, and returns the loss before it. */
export function descend(state: TrainingState, schedule: Schedule, loss: Loss): number {
  const { value, gradients } = gradientsOf(state.weights, loss);
  let squares = 0;
  for (const gradient of gradients.values())
    for (let i = 0; i < gradient.length; i++) squares += gradient[i] * gradient[i];
  if (!Number.isFinite(squares + value))
    throw new Error(`Training diverged at step ${state.step}. Lower the learning rate.`);
  const clip = Math.min(1, MAX_GRADIENT / Math.sqrt(squares));
  const step = ++state.step;
  const rate = schedule.learningRate * Math.min(step / (WARM_UP * schedule.steps), 1 - (step - 1) / schedule.steps);
  const stride = (rate * Math.sqrt(1 - VARIANCE_MEMORY ** step)) / (1 - MOMENTUM ** step);
  for (const [name, gradient] of gradients) {
    const { values, shape } = state.weights[name];
    const momentum = state.momentum[name].values;
    const variance = state.variance[name].values;
    const kept = shape.length > 1 ? 1 - rate * schedule.weightDecay : 1;
    const columns = shape[shape.length - 1];
    for (let i = 0; i < values.length; i++) momentum[i] += (1 - MOMENTUM) * (clip * gradient[i] - momentum[i]);
    if (schedule.optimiser === 'muon' && Math.min(columns, values.length / columns) >= NARROWEST_MATRIX) {
      const ahead = momentum.map((mean, i) => mean + (1 - MOMENTUM) * (clip * gradient[i] - mean));
      const direction = orthogonalised(ahead, columns);
      for (let i = 0; i < values.length; i++) values[i] = kept * values[i] - rate * direction[i];
      continue;
    }
    for (let i = 0; i < values.length; i++) {
      const slope = clip * gradient[i];
      variance[i] += (1 - VARIANCE_MEMORY) * (slope * slope - variance[i]);
      values[i] = kept * values[i] - (stride * momentum[i]) / (Math.sqrt(variance[i]) + EPSILON);
    }
  }
  return value;
}
