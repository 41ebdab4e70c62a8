/** KGCN on the SBU Kinect interactions: one kernel layer on the joints, a rectifier, mean pooling and a softmax. */
import { readFile } from 'node:fs/promises';
import { mean, standardDeviation } from 'simple-statistics';
import { batchGraphs, type GraphBatch } from '../../src/network/batch.js';
import { kernelResponses } from '../../src/network/kernel-convolution.js';
import { dense, rectify } from '../../src/network/ops.js';
import { KERNEL_NAMES, type KernelName } from '../../src/network/spec.js';
import { scoped, type Tensor, tf } from '../../src/network/tf.js';
import { createWeights, lookUp, type Parameter, toTensors } from '../../src/network/weights.js';
import { Random } from '../../src/util/random.js';
import { descend, startTraining } from '../../research/training/optimiser.js';
import { sharedPath } from '../baseline.js';
import { printTable, spread } from '../table.js';
import { BASE, withFixedSupports } from './variants.js';

const [CHUNKS, FOLDS, CLASSES, JOINTS] = [4, 5, 8, 15];
const SIGNAL = 2 * CHUNKS;
const [FILTERS, SUPPORTS] = [32, 2];
const SCHEDULE = { learningRate: 0.05, weightDecay: 0.01 };

/** The joint that each of Kinect's hangs on: head, neck, torso, both arms, both legs. */
const PARENTS = [1, 2, 1, 1, 3, 4, 1, 6, 7, 2, 9, 10, 2, 12, 13];
const EDGES = [0, JOINTS].flatMap((first) => PARENTS.flatMap((parent, joint) => [first + joint, first + parent]));

interface Sequence {
  readonly label: number;
  /** For each joint of both people, its mean position in each chunk of time. */
  readonly signals: number[][];
}

function readSequence(line: string): Sequence {
  const { label, joints } = JSON.parse(line) as { label: number; joints: number[][][][] };
  const signals = joints.flatMap((frames) =>
    frames[0].map((_, joint) =>
      Array.from({ length: SIGNAL }, (_value, k) =>
        mean(
          frames
            .filter((_frame, t) => Math.floor((CHUNKS * t) / frames.length) === k >> 1)
            .map((frame) => frame[joint][k % 2]),
        ),
      ),
    ),
  );
  // Later chunks as movements since the first, or the joint's place would drown them in every kernel.
  return { label, signals: signals.map((means) => means.map((value, k) => (k < 2 ? value : value - means[k % 2]))) };
}

function batchOf(sequences: readonly Sequence[], training: readonly Sequence[]): GraphBatch {
  const columns = Array.from({ length: SIGNAL }, (_, k) =>
    training.flatMap(({ signals }) => signals.map((signal) => signal[k])),
  );
  const [centres, deviations] = [
    columns.map((column) => mean(column)),
    columns.map((column) => standardDeviation(column)),
  ];
  const unplaced = Array<number>(2 * JOINTS).fill(0);
  const graphs = sequences.map(({ signals }) => {
    const features = Float32Array.from(
      signals.flat(),
      (value, k) => (value - centres[k % SIGNAL]) / deviations[k % SIGNAL],
    );
    return { x: unplaced, y: unplaced, edges: EDGES, views: 1, features };
  });
  return batchGraphs(graphs, { ...BASE, splines: null });
}

function responses(parameter: Parameter, kernel: KernelName, batch: GraphBatch): Tensor {
  const signal = tf.tensor(batch.features, [batch.sizes.length, batch.nodes, SIGNAL]);
  return kernelResponses(
    parameter,
    signal,
    batch,
    { type: 'kernel', kernel, signal: SIGNAL, supports: SUPPORTS, hops: 1 },
    FILTERS,
  );
}

/** Kernels differ in scale, so each filter is standardised by its responses to the training sequences. */
function logits(parameter: Parameter, found: Tensor, inTraining: Tensor): Tensor {
  const flat = tf.reshape(inTraining, [-1, FILTERS]);
  const centre = tf.mean(flat, 0);
  const scale = tf.rsqrt(tf.add(tf.mean(tf.square(tf.sub(flat, centre)), 0), 1e-8));
  const active = rectify(tf.add(tf.mul(tf.sub(found, centre), scale), parameter('bias', [FILTERS])));
  return dense(parameter, 'classes', tf.mean(active, 1), CLASSES);
}

function rightInFold(
  all: readonly Sequence[],
  fold: number,
  kernel: KernelName,
  fixed: boolean,
  steps: number,
  seed: number,
): number {
  const [training, test] = [false, true].map((tested) => all.filter((_, line) => (line % FOLDS === fold) === tested));
  const [trainingBatch, testBatch] = [batchOf(training, training), batchOf(test, training)];
  const truth = training.map(({ label }) => Array.from({ length: CLASSES }, (_, k) => Number(k === label % CLASSES)));
  const loss = (weights: Parameter): Tensor => {
    const parameter = fixed ? withFixedSupports(weights) : weights;
    const found = responses(parameter, kernel, trainingBatch);
    return tf.neg(
      tf.div(tf.sum(tf.mul(tf.log(tf.add(tf.softmax(logits(parameter, found, found)), 1e-8)), truth)), training.length),
    );
  };
  const random = new Random('sbu', seed, fold);
  const state = startTraining(createWeights(random, loss));
  // Support vectors start as signals drawn from the training sequences, which is the poster's fixed baseline.
  for (let support = 0; support < SUPPORTS * FILTERS; support++) {
    const start = SIGNAL * random.below(trainingBatch.features.length / SIGNAL);
    state.weights.supports.values.set(trainingBatch.features.subarray(start, start + SIGNAL), SIGNAL * support);
  }
  while (state.step < steps) descend(state, { ...SCHEDULE, steps }, loss);
  return scoped(() => {
    const parameter = lookUp(toTensors(state.weights));
    const found = logits(
      parameter,
      responses(parameter, kernel, testBatch),
      responses(parameter, kernel, trainingBatch),
    );
    const guesses = tf.argMax(found, 1).dataSync();
    return test.filter(({ label }, k) => guesses[k] === label % CLASSES).length;
  });
}

export async function sbuExperiment(seeds: readonly number[], steps: number): Promise<void> {
  const all = (await readFile(sharedPath('data/graphs/sbu-subset.jsonl'), 'utf8')).trim().split('\n').map(readSequence);
  const accuracy = (kernel: KernelName, fixed: boolean, seed: number): number =>
    (100 * FOLDS * mean([...Array(FOLDS).keys()].map((fold) => rightInFold(all, fold, kernel, fixed, steps, seed)))) /
    all.length;
  const rows = KERNEL_NAMES.map((kernel) => [
    kernel,
    ...[false, true].map((fixed) =>
      spread(
        seeds.map((seed) => accuracy(kernel, fixed, seed)),
        1,
      ),
    ),
  ]);
  printTable(['kernel', 'accuracy %, learned supports', 'accuracy %, fixed'], rows);
}
