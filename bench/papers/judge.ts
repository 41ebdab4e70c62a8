/** Scores a trained variant on hands of people that it has not seen, clean and degraded. */
import { chunksOf } from '../../db/store.js';
import { cosine } from '../../research/evaluation/scoring/scoring.js';
import { matchNodes, type NodePair } from '../../src/match/assignment.js';
import { batchGraphs, type GraphBatch } from '../../src/network/batch.js';
import { crossMatch, readScores } from '../../src/network/cross-matcher.js';
import { type Encoded, encodeGraphs } from '../../src/network/encoder.js';
import { scoped, tf } from '../../src/network/tf.js';
import { veinInput } from '../../src/engine/vein-input.js';
import { lookUp, type Parameter, toTensors, type Weights } from '../../src/network/weights.js';
import { Random } from '../../research/random.js';
import { counterparts } from '../../research/training/examples.js';
import { selectGraphs } from '../../research/training/objective.js';
import { nodeF1, type ValidationSet } from '../../research/training/validate.js';
import { hungarian } from './rivals.js';
import { BASE, pairEmbeddings, type Variant } from './variants.js';

const IMPOSTOR_PAIRS = 4000;
const PAIRS_AT_ONCE = 128;

export class Judge {
  /** The hand of each graph. */
  readonly hands: number[];
  /** Every pair of graphs of one hand, then a sample of the others. */
  readonly pairs: NodePair[];
  private readonly graphs: GraphBatch;
  private readonly matchings: { pair: NodePair; truth: NodePair[] }[];

  constructor(set: ValidationSet) {
    const examples = set.flat();
    this.hands = set.flatMap((group, hand) => group.map(() => hand));
    this.graphs = batchGraphs(
      examples.map((example) => veinInput(example, example.graph)),
      BASE,
    );
    const all = examples.flatMap((_, a) => examples.slice(0, a).map((_other, b): NodePair => [a, b]));
    const genuine = all.filter((pair) => this.isGenuine(pair));
    const impostors = new Random('judge').shuffled(all.filter((pair) => !this.isGenuine(pair)));
    this.pairs = [...genuine, ...impostors.slice(0, IMPOSTOR_PAIRS)];
    this.matchings = genuine
      .filter(([a, b]) => a === b + 1)
      .map((pair) => ({ pair, truth: counterparts(examples[pair[0]].spots, examples[pair[1]].spots) }));
  }

  isGenuine([a, b]: NodePair): boolean {
    return this.hands[a] === this.hands[b];
  }

  /** The cosine of each of `pairs`. */
  similarities(variant: Variant, weights: Weights): number[] {
    if (variant.pairLoss === 'graphs') {
      return this.overPairs(variant, weights, this.pairs, (parameter, a, b) => {
        const [first, second] = pairEmbeddings(parameter, variant.spec, a, b);
        return [...tf.sum(tf.mul(first, second), 1).dataSync()];
      });
    }
    const rows = scoped(() => {
      const solo = encodeGraphs(lookUp(toTensors(weights)), variant.spec, this.graphs, variant.layers);
      return solo.embeddings.arraySync() as number[][];
    });
    const embeddings = rows.map((row) => Float32Array.from(row));
    return this.pairs.map(([a, b]) => cosine(embeddings[a], embeddings[b]));
  }

  nodeF1(variant: Variant, weights: Weights): { ilp: number; hungarian: number } {
    const { sizes } = this.graphs;
    const matched = this.matchings.map(({ pair }) => pair);
    const scores = this.overPairs(variant, weights, matched, (parameter, a, b, pairs) => {
      const counts = pairs.map(([i, j]): NodePair => [sizes[i], sizes[j]]);
      return readScores(crossMatch(parameter, variant.spec, a, b), counts);
    });
    const by = (assign: typeof matchNodes): number =>
      nodeF1(this.matchings.map(({ truth }, k) => ({ truth, found: assign(scores[k]) })));
    return { ilp: by(matchNodes), hungarian: by(hungarian) };
  }

  private overPairs<T>(
    { spec, layers }: Variant,
    weights: Weights,
    pairs: readonly NodePair[],
    work: (parameter: Parameter, a: Encoded, b: Encoded, pairs: readonly NodePair[]) => T[],
  ): T[] {
    return scoped(() => {
      const parameter = lookUp(toTensors(weights));
      const solo = encodeGraphs(parameter, spec, this.graphs, layers);
      return [...chunksOf(pairs, PAIRS_AT_ONCE)].flatMap((some) => {
        const [firsts, seconds] = [0, 1].map((end) => some.map((pair) => pair[end]));
        const select = (graphs: number[]): Encoded => selectGraphs(solo, this.graphs, graphs);
        return scoped(() => work(parameter, select(firsts), select(seconds), some));
      });
    });
  }
}
