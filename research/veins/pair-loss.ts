/** The part of the mapper's loss that compares captures, as the score does, with its gradient. */
import { sum } from 'simple-statistics';
import { CELL_SIDE } from '../../src/image/map-grid.js';
import { sigmoid } from '../../src/image/mapper-output.js';
import { CELL_SIZE, DESCRIPTOR_SIZE } from '../../src/image/vein-map.js';
import {
  CELL_COUNT,
  type DescriptorAgreement,
  fisherZ,
  landCells,
  MOST_CORRELATION,
  turnCells,
  warpCells,
} from '../../src/match/descriptor-agreement.js';
import { rotationOf } from '../../src/match/warp.js';
import type { MapperPair } from './batches.js';
import { correlateCells } from './correlation.js';

/** Brings what the nearest impostors reach to about 1 above their mean, which is then about `USUAL_IMPOSTOR`. */
const AGREEMENT_GAIN = 12;
const USUAL_IMPOSTOR = 2;

/**
 * Each pair costs weight · softplus(steepness · (lead − goal)) / |steepness|, its lead being its agreement less the
 * impostors' mean. Against a fixed zero, the mapper would discard all that hands have in common, and much of the veins
 * with it. Genuine pairs are pushed far past the impostors, because thresholds are extrapolated far past them too.
 */
const PAIR_COST = {
  impostor: { goal: 1, steepness: 6, weight: 3 },
  genuine: { goal: 4.2, steepness: -1.3, weight: 1.6 },
};

export const softplus = (value: number): number => Math.max(value, 0) + Math.log1p(Math.exp(-Math.abs(value)));

/** A capture's cells as they are compared, and the loss's slopes by them. */
export interface Member {
  readonly cells: Float32Array;
  readonly slopes: Float32Array;
}

const [warped, warpedSlopes] = [0, 1].map(() => new Float32Array(CELL_COUNT * CELL_SIZE));

/** Leaves the second capture in `warped`. */
function compare(members: readonly Member[], pair: MapperPair): DescriptorAgreement & { energies: number[] } {
  const own = members[pair.first].cells;
  warpCells(members[pair.second].cells, pair.warp, warped, own);
  return correlateCells(own, warped);
}

/** Adds the slopes of `slope` times a pair's agreement to both members. The confidence is taken as given. */
function addPairSlopes(members: readonly Member[], pair: MapperPair, slope: number): void {
  const [a, b] = [members[pair.first], members[pair.second]];
  const { likeness, area, energies } = compare(members, pair);
  if (Math.abs(likeness) >= MOST_CORRELATION) return;
  const byLikeness = (slope * AGREEMENT_GAIN * Math.sqrt(area)) / (1 - likeness * likeness);
  const cross = byLikeness / Math.sqrt(energies[0] * energies[1]);
  const [ofA, ofB] = energies.map((energy) => (byLikeness * likeness) / energy);
  const own = a.cells;
  warpedSlopes.fill(0);
  for (let at = 0; at < own.length; at += CELL_SIZE) {
    const inB = warped[at + DESCRIPTOR_SIZE];
    if (inB === 0) continue;
    const inA = own[at + DESCRIPTOR_SIZE];
    for (let k = at; k < at + DESCRIPTOR_SIZE; k++) {
      a.slopes[k] += inB * (cross * inA * warped[k] - ofA * inB * own[k]);
      warpedSlopes[k] = inA * (cross * inB * own[k] - ofB * inA * warped[k]);
    }
  }
  turnCells(warpedSlopes, rotationOf(pair.warp));
  const { slopes } = b;
  const row = CELL_SIDE * CELL_SIZE;
  landCells(pair.warp, own, (at, from, right, down) => {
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

export interface JudgedPairs {
  readonly losses: Record<keyof typeof PAIR_COST, number>;
  readonly agreements: readonly number[];
}

/** Fills the members' slopes. */
export function judgePairs(members: readonly Member[], pairs: readonly MapperPair[]): JudgedPairs {
  const compared = pairs.map((pair) => compare(members, pair));
  const agreements = compared.map(({ likeness, area }) => AGREEMENT_GAIN * fisherZ(likeness, area));
  // A covered hand agrees with nothing, and must not lower the mean.
  const areas = compared.map(({ area }, k) => (pairs[k].genuine || pairs[k].sharesMarks ? 0 : area));
  const shares = areas.map((area) => area / (sum(areas) || 1));
  const mean = sum(areas) > 0 ? sum(agreements.map((agreement, k) => shares[k] * agreement)) : USUAL_IMPOSTOR;
  // Against the mean, impostors who share marks could be made to look better by raising all the others.
  const leads = agreements.map((agreement, k) => agreement - (pairs[k].sharesMarks ? USUAL_IMPOSTOR : mean));
  const losses = { genuine: 0, impostor: 0 };
  const slopes = pairs.map(({ genuine }, k) => {
    const kind = genuine ? 'genuine' : 'impostor';
    const { goal, steepness, weight } = PAIR_COST[kind];
    const share = weight / members.length;
    const past = steepness * (leads[k] - goal);
    losses[kind] += (share * softplus(past)) / Math.abs(steepness);
    return share * Math.sign(steepness) * sigmoid(past);
  });
  const byMean = sum(slopes.filter((_, k) => !pairs[k].sharesMarks));
  pairs.forEach((pair, k) => addPairSlopes(members, pair, slopes[k] - shares[k] * byMean));
  return { losses, agreements };
}
