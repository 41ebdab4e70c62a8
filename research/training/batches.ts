/** The batch of each training step. It depends on the seed and the step alone, so a resumed run sees the same ones. */
import { batchGraphs, type GraphBatch } from '../../src/network/batch.js';
import type { NetworkSpec } from '../../src/network/spec.js';
import { veinInput } from '../../src/engine/vein-input.js';
import { Random } from '../random.js';
import { counterparts, type Example, inventHand } from './examples.js';
import type { Correspondence } from './losses.js';
import type { Recipe } from './recipe.js';
import type { View } from './views.js';

/** Each hand as its views. */
export interface Material {
  readonly real: readonly (readonly View[])[];
  readonly synthetic: readonly (readonly View[])[];
}

export interface BatchPlan extends Pick<Recipe, 'data' | 'training'> {
  readonly network: NetworkSpec;
  readonly seed: number;
}

export interface TrainingBatch {
  /** Each hand's first capture, then each hand's second. */
  readonly graphs: GraphBatch;
  /** What each hand was made from. Two hands that share a source are neither the same nor different. */
  readonly sources: readonly (readonly string[])[];
  /** For the cross-attention matcher: graphs by their place in the batch, and the true assignment of their nodes. */
  readonly pairs: readonly (Correspondence & { readonly graphs: readonly [number, number] })[];
}

/** A warp can push a sparse hand's veins out of the frame. */
const LEAST_NODES = 4;

function drawHand(material: Material, { data }: BatchPlan, random: Random): { sources: string[]; captures: Example[] } {
  const kind = material.synthetic.length > 0 && random.chance(data.syntheticShare) ? 'synthetic' : 'real';
  const hands = Array.from({ length: random.chance(data.splicedShare) ? 2 : 1 }, () =>
    random.below(material[kind].length),
  );
  const mirrored = random.chance(0.5);
  const capture = inventHand(random, mirrored);
  const views = hands.map((hand) => random.shuffled(material[kind][hand]));
  return {
    sources: hands.map((hand) => `${kind}/${hand}/${mirrored}`),
    captures: [0, 1].map((k) => capture(views.map((shuffled) => shuffled[k % shuffled.length]))),
  };
}

export function makeBatch(material: Material, plan: BatchPlan, step: number): TrainingBatch {
  const { hands: count, genuinePairs } = plan.training;
  const random = new Random('batch', plan.seed, step);
  const hands: ReturnType<typeof drawHand>[] = [];
  while (hands.length < count) {
    const hand = drawHand(material, plan, random);
    if (hand.captures.every(({ spots }) => spots.length >= LEAST_NODES)) hands.push(hand);
  }
  const examples = [0, 1].flatMap((k) => hands.map(({ captures }) => captures[k]));
  const pairs = hands.slice(0, genuinePairs).map(({ captures: [a, b] }, hand) => ({
    graphs: [hand, count + hand] as const,
    sizes: [a.spots.length, b.spots.length] as const,
    pairs: counterparts(a.spots, b.spots),
  }));
  const graphs = batchGraphs(
    examples.map((example) => veinInput(example, example.graph)),
    plan.network,
  );
  return { graphs, sources: hands.map(({ sources }) => sources), pairs };
}

export function related(a: readonly string[], b: readonly string[]): boolean {
  return a.some((source) => b.includes(source));
}
