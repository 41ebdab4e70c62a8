/** A network with fixed weights, from plain arrays to plain arrays. A back end must be in use. */
import type { NodeScores } from '../match/assignment.js';
import type { NearestNodes } from '../match/sketch.js';
import { batchGraphs, type GraphInput, type GraphShape, markNeighbours } from './batch.js';
import { makeMasks } from './masks.js';
import { crossMatch, readScores } from './cross-matcher.js';
import { type Encoded, encodeGraphs } from './encoder.js';
import type { NetworkSpec } from './spec.js';
import { scoped, type Tensor, tf } from './tf.js';
import { lookUp, type Parameter, toTensors, type Weights } from './weights.js';

/** Node features are kept as bytes, with this many steps to their root mean square. */
const FEATURE_STEPS = 28;

/** Keeps a product's operands and result in the processor's cache. */
const GRAPHS_PER_PRODUCT = 16;

function rowMaxima(values: ArrayLike<number>, columns: number): NearestNodes {
  const rows = values.length / columns;
  const [node, cosine]: number[][] = [[], []];
  for (let row = 0, at = 0; row < rows; row++) {
    let best = 0;
    let most = -Infinity;
    for (let column = 0; column < columns; column++, at++) {
      if (values[at] <= most) continue;
      most = values[at];
      best = column;
    }
    node.push(best);
    cosine.push(most);
  }
  return { node, cosine };
}

export interface EncodedGraph {
  readonly graph: GraphShape;
  readonly embedding: Float32Array;
  readonly features: Int8Array;
  readonly pooled: Float32Array;
}

export class Network {
  private readonly tensors: Map<string, Tensor>;
  private readonly parameter: Parameter;

  constructor(
    readonly spec: NetworkSpec,
    weights: Weights,
  ) {
    this.tensors = toTensors(weights);
    this.parameter = lookUp(this.tensors);
  }

  encode(input: GraphInput): Omit<EncodedGraph, 'graph'> {
    return scoped(() => {
      const { embeddings, nodes, pooled } = encodeGraphs(this.parameter, this.spec, batchGraphs([input], this.spec));
      const steps = tf.clipByValue(tf.round(tf.mul(nodes, FEATURE_STEPS)), -127, 127);
      return {
        embedding: new Float32Array(embeddings.dataSync()),
        features: new Int8Array(steps.dataSync()),
        pooled: new Float32Array(pooled.dataSync()),
      };
    });
  }

  nodeScores(a: EncodedGraph, b: EncodedGraph): NodeScores {
    return scoped(() => {
      const soft = crossMatch(this.parameter, this.spec, this.load(a), this.load(b));
      return readScores(soft, [[a.graph.x.length, b.graph.x.length]])[0];
    });
  }

  /** For each node of each of the other graphs, the most similar node of one graph. One product serves many graphs. */
  nearestNodes(own: Int8Array, others: readonly Int8Array[]): NearestNodes[] {
    const { width } = this.spec.pair;
    const nodes = own.length / width;
    const toCosine = 1 / (width * FEATURE_STEPS ** 2);
    return scoped(() => {
      const columns = tf.mul(tf.transpose(tf.tensor(new Float32Array(own), [nodes, width])), toCosine);
      const found: NearestNodes[] = [];
      for (let first = 0; first < others.length; first += GRAPHS_PER_PRODUCT) {
        const part = others.slice(first, first + GRAPHS_PER_PRODUCT);
        const rows = new Float32Array(part.reduce((sum, { length }) => sum + length, 0));
        part.reduce((start, features) => (rows.set(features, start), start + features.length), 0);
        const cosines = scoped(() => tf.matMul(tf.tensor(rows, [rows.length / width, width]), columns).dataSync());
        let start = 0;
        for (const { length } of part)
          found.push(rowMaxima(cosines.subarray(start, (start += (length / width) * nodes)), nodes));
      }
      return found;
    });
  }

  dispose(): void {
    for (const tensor of this.tensors.values()) tensor.dispose();
  }

  private load({ graph, features, pooled }: EncodedGraph): Encoded {
    const nodes = graph.x.length;
    const values = new Float32Array(features.length);
    for (let i = 0; i < values.length; i++) values[i] = features[i] / FEATURE_STEPS;
    return {
      nodes: tf.tensor(values, [1, nodes, this.spec.pair.width]),
      pooled: tf.tensor(pooled, [1, 1, this.spec.width]),
      masks: makeMasks([nodes], nodes, markNeighbours(graph, this.spec.reach, nodes, new Float32Array(nodes * nodes))),
    };
  }
}
