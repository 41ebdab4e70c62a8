/** KGCN on the SBU Kinect interactions: one kernel layer on the joints, a rectifier, mean pooling and a softmax. */
import { readFile } from 'node:fs/promises';
import { mean, standardDeviation, sum } from 'simple-statistics';
import { groupBy } from '../../src/util/group-by.js';
import { batchGraphs, type GraphBatch } from '../../src/network/batch.js';
import { kernelResponses } from '../../src/network/kernel-convolution.js';
import { dense, rectify } from '../../src/network/ops.js';
import { KERNEL_NAMES, type KernelName } from '../../src/network/spec.js';
import { scoped, type Tensor, tf } from '../../src/network/tf.js';
import { lookUp, type Parameter, toTensors } from '../../src/network/weights.js';
import { createWeights } from '../../research/training/initial-weights.js';
import { Random } from '../../research/random.js';
import { descend, startTraining } from '../../research/training/optimiser.js';
import { sharedPath } from '../baseline.js';
import { printTable, type Row, spread } from '../table.js';
import { BASE, withFixedSupports } from './variants.js';

const CHUNKS = 4;
const FOLDS = 5;
const CLASSES = 8;
const JOINTS = 15;
const SIGNAL = 2 * CHUNKS;
const FILTERS = 32;
const SUPPORTS = 2;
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
  const signals = joints.flatMap((frames) => {
    const chunks = [...groupBy(frames.keys(), (t) => Math.floor((CHUNKS * t) / frames.length)).values()];
    return frames[0].map((_, joint) =>
      chunks.flatMap((times) => [0, 1].map((axis) => mean(times.map((t) => frames[t][joint][axis])))),
    );
  });
  // Later chunks as movements since the first, or the joint's place would drown them in every kernel.
  return { label, signals: signals.map((means) => means.map((value, k) => (k < 2 ? value : value - means[k % 2]))) };
}

function batchOf(sequences: readonly Sequence[], training: readonly Sequence[]): GraphBatch {
  const columns = Array.from({ length: SIGNAL }, (_, k) =>
    training.flatMap(({ signals }) => signals.map((signal) => signal[k])),
  );
  const centres = columns.map((column) => mean(column));
  const deviations = columns.map((column) => standardDeviation(column));
  const unplaced = Array<number>(2 * JOINTS).fill(0);
  const standardised = (value: number, k: number): number => (value - centres[k % SIGNAL]) / deviations[k % SIGNAL];
  const graphs = sequences.map(({ signals }) => {
    const features = Float32Array.from(signals.flat(), standardised);
    return { x: unplaced, y: unplaced, edges: EDGES, views: 1, features };
  });
  return batchGraphs(graphs, { ...BASE, splines: null });
}

function responses(parameter: Parameter, kernel: KernelName, batch: GraphBatch): Tensor {
  const signal = tf.tensor(batch.features, [batch.sizes.length, batch.nodes, SIGNAL]);
  const layer = { type: 'kernel', kernel, signal: SIGNAL, supports: SUPPORTS, hops: 1 } as const;
  return kernelResponses(parameter, signal, batch, layer, FILTERS);
}

/** Kernels differ in scale, so each filter is standardised by its responses to the training sequences. */
function logits(parameter: Parameter, found: Tensor, inTraining: Tensor): Tensor {
  const flat = tf.reshape(inTraining, [-1, FILTERS]);
  const centre = tf.mean(flat, 0);
  const scale = tf.rsqrt(tf.add(tf.mean(tf.square(tf.sub(flat, centre)), 0), 1e-8));
  const active = rectify(tf.add(tf.mul(tf.sub(found, centre), scale), parameter('bias', [FILTERS])));
  return dense(parameter, 'classes', tf.mean(active, 1), CLASSES);
}

type Run = { kernel: KernelName; fixed: boolean; steps: number; seed: number };

function rightInFold(all: readonly Sequence[], fold: number, { kernel, fixed, steps, seed }: Run): number {
  const [training, test] = [false, true].map((tested) => all.filter((_, line) => (line % FOLDS === fold) === tested));
  const trainingBatch = batchOf(training, training);
  const truth = training.map(({ label }) => Array.from({ length: CLASSES }, (_, k) => Number(k === label % CLASSES)));
  const loss = (weights: Parameter): Tensor => {
    const parameter = fixed ? withFixedSupports(weights) : weights;
    const found = responses(parameter, kernel, trainingBatch);
    const logs = tf.log(tf.add(tf.softmax(logits(parameter, found, found)), 1e-8));
    return tf.neg(tf.div(tf.sum(tf.mul(logs, truth)), training.length));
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
    const found = responses(parameter, kernel, batchOf(test, training));
    const guesses = tf.argMax(logits(parameter, found, responses(parameter, kernel, trainingBatch)), 1).dataSync();
    return test.filter(({ label }, k) => guesses[k] === label % CLASSES).length;
  });
}

export async function sbuExperiment(seeds: readonly number[], steps = 80): Promise<void> {
  const all = (await readFile(sharedPath('data/graphs/sbu-subset.jsonl'), 'utf8')).trim().split('\n').map(readSequence);
  const right = (run: Run): number => sum([...Array(FOLDS).keys()].map((fold) => rightInFold(all, fold, run)));
  const accuracy = (kernel: KernelName, fixed: boolean): string =>
    spread(seeds, (seed) => (100 * right({ kernel, fixed, steps, seed })) / all.length, 1);
  const row = (kernel: KernelName): Row => ({
    kernel,
    'accuracy %, learned supports': accuracy(kernel, false),
    'accuracy %, fixed': accuracy(kernel, true),
  });
  printTable(KERNEL_NAMES.map(row));
}
