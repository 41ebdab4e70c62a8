/**
 * The mapper's loss. It is computed on plain arrays with its gradient, by the code that comparisons use, because
 * TensorFlow.js has no gradient for sampling under a warp.
 */
import { sum } from 'simple-statistics';
import { CELL_SIDE, MAP_SIDE } from '../../src/image/map-grid.js';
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
  sigmoid,
} from '../../src/image/mapper-output.js';
import { CELL_SIZE, DESCRIPTOR_SIZE, MAP_UNIT, USUAL_CELLS } from '../../src/image/vein-map.js';
import {
  CELL_COUNT,
  correlateCells,
  type DescriptorAgreement,
  fisherZ,
  landCells,
  MOST_CORRELATION,
  turnCells,
  warpCells,
} from '../../src/match/descriptor-agreement.js';
import { rotationOf } from '../../src/match/warp.js';
import type { UNetSpec } from '../../src/network/spec.js';
import { type Tensor, tf } from '../../src/network/tf.js';
import { uNet } from '../../src/network/u-net.js';
import type { Parameter } from '../../src/network/weights.js';
import { TRAINED_OPERATIONS } from '../training/u-net-gradients.js';
import type { MapperBatch, MapperPair } from './batches.js';
import { INPUT_UNIT, type Retaken } from './retake.js';

/** Brings what the nearest impostors reach to about 1 above their mean. */
const AGREEMENT_GAIN = 12;

/**
 * Each pair costs weight · softplus(steepness · (lead − goal)) / |steepness|, its lead being its agreement less the
 * impostors' mean. Against a fixed zero, the mapper would discard all that hands have in common, and much of the veins
 * with it. Genuine pairs are pushed far past the impostors, because thresholds are extrapolated far past them too.
 */
const PAIR_COST = {
  impostor: { goal: 1, steepness: 6, weight: 3 },
  genuine: { goal: 4.2, steepness: -1.3, weight: 0.8 },
};

/** Of the vein map's squared error, and of the cross-entropies of confidence, of what is hidden, and of its cause. */
const CELL_COST = { veins: 1.5, confidence: 2, hidden: 4, cause: 0.3 };

const softplus = (value: number): number => Math.max(value, 0) + Math.log1p(Math.exp(-Math.abs(value)));

export interface Losses {
  veins: number;
  confidence: number;
  genuine: number;
  impostor: number;
}

export interface Judged {
  readonly losses: Losses;
  /** Of the sum of the losses, by the outputs. */
  readonly gradient: Float32Array;
  readonly readings: readonly MapperReading[];
  readonly agreements: readonly number[];
  /** Of each pair: how far it is above the impostors' mean, in units of how far the nearest impostors are. */
  readonly leads: readonly number[];
}

interface Member {
  readonly reading: MapperReading;
  readonly cellSlopes: Float32Array;
}

const [warped, warpedSlopes] = [0, 1].map(() => new Float32Array(CELL_COUNT * CELL_SIZE));

/** Adds the slopes of `slope` times the likeness to both members. The confidence is taken as given. */
function addLikenessSlopes(
  a: Member,
  b: Member,
  { warp }: MapperPair,
  likeness: number,
  energies: number[],
  slope: number,
): void {
  const own = a.reading.cells;
  const [cross, ofA, ofB] = [
    slope / Math.sqrt(energies[0] * energies[1]),
    ...energies.map((energy) => (slope * likeness) / energy),
  ];
  warpedSlopes.fill(0);
  for (let at = 0; at < own.length; at += CELL_SIZE) {
    const inB = warped[at + DESCRIPTOR_SIZE];
    if (inB === 0) continue;
    const inA = own[at + DESCRIPTOR_SIZE];
    for (let k = at; k < at + DESCRIPTOR_SIZE; k++) {
      a.cellSlopes[k] += inB * (cross * inA * warped[k] - ofA * inB * own[k]);
      warpedSlopes[k] = inA * (cross * inB * own[k] - ofB * inA * warped[k]);
    }
  }
  turnCells(warpedSlopes, rotationOf(warp));
  const [slopes, row] = [b.cellSlopes, CELL_SIDE * CELL_SIZE];
  landCells(warp, own, (at, from, right, down) => {
    for (let k = 0; k < DESCRIPTOR_SIZE; k++) {
      const lower = down * warpedSlopes[at + k];
      const upper = warpedSlopes[at + k] - lower;
      slopes[from + k] += upper - right * upper;
      slopes[from + k + CELL_SIZE] += right * upper;
      slopes[from + k + row] += lower - right * lower;
      slopes[from + k + row + CELL_SIZE] += right * lower;
    }
  });
}

interface Compared extends DescriptorAgreement {
  readonly energies: number[];
  readonly agreement: number;
}

/** Leaves the second capture in `warped`. */
function compare(members: readonly Member[], { first, second, warp }: MapperPair): Compared {
  const [a, b] = [members[first].reading, members[second].reading];
  warpCells(b.cells, warp, warped, a.cells);
  const found = correlateCells(a.cells, warped, 1);
  return { ...found, agreement: AGREEMENT_GAIN * fisherZ(found.likeness, found.area) };
}

/** Adds the slopes of `slope` times a pair's agreement to both members. */
function addPairSlopes(members: readonly Member[], pair: MapperPair, slope: number): void {
  const [a, b] = [members[pair.first], members[pair.second]];
  const { likeness, area, energies } = compare(members, pair);
  if (Math.abs(likeness) < MOST_CORRELATION)
    addLikenessSlopes(
      a,
      b,
      pair,
      likeness,
      energies,
      (slope * AGREEMENT_GAIN * Math.sqrt(area)) / (1 - likeness * likeness),
    );
}

function judgePairs(
  members: readonly Member[],
  pairs: readonly MapperPair[],
  losses: Losses,
): Pick<Judged, 'agreements' | 'leads'> {
  const compared = pairs.map((pair) => compare(members, pair));
  // A covered hand agrees with nothing, and must not lower the mean.
  const areas = compared.map(({ area }, k) => (pairs[k].genuine ? 0 : area));
  const shares = areas.map((area) => area / (sum(areas) || 1));
  const mean = sum(compared.map(({ agreement }, k) => shares[k] * agreement));
  const leads = compared.map(({ agreement }) => agreement - mean);
  const slopes = pairs.map(({ genuine }, k) => {
    const kind = genuine ? 'genuine' : 'impostor';
    const { goal, steepness, weight } = PAIR_COST[kind];
    const [share, past] = [(weight * (genuine ? 2 : 1)) / members.length, steepness * (leads[k] - goal)];
    losses[kind] += (share * softplus(past)) / Math.abs(steepness);
    return share * Math.sign(steepness) * sigmoid(past);
  });
  pairs.forEach((pair, k) => addPairSlopes(members, pair, slopes[k] - shares[k] * sum(slopes)));
  return { agreements: compared.map(({ agreement }) => agreement), leads };
}

/** Takes the pairs' slopes back through `readOutputs`, and adds the losses of single cells. */
function judgeCells(
  { reading, cellSlopes }: Member,
  { input, target, labels }: Retaken,
  [outputs, gradient]: Float32Array[],
  share: number,
  losses: Losses,
): void {
  for (let cell = 0; cell < CELL_COUNT; cell++) {
    const [from, at, first] = [cell * MAPPER_OUTPUTS, cell * CELL_SIZE, firstPixelOf(cell)];
    const [bare, cause, confidence] = [
      labels[2 * cell] / 100,
      labels[2 * cell + 1] - 1,
      reading.cells[at + DESCRIPTOR_SIZE],
    ];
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
    const veinCost = (share * bare * CELL_COST.veins) / CELL_PIXELS.length;
    for (let k = 0; k < CELL_PIXELS.length; k++) {
      const pixel = first + CELL_PIXELS[k];
      if (input[(pixel + 1) * MAPPER_CHANNELS - 1] === 0) continue;
      const error = reading.veins[pixel] - target[pixel] / MAP_UNIT;
      losses.veins += veinCost * error * error;
      gradient[from + OUTPUT.veins + k] =
        2 * veinCost * error + gradient[from + OUTPUT.descriptor] / CELL_PIXELS.length;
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

export function judge({ captures, pairs }: MapperBatch, inputs: Float32Array, outputs: Float32Array): Judged {
  const members = captures.map((_, k) => ({
    reading: readOutputs(partOf(outputs, k, OUTPUT_SIZE), partOf(inputs, k, INPUT_SIZE)),
    cellSlopes: new Float32Array(CELL_COUNT * CELL_SIZE),
  }));
  const [losses, gradient] = [{ veins: 0, confidence: 0, genuine: 0, impostor: 0 }, new Float32Array(outputs.length)];
  const ofPairs = judgePairs(members, pairs, losses);
  members.forEach((member, k) => {
    const parts = [outputs, gradient].map((values) => partOf(values, k, OUTPUT_SIZE));
    judgeCells(member, captures[k], parts, 1 / (captures.length * USUAL_CELLS), losses);
  });
  return { losses, gradient, readings: members.map(({ reading }) => reading), ...ofPairs };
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
