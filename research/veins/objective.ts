/**
 * The mapper's loss. It is computed on plain arrays with its gradient, by the code that comparisons use, because
 * TensorFlow.js has no gradient for sampling under a warp.
 */
import { sum } from 'simple-statistics';
import { MAP_SIDE } from '../../src/image/map-grid.js';
import { MAPPER_CHANNELS } from '../../src/image/mapper-input.js';
import {
  CAUSES,
  causesAt,
  CELL_PIXELS,
  firstPixelOf,
  MAPPER_OUTPUTS,
  type MapperReading,
  OUTPUT,
  readOutputs,
  ridgeGainAt,
  sigmoid,
} from '../../src/image/mapper-output.js';
import { drawPlane } from '../../src/image/plane.js';
import {
  LEAST_CONFIDENCE,
  LEAST_SKIN,
  localSums,
  prepareDescriptors,
  storedMaps,
} from '../../src/image/stored-maps.js';
import { CELL_SIZE, DESCRIPTOR_SIZE, MAP_UNIT, USUAL_CELLS } from '../../src/image/vein-map.js';
import { CELL_COUNT } from '../../src/match/descriptor-agreement.js';
import { alignDensely } from '../../src/match/geometric-check.js';
import type { UNetSpec } from '../../src/network/spec.js';
import { type Tensor, tf } from '../../src/network/tf.js';
import { uNet } from '../../src/network/u-net.js';
import type { Parameter } from '../../src/network/weights.js';
import { TRAINED_OPERATIONS } from '../training/u-net-gradients.js';
import type { MapperBatch, MapperPair } from './batches.js';
import { type JudgedPairs, judgePairs, type Member, softplus } from './pair-loss.js';
import { INPUT_UNIT, type Retaken } from './retake.js';

/** Of the vein map's squared error, and of the cross-entropies of confidence, of what is hidden, and of its cause. */
const CELL_COST = { veins: 1.5, confidence: 2, hidden: 4, cause: 0.3 };

/** The vein map counts this much under a covering too, so that a glove which passes for skin still shows no veins. */
const COVERED_SHARE = 0.4;

export interface Judged extends JudgedPairs {
  readonly losses: JudgedPairs['losses'] & { veins: number; confidence: number };
  /** Of the sum of the losses, by the outputs. */
  readonly gradient: Float32Array;
}

function memberOf(reading: MapperReading, input: Float32Array): Member {
  const cells = reading.cells.slice();
  const weight = drawPlane(MAP_SIDE, MAP_SIDE, (x, y) => input[(y * MAP_SIDE + x + 1) * MAPPER_CHANNELS - 1]);
  prepareDescriptors(cells, weight);
  return { cells, slopes: new Float32Array(cells.length) };
}

/** Takes a member's slopes back through `prepareDescriptors`, whose blur is its own transpose. */
function slopesBefore({ cells, slopes }: Member, reading: MapperReading): Float32Array {
  const skin = localSums(cells);
  const shared = new Float32Array(slopes.length);
  for (let at = 0; at < cells.length; at += CELL_SIZE) {
    const share = cells[at + DESCRIPTOR_SIZE] / (skin[at + DESCRIPTOR_SIZE] + LEAST_SKIN);
    for (let k = at; k < at + DESCRIPTOR_SIZE; k++) shared[k] = share * slopes[k];
  }
  const before = localSums(shared);
  for (let at = 0; at < cells.length; at += CELL_SIZE) {
    const gain = cells[at + DESCRIPTOR_SIZE] / Math.max(reading.cells[at + DESCRIPTOR_SIZE], LEAST_CONFIDENCE);
    for (let k = at; k < at + DESCRIPTOR_SIZE; k++) before[k] = gain * (slopes[k] - before[k]);
  }
  return before;
}

/** Training has no nodes, and the impostors that matter are those whose support takes them past the early stop. */
const IMPOSTOR_SUPPORT = 100;

/** Impostors get the best warp that these very descriptors allow, as in a comparison. Genuine pairs keep their true one. */
function realigned(
  pairs: readonly MapperPair[],
  members: readonly Member[],
  readings: readonly MapperReading[],
): MapperPair[] {
  const maps = members.map(({ cells }, k) => storedMaps(readings[k].veins, cells));
  return pairs.map((pair) => {
    if (pair.genuine) return pair;
    const { warp } = alignDensely(maps[pair.first], maps[pair.second], [pair.warp], () => IMPOSTOR_SUPPORT);
    return warp.every(Number.isFinite) ? { ...pair, warp } : pair;
  });
}

/** Takes the pairs' slopes back through `readOutputs`, and adds the losses of single cells. */
function judgeCells(
  reading: MapperReading,
  cellSlopes: Float32Array,
  { input, target, labels }: Retaken,
  [outputs, gradient]: Float32Array[],
  share: number,
  losses: Judged['losses'],
): void {
  for (let cell = 0; cell < CELL_COUNT; cell++) {
    const from = cell * MAPPER_OUTPUTS;
    const at = cell * CELL_SIZE;
    const first = firstPixelOf(cell);
    const bare = labels[2 * cell] / 100;
    const cause = labels[2 * cell + 1] - 1;
    const confidence = reading.cells[at + DESCRIPTOR_SIZE];
    if (bare < 0.5 && input[first * MAPPER_CHANNELS + 3] !== 0) {
      const odds = causesAt(outputs, cell);
      losses.confidence -= share * CELL_COST.cause * Math.log(odds[cause] + 1e-9);
      for (let k = 0; k < CAUSES.length - 1; k++)
        gradient[from + OUTPUT.causes + k] = share * CELL_COST.cause * (odds[k] - Number(k === cause));
    }
    if (confidence === 0) continue;
    const logit = outputs[from + OUTPUT.confidence];
    const cost = share * (bare < 0.5 ? CELL_COST.hidden : CELL_COST.confidence);
    losses.confidence += cost * (softplus(logit) - bare * logit);
    gradient[from + OUTPUT.confidence] = cost * (sigmoid(logit) - bare);
    const gate = sigmoid(outputs[from + OUTPUT.gate]);
    for (let k = 0; k < DESCRIPTOR_SIZE; k++) {
      gradient[from + OUTPUT.descriptor + k] = cellSlopes[at + k] * confidence * gate;
      gradient[from + OUTPUT.gate] += cellSlopes[at + k] * reading.cells[at + k] * (1 - gate);
    }
    const veinCost =
      (share * Math.max(bare, CAUSES[cause] === 'covered' ? COVERED_SHARE : 0) * CELL_COST.veins) / CELL_PIXELS.length;
    const byRidgeGate = ridgeGainAt(outputs, cell) * (1 - sigmoid(outputs[from + OUTPUT.ridgeGate]));
    for (let k = 0; k < CELL_PIXELS.length; k++) {
      const pixel = first + CELL_PIXELS[k];
      if (input[(pixel + 1) * MAPPER_CHANNELS - 1] === 0) continue;
      const error = reading.veins[pixel] - target[pixel] / MAP_UNIT;
      losses.veins += veinCost * error * error;
      const slope = 2 * veinCost * error + gradient[from + OUTPUT.descriptor] / CELL_PIXELS.length;
      gradient[from + OUTPUT.veins + k] = slope;
      gradient[from + OUTPUT.ridgeGate] += (slope * byRidgeGate * input[pixel * MAPPER_CHANNELS]) / INPUT_UNIT;
    }
  }
}

const INPUT_SIZE = MAP_SIDE * MAP_SIDE * MAPPER_CHANNELS;
const OUTPUT_SIZE = CELL_COUNT * MAPPER_OUTPUTS;

const partOf = (values: Float32Array, k: number, size: number): Float32Array =>
  values.subarray(k * size, (k + 1) * size);

export function inputsOf({ captures }: MapperBatch): Float32Array {
  const inputs = new Float32Array(captures.length * INPUT_SIZE);
  captures.forEach(({ input }, k) => {
    for (let i = 0; i < INPUT_SIZE; i++) inputs[k * INPUT_SIZE + i] = input[i] / INPUT_UNIT;
  });
  return inputs;
}

/** The gradient takes the warps as given. `align` is what moves them. */
export function judge(
  { captures, pairs }: MapperBatch,
  inputs: Float32Array,
  outputs: Float32Array,
  align = realigned,
): Judged {
  const readings = captures.map((_, k) => readOutputs(partOf(outputs, k, OUTPUT_SIZE), partOf(inputs, k, INPUT_SIZE)));
  const members = readings.map((reading, k) => memberOf(reading, partOf(inputs, k, INPUT_SIZE)));
  const ofPairs = judgePairs(members, align(pairs, members, readings));
  const losses = { ...ofPairs.losses, veins: 0, confidence: 0 };
  const gradient = new Float32Array(outputs.length);
  readings.forEach((reading, k) => {
    const parts = [outputs, gradient].map((values) => partOf(values, k, OUTPUT_SIZE));
    judgeCells(
      reading,
      slopesBefore(members[k], reading),
      captures[k],
      parts,
      1 / (captures.length * USUAL_CELLS),
      losses,
    );
  });
  return { ...ofPairs, losses, gradient };
}

/** The loss as a tensor that has a gradient, and what went into it. */
export function mapperLoss(parameter: Parameter, spec: UNetSpec, batch: MapperBatch): Judged & { loss: Tensor } {
  const inputs = inputsOf(batch);
  const images = tf.tensor(inputs, [batch.captures.length, MAP_SIDE, MAP_SIDE, MAPPER_CHANNELS]);
  const outputs = uNet(parameter, { ...spec, maps: MAPPER_OUTPUTS }, images, TRAINED_OPERATIONS);
  const judged = judge(batch, inputs, outputs.dataSync() as Float32Array);
  const loss = tf.customGrad(() => ({
    value: tf.scalar(sum(Object.values(judged.losses))),
    gradFunc: () => tf.tensor(judged.gradient, outputs.shape),
  }))(outputs);
  return { ...judged, loss };
}
