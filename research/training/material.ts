/** From a dataset's rows to what training draws on. */
import { groupBy } from '../../src/util/group-by.js';
import { identityOf } from '../datasets/labels.js';
import { splitByPerson } from '../datasets/protocols.js';
import type { DatasetRow } from '../datasets/types.js';
import { InputError } from '../../src/util/errors.js';
import type { StoredModel } from '../../src/engine/model-file.js';
import type { SeenImage } from '../../src/engine/provenance.js';
import type { Progress } from '../../src/util/progress.js';
import type { Material } from './batches.js';
import type { Recipe } from './recipe.js';
import type { RealViews, View } from './views.js';
import { inStage, upTo, withWorkers, workerCount } from './workers.js';

/** Two for the weights and two for calibration are the least that holds a pair of impostors on both sides. */
const LEAST_PEOPLE = 2;

export interface Split {
  readonly fitted: readonly DatasetRow[];
  readonly heldOut: readonly DatasetRow[];
}

export function holdOut(rows: readonly DatasetRow[], { data }: { data: { heldOut: number } }, seed: number): Split {
  // Another seed than the protocol's own, whose first people are all that `rows` holds.
  const { train, test } = splitByPerson(rows, { protocol: 'all-pairs', seed: seed + 1, trainShare: 1 - data.heldOut });
  const [fitted, heldOut] = [train, test].map((side) => new Set(side.map(({ subject }) => subject)).size);
  if (Math.min(fitted, heldOut) < LEAST_PEOPLE) {
    throw new InputError(
      `Too few people: ${fitted} to fit the weights on and ${heldOut} to calibrate on. Each needs ${LEAST_PEOPLE}.`,
    );
  }
  return { fitted: train, heldOut: test };
}

export interface Prepared {
  readonly material: Material;
  readonly heldOut: readonly (readonly View[])[];
  readonly fittedOn: readonly SeenImage[];
  readonly leftOut: readonly string[];
}

export function rowsByHand(rows: readonly DatasetRow[]): DatasetRow[][] {
  return [...groupBy(rows, identityOf).values()];
}

export function prepare(
  model: StoredModel,
  split: Split,
  { data }: Recipe,
  seed: number,
  progress?: Progress,
): Promise<Prepared> {
  return withWorkers({ model }, workerCount(), async (run) => {
    const read = (stage: string, rows: readonly DatasetRow[], copies: number): Promise<RealViews[]> =>
      inStage(stage, progress, rowsByHand(rows), (own) =>
        run(
          'realViews',
          own.map(({ path }) => path),
          copies,
          seed,
        ),
      );
    const fitted = await read('Reading hands', split.fitted, data.degradedCopies);
    const heldOut = await read('Reading held-out hands', split.heldOut, Math.min(1, data.degradedCopies));
    const synthetic = await inStage('Drawing synthetic hands', progress, upTo(data.syntheticHands), (number) =>
      run('syntheticViews', number),
    );
    const usable = (hands: readonly View[][]): View[][] => hands.filter((views) => views.length > 0);
    const real = usable(fitted.map(({ views }) => views));
    if (real.length < LEAST_PEOPLE) throw new InputError(`Only ${real.length} of the hands have a usable capture.`);
    return {
      material: { real, synthetic: usable(synthetic) },
      heldOut: usable(heldOut.map(({ views }) => views)),
      fittedOn: fitted.flatMap(({ seen }) => seen),
      leftOut: [...fitted, ...heldOut].flatMap(({ leftOut }) => leftOut),
    };
  });
}
