/** Figures on people that the weights are not fitted on. */
import { ErrorRates } from '../evaluation/statistics/rates.js';
import { cosine } from '../evaluation/scoring/scoring.js';
import { matchNodes, type NodePair } from '../../src/match/assignment.js';
import type { EncodedGraph, Network } from '../../src/network/network.js';
import { veinInput } from '../../src/engine/vein-input.js';
import { Random } from '../random.js';
import { counterparts, type Example, plainExample } from './examples.js';
import type { View } from './views.js';

/** Enough for steady figures, few enough to take a second or two. */
const MOST_HANDS = 64;
const VIEWS_A_HAND = 8;

export interface Validation {
  /** Of the embedding alone, on clean and degraded captures together. */
  readonly embeddingEer: number;
  readonly nodeF1: number;
}

/** Each hand as its examples. */
export type ValidationSet = readonly (readonly Example[])[];

export function validationSet(hands: readonly (readonly View[])[]): ValidationSet {
  const random = new Random('validation');
  return hands.slice(0, MOST_HANDS).map((views) => random.shuffled(views).slice(0, VIEWS_A_HAND).map(plainExample));
}

/** Rates over all pairs of the items, which come in groups of one hand. */
function pairRates<Item>(hands: readonly (readonly Item[])[], score: (a: Item, b: Item) => number): ErrorRates {
  const items = hands.flatMap((group, hand) => group.map((item) => ({ item, hand })));
  const [genuine, impostor]: number[][] = [[], []];
  items.forEach((a, k) =>
    items.slice(0, k).forEach((b) => (a.hand === b.hand ? genuine : impostor).push(score(a.item, b.item))),
  );
  return new ErrorRates(genuine, impostor);
}

/** The harmonic mean of precision and recall, over all pairs of nodes in all the matchings. */
export function nodeF1(matchings: readonly { found: readonly NodePair[]; truth: readonly NodePair[] }[]): number {
  let right = 0;
  let total = 0;
  for (const { found, truth } of matchings) {
    const partner = new Map(truth);
    right += found.filter(([row, column]) => partner.get(row) === column).length;
    total += found.length + truth.length;
  }
  return (2 * right) / total;
}

export function validate(network: Network, set: ValidationSet): Validation {
  const hands = set.map((examples) =>
    examples.map((example): Example & EncodedGraph => ({
      ...example,
      ...network.encode(veinInput(example, example.graph)),
    })),
  );
  const matchings = hands.flatMap(([a, ...others]) =>
    others.map((b) => ({ found: matchNodes(network.nodeScores(a, b)), truth: counterparts(a.spots, b.spots) })),
  );
  return {
    embeddingEer: pairRates(hands, (a, b) => cosine(a.embedding, b.embedding)).eer(),
    nodeF1: nodeF1(matchings),
  };
}
