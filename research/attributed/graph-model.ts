/** The encoders and the node matcher for any attributed graphs. */
import { z } from 'zod';
import { callback, checked } from '../../src/util/arguments.js';
import { InputError, messageOf } from '../../src/util/errors.js';
import { readLimited } from '../../src/util/files.js';
import { matchNodes, type NodePair, type NodeScores } from '../../src/match/assignment.js';
import { BACKEND_CHOICES, type BackendChoice } from '../training/backend-names.js';
import { batchGraphs } from '../../src/network/batch.js';
import { type EncodedGraph, Network } from '../../src/network/network.js';
import { initialWeights } from '../training/initial-weights.js';
import { encodeGraphs } from '../../src/network/encoder.js';
import { type NetworkSpec, networkSpec } from '../../src/network/spec.js';
import { useTrainingBackend } from '../training/backends.js';
import { MAX_WEIGHT_FILE_BYTES, parseWeightFile } from '../../src/network/weight-file.js';
import { writeWeightFile } from '../training/saving.js';
import type { Weights } from '../../src/network/weights.js';
import { shortText } from '../datasets/types.js';
import type { TrainingBatch } from '../training/batches.js';
import { objective } from '../training/objective.js';
import { descend, startTraining } from '../training/optimiser.js';
import { type AttributedGraph, nodePair, toInput } from './graph.js';

const description = z.object({ graphFormat: z.literal(1), network: networkSpec, inputs: z.int().min(1) });

const loadOptions = z.strictObject({ backend: z.enum(BACKEND_CHOICES).optional() });
const createOptions = loadOptions.extend({ seed: z.int().default(1) });

/** Two graphs of one thing. */
const graphPair = z.strictObject({
  a: z.custom<AttributedGraph>(),
  b: z.custom<AttributedGraph>(),
  /** Pairs with different labels are pushed apart. With none in a batch, only the node matcher is trained. */
  label: z.union([z.string(), z.number().transform(String)], 'expected a string').optional(),
  /** The true [node of a, node of b]; it trains the node matcher. */
  pairs: z.array(nodePair.readonly()).readonly().optional(),
});

export type GraphPair = z.input<typeof graphPair>;

/** The settings that trained the vein model. */
const TRAINING = {
  learningRate: 0.003,
  weightDecay: 0.05,
  margin: 1.4,
  negatives: 3,
  negativeWeight: 1.5,
  nodeLossWeight: 1,
};

const trainOptions = z.strictObject({
  steps: z.int().min(1),
  batch: callback<(step: number) => readonly GraphPair[]>(),
  learningRate: z.number().positive().optional(),
});

export type GraphTraining = z.output<typeof trainOptions>;

export class GraphModel {
  private network: Network;

  private constructor(
    readonly spec: NetworkSpec,
    readonly inputs: number,
    private weights: Weights,
  ) {
    this.network = new Network(spec, weights);
  }

  /** An untrained model for graphs with `inputs` features a node. */
  static async create(
    spec: NetworkSpec,
    inputs: number,
    options: { seed?: number; backend?: BackendChoice } = {},
  ): Promise<GraphModel> {
    checked('The arguments of GraphModel.create', description, { graphFormat: 1, network: spec, inputs });
    const { backend, seed } = checked('The options of GraphModel.create', createOptions, options);
    await useTrainingBackend(backend);
    const example = toInput({ features: [Array<number>(inputs).fill(0)], edges: [] }, inputs);
    return new GraphModel(spec, inputs, initialWeights(spec, example, seed));
  }

  static async load(file: string, options: { backend?: BackendChoice } = {}): Promise<GraphModel> {
    const { backend } = checked('The options of GraphModel.load', loadOptions, options);
    const bytes = await readLimited(checked('The file', shortText, file), MAX_WEIGHT_FILE_BYTES);
    await useTrainingBackend(backend);
    try {
      const stored = parseWeightFile(bytes);
      const described = description.safeParse(stored.description);
      if (!described.success) throw new Error('it does not describe a graph model');
      return new GraphModel(described.data.network, described.data.inputs, stored.weights);
    } catch (error) {
      throw new InputError(`${file}: cannot read the model: ${messageOf(error)}`, { cause: error });
    }
  }

  async save(file: string): Promise<void> {
    const described = { graphFormat: 1, network: this.spec, inputs: this.inputs };
    await writeWeightFile(checked('The file', shortText, file), described, this.weights);
  }

  /** A unit vector, whatever the order of the nodes. */
  embed(graph: AttributedGraph): Float32Array {
    return this.encode(graph).embedding;
  }

  nodeScores(a: AttributedGraph, b: AttributedGraph): NodeScores {
    return this.network.nodeScores(this.encode(a), this.encode(b));
  }

  /** As [node of a, node of b]. Nodes with no counterpart are left out. */
  match(a: AttributedGraph, b: AttributedGraph): NodePair[] {
    return matchNodes(this.nodeScores(a, b));
  }

  /** Returns the loss of each step. */
  train(options: GraphTraining): number[] {
    const { steps, batch, learningRate } = checked('The options of train', trainOptions, options);
    const schedule = { ...TRAINING, steps, learningRate: learningRate ?? TRAINING.learningRate };
    const state = startTraining(this.weights);
    const plan = { network: this.spec, training: TRAINING };
    const losses = Array.from({ length: steps }, (_, step) => {
      const examples = checked('The batch', z.array(graphPair), batch(step));
      if (!examples.some(({ label, pairs }) => label !== undefined || pairs !== undefined)) {
        throw new InputError('A batch needs labels or node pairs.');
      }
      const ready = this.batchOf(examples);
      return descend(state, schedule, (parameter) =>
        objective(parameter, plan, ready, encodeGraphs(parameter, this.spec, ready.graphs)),
      );
    });
    this.dispose();
    this.network = new Network(this.spec, (this.weights = state.weights));
    return losses;
  }

  dispose(): void {
    this.network.dispose();
  }

  private encode(graph: AttributedGraph): EncodedGraph {
    const input = toInput(graph, this.inputs);
    return { graph: input, ...this.network.encode(input) };
  }

  private batchOf(examples: readonly z.output<typeof graphPair>[]): TrainingBatch {
    const graphs = [...examples.map(({ a }) => a), ...examples.map(({ b }) => b)].map((graph) =>
      toInput(graph, this.inputs),
    );
    const pairs = examples.flatMap(({ a, b, pairs: known }, k) => {
      if (!known) return [];
      const stray = known.find(([row, column]) => !(row in a.features && column in b.features));
      if (stray) throw new InputError(`The pair [${stray.join(', ')}] does not join nodes of its two graphs.`);
      return { graphs: [k, examples.length + k], sizes: [a.features.length, b.features.length], pairs: known } as const;
    });
    return { graphs: batchGraphs(graphs, this.spec), sources: examples.map(({ label }) => [label ?? '']), pairs };
  }
}
