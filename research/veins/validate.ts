/** The mapper on people whom it was not fitted on. */
import { Matrix, solve } from 'ml-matrix';
import { mean, quantile, sum } from 'simple-statistics';
import { qualityTraits } from '../../src/image/mapper-output.js';
import type { UNetSpec } from '../../src/network/spec.js';
import { scoped } from '../../src/network/tf.js';
import { lookUp, toTensors, type Weight, type Weights } from '../../src/network/weights.js';
import type { HeldOutFigures } from '../training/fit.js';
import type { MapperBatch } from './batches.js';
import { type Judged, mapperLoss } from './objective.js';

export interface HeldOutBatches {
  /** Drawn as those of training are. */
  readonly usual: readonly MapperBatch[];
  /** With nothing on the skin, and with the one kind of shadow that training leaves out. */
  readonly bare: readonly MapperBatch[];
  readonly unseen: readonly MapperBatch[];
}

/** The genuine pairs are counted that fall below this share of the impostors. */
const IMPOSTOR_QUANTILE = 0.99;

/** Keeps the logarithm of a pair that does not agree at all finite. */
const LEAST_AGREEMENT = 0.3;

/** A good capture is better than this share of them, most of which are degraded. */
const GOOD_PARTNER = 0.9;

const judged = (spec: UNetSpec, weights: Weights, batch: MapperBatch): Judged =>
  scoped(() => mapperLoss(lookUp(toTensors(weights)), spec, batch));

function figuresOn(spec: UNetSpec, weights: Weights, batches: readonly MapperBatch[]): HeldOutFigures {
  const results = batches.map((batch) => {
    const { losses, agreements } = judged(spec, weights, batch);
    return { loss: sum(Object.values(losses)), pairs: batch.pairs.map((pair, k) => ({ ...pair, z: agreements[k] })) };
  });
  const [genuine, impostors] = [true, false].map((kind) =>
    results.flatMap(({ pairs }) => pairs.filter((pair) => pair.genuine === kind).map(({ z }) => z)),
  );
  const reach = quantile(impostors, IMPOSTOR_QUANTILE);
  const fnmr = (100 * genuine.filter((z) => z <= reach).length) / genuine.length;
  return {
    loss: mean(results.map(({ loss }) => loss)),
    details: `impostors reach ${reach.toFixed(2)}, FNMR ${fnmr.toFixed(1)}%`,
  };
}

/** The unseen shadow has no say in the loss, by which a checkpoint is chosen. */
export function validateMapper(spec: UNetSpec, weights: Weights, batches: HeldOutBatches): HeldOutFigures {
  const [usual, bare, unseen] = [batches.usual, batches.bare, batches.unseen].map((some) =>
    figuresOn(spec, weights, some),
  );
  return {
    loss: usual.loss,
    details: `${usual.details}; on bare skin ${bare.details}; under an unseen shadow ${unseen.details}`,
  };
}

/** Least squares: each capture's traits add to the logarithm of a genuine pair's lead. A good partner's part is a constant. */
export function qualitySlopes(spec: UNetSpec, weights: Weights, { usual, bare }: HeldOutBatches): Weight {
  const pairs = [...usual, ...bare].flatMap((batch) => {
    const { readings, leads } = judged(spec, weights, batch);
    return batch.pairs.flatMap(({ first, second, genuine }, k) =>
      genuine ? [{ traits: [first, second].map((own) => qualityTraits(readings[own])), lead: leads[k] }] : [],
    );
  });
  const rows = new Matrix(pairs.map(({ traits: [a, b] }) => a.map((trait, k) => trait + b[k])));
  const targets = Matrix.columnVector(pairs.map(({ lead }) => Math.log(Math.max(lead, LEAST_AGREEMENT))));
  const slopes = solve(rows, targets, true).getColumn(0);
  const parts = pairs.flatMap(({ traits }) => traits.map((own) => sum(own.map((trait, k) => slopes[k] * trait))));
  slopes[0] += quantile(parts, GOOD_PARTNER);
  return { shape: [slopes.length], values: Float32Array.from(slopes) };
}
