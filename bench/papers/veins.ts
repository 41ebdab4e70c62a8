/** The comparisons on veins. All of them train on, and are judged on, people of the training manifest. */
import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { report } from '../../research/report/report.js';
import { loadStoredModel } from '../../src/engine/model-file.js';
import { readDataset } from '../../research/datasets/dataset.js';
import { formatRow } from '../../research/datasets/table.js';
import { ErrorRates } from '../../research/evaluation/statistics/rates.js';
import { KERNEL_NAMES } from '../../src/network/spec.js';
import { createWeights } from '../../src/network/weights.js';
import { Random } from '../../src/util/random.js';
import { type BatchPlan, makeBatch, type Material } from '../../research/training/batches.js';
import { holdOut, prepare } from '../../research/training/material.js';
import { descend, startTraining } from '../../research/training/optimiser.js';
import { loadRecipe, type Recipe } from '../../research/training/recipe.js';
import { validationSet } from '../../research/training/validate.js';
import { sharedPath } from '../baseline.js';
import { Judge } from './judge.js';
import { printTable, spread } from '../table.js';
import { BASE, lossOf, VARIANTS } from './variants.js';

const DATA = { degradedCopies: 1, syntheticHands: 0 };
const TRAINING = { hands: 16, genuinePairs: 6, impostorPairs: 0, learningRate: 0.005 };

/** Node F1 is also taken at the start and at this many even steps through training. */
const CHECKS = 5;

const ENCODERS = ['no graph layer', 'GCN', 'GAT', 'gaussian', 'GCAN, self-attention only', 'full GCAN'];
const PARTS = ['node features alone', '+ cross-attention', '+ positional encoding', '+ self-attention'];
const encoderName = (name: string): string => (name === 'gaussian' ? 'KGCN, Gaussian' : name);

interface Outcome {
  readonly similarities: number[];
  readonly f1: ReturnType<Judge['nodeF1']>[];
}

/** Trains all variants side by side, so that each batch is made once. */
function runSeed(material: Material, judge: Judge, plan: BatchPlan): Record<string, Outcome> {
  const first = makeBatch(material, plan, 0);
  const runs = Object.entries(VARIANTS).map(([name, variant]) => {
    const weights = createWeights(new Random('weights', plan.seed), (parameter) => {
      lossOf(variant, plan, first, parameter);
    });
    return { name, variant, state: startTraining(weights), f1: [] as Outcome['f1'] };
  });
  const { steps } = plan.training;
  for (let step = 0; step <= steps; step++) {
    const batch = makeBatch(material, plan, step);
    for (const { variant, state, f1 } of runs) {
      const due =
        variant.pairLoss === 'graphs' ? step % (steps / CHECKS) === 0 : variant.pairLoss === 'nodes' && step === steps;
      if (due) f1.push(judge.nodeF1(variant, state.weights));
      if (step < steps) descend(state, plan.training, (parameter) => lossOf(variant, plan, batch, parameter));
    }
    if (step % (steps / CHECKS) === 0) console.error(`Veins, seed ${plan.seed}: step ${step} of ${steps}`);
  }
  return Object.fromEntries(
    runs.map(({ name, variant, state, f1 }) => [
      name,
      { similarities: judge.similarities(variant, state.weights), f1 },
    ]),
  );
}

async function drawCurves(judge: Judge, outcomes: Record<string, Outcome>, out: string): Promise<void> {
  await mkdir(out, { recursive: true });
  const scores = ENCODERS.map((_, k) => path.join(out, `encoder-${k + 1}.csv`));
  for (const [k, name] of ENCODERS.entries()) {
    const rows = judge.pairs.map(([a, b], pair) =>
      [a, judge.hands[a], b, judge.hands[b], outcomes[name].similarities[pair]].map(String),
    );
    const header = ['probe_key', 'probe_subject_id', 'bio_ref_key', 'bio_ref_subject_id', 'score'];
    await writeFile(scores[k], [header, ...rows].map((row) => formatRow(row)).join('\n'));
  }
  await report({ scores, names: ENCODERS.map(encoderName), out });
}

export async function veinExperiments(seeds: readonly number[], steps: number, out: string): Promise<void> {
  const shipped = (await loadRecipe('gcan')) as Recipe;
  const recipe = {
    ...shipped,
    data: { ...shipped.data, ...DATA },
    training: { ...shipped.training, ...TRAINING, steps: CHECKS * Math.ceil(steps / CHECKS) },
  };
  const { rows } = await readDataset(sharedPath('data/dorsal/train.csv'));
  const { material, heldOut } = await prepare(await loadStoredModel(), holdOut(rows, recipe, 1), recipe, 1);
  const judge = new Judge(validationSet(heldOut));
  const results = seeds.map((seed) => runSeed(material, judge, { ...recipe, network: BASE, seed }));

  const rates = (name: string): ErrorRates[] =>
    results.map((result) => {
      const where = (genuine: boolean): number[] =>
        result[name].similarities.filter((_, k) => judge.isGenuine(judge.pairs[k]) === genuine);
      return new ErrorRates(where(true), where(false));
    });
  const eer = (name: string): string =>
    spread(
      rates(name).map((found) => 100 * found.eer()),
      1,
    );
  const auc = (name: string): string =>
    spread(
      rates(name).map((found) => found.auc()),
      4,
    );
  const f1 = (name: string, check = 0, by: 'ilp' | 'hungarian' = 'ilp'): string =>
    spread(
      results.map((result) => result[name].f1[check][by]),
      3,
    );

  console.log(
    `\n${heldOut.length} held-out hands, ${judge.pairs.filter((pair) => judge.isGenuine(pair)).length} genuine pairs of ${judge.pairs.length}.`,
  );
  printTable(
    ['encoder', 'AUC', 'EER %'],
    ENCODERS.map((name) => [encoderName(name), auc(name), eer(name)]),
  );
  printTable(
    ['network', 'node F1'],
    PARTS.map((name) => [name, f1(name)]),
  );
  printTable(
    ['loss', 'node F1'],
    [['ILP attention', f1('+ self-attention')], ...['cross-entropy', 'focal'].map((name) => [name, f1(name)])],
  );
  printTable(
    ['step', 'node F1, ILP', 'node F1, Hungarian'],
    results[0]['full GCAN'].f1.map((_, check) => [
      (check * recipe.training.steps) / CHECKS,
      f1('full GCAN', check),
      f1('full GCAN', check, 'hungarian'),
    ]),
  );
  printTable(
    ['kernel', 'EER %, learned supports', 'EER %, fixed'],
    KERNEL_NAMES.map((name) => [name, eer(name), eer(`${name}, fixed`)]),
  );
  await drawCurves(judge, results[0], out);
}
