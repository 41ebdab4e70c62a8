/** The comparisons on veins. All of them train on, and are judged on, people of the training manifest. */
import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { report } from '../../research/report/report.js';
import { loadStoredModel } from '../../src/engine/model-file.js';
import { formatRow } from '../../research/datasets/table.js';
import { ErrorRates } from '../../research/evaluation/statistics/rates.js';
import { KERNEL_NAMES } from '../../src/network/spec.js';
import { createWeights } from '../../research/training/initial-weights.js';
import { Random } from '../../research/random.js';
import { type BatchPlan, makeBatch, type Material } from '../../research/training/batches.js';
import { holdOut, prepare } from '../../research/training/material.js';
import { descend, startTraining } from '../../research/training/optimiser.js';
import { loadRecipe, type Recipe } from '../../research/training/recipe.js';
import { validationSet } from '../../research/training/validate.js';
import { dorsalRows } from '../baseline.js';
import { Judge } from './judge.js';
import { printTable, spread } from '../table.js';
import { BASE, lossOf, VARIANTS } from './variants.js';

/** For the encoders' scores and curves. */
const OUT = 'runs/papers';

const DATA = { degradedCopies: 1, syntheticHands: 0 };
const TRAINING = { hands: 16, genuinePairs: 6, impostorPairs: 0, learningRate: 0.005 };

/** Node F1 is also taken at the start and at this many even steps through training. */
const CHECKS = 5;

const ENCODERS = ['no graph layer', 'GCN', 'GAT', 'gaussian', 'GCAN, self-attention only', 'full GCAN'];
const PARTS = ['node features alone', '+ cross-attention', '+ positional encoding', '+ self-attention'];
const LOSSES = { 'ILP attention': '+ self-attention', 'cross-entropy': 'cross-entropy', focal: 'focal' };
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

async function drawCurves(judge: Judge, outcomes: Record<string, Outcome>): Promise<void> {
  await mkdir(OUT, { recursive: true });
  const scores = ENCODERS.map((_, k) => path.join(OUT, `encoder-${k + 1}.csv`));
  for (const [k, name] of ENCODERS.entries()) {
    const rows = judge.pairs.map(([a, b], pair) =>
      [a, judge.hands[a], b, judge.hands[b], outcomes[name].similarities[pair]].map(String),
    );
    const header = ['probe_key', 'probe_subject_id', 'bio_ref_key', 'bio_ref_subject_id', 'score'];
    await writeFile(scores[k], [header, ...rows].map((row) => formatRow(row)).join('\n'));
  }
  await report({ scores, names: ENCODERS.map(encoderName), out: OUT });
}

export async function veinExperiments(seeds: readonly number[], steps = 250): Promise<void> {
  const shipped = (await loadRecipe('gcan')) as Recipe;
  const recipe = {
    ...shipped,
    data: { ...shipped.data, ...DATA },
    training: { ...shipped.training, ...TRAINING, steps: CHECKS * Math.ceil(steps / CHECKS) },
  };
  const rows = await dorsalRows('train.csv');
  const { material, heldOut } = await prepare(await loadStoredModel(), holdOut(rows, recipe, 1), recipe, 1);
  const judge = new Judge(validationSet(heldOut));
  const results = seeds.map((seed) => runSeed(material, judge, { ...recipe, network: BASE, seed }));

  const ratesOf = ({ similarities }: Outcome): ErrorRates => {
    const where = (genuine: boolean): number[] =>
      similarities.filter((_, k) => judge.isGenuine(judge.pairs[k]) === genuine);
    return new ErrorRates(where(true), where(false));
  };
  const eer = (name: string): string => spread(results, (result) => 100 * ratesOf(result[name]).eer(), 1);
  const auc = (name: string): string => spread(results, (result) => ratesOf(result[name]).auc(), 4);
  const f1 = (name: string, check = 0, by: 'ilp' | 'hungarian' = 'ilp'): string =>
    spread(results, (result) => result[name].f1[check][by], 3);

  const genuine = judge.pairs.filter((pair) => judge.isGenuine(pair)).length;
  console.log(`\n${heldOut.length} held-out hands, ${genuine} genuine pairs of ${judge.pairs.length}.`);
  printTable(ENCODERS.map((name) => ({ encoder: encoderName(name), AUC: auc(name), 'EER %': eer(name) })));
  printTable(PARTS.map((name) => ({ network: name, 'node F1': f1(name) })));
  printTable(Object.entries(LOSSES).map(([loss, name]) => ({ loss, 'node F1': f1(name) })));
  printTable(
    results[0]['full GCAN'].f1.map((_, check) => ({
      step: (check * recipe.training.steps) / CHECKS,
      'node F1, ILP': f1('full GCAN', check),
      'node F1, Hungarian': f1('full GCAN', check, 'hungarian'),
    })),
  );
  printTable(KERNEL_NAMES.map((kernel) => ({ kernel, 'EER %, learned': eer(kernel), fixed: eer(`${kernel}, fixed`) })));
  await drawCurves(judge, results[0]);
}
