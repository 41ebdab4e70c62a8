/** The mapper on people whom it was not fitted on. */
import { mean, quantile, sum } from 'simple-statistics';
import type { UNetSpec } from '../../src/network/spec.js';
import { scoped } from '../../src/network/tf.js';
import { lookUp, toTensors, type Weights } from '../../src/network/weights.js';
import type { HeldOutFigures } from '../training/fit.js';
import type { MapperBatch } from './batches.js';
import { mapperLoss } from './objective.js';

export interface HeldOutBatches {
  /** Drawn as those of training are. */
  readonly usual: readonly MapperBatch[];
  /** With nothing on the skin, and with the one kind of shadow that training leaves out. */
  readonly bare: readonly MapperBatch[];
  readonly unseen: readonly MapperBatch[];
}

/** The genuine pairs are counted that fall below this share of the impostors. */
const IMPOSTOR_QUANTILE = 0.99;

function figuresOn(spec: UNetSpec, weights: Weights, batches: readonly MapperBatch[]): HeldOutFigures {
  const results = batches.map((batch) => {
    const { losses, agreements } = scoped(() => mapperLoss(lookUp(toTensors(weights)), spec, batch));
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
