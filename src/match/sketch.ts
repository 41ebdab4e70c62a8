/** The cheap stage of a search: each node takes its most similar node, and counts if the pairs agree rigidly. */
import type { VeinGraph } from '../graph/vein-graph.js';
import { InputError } from '../util/errors.js';

/** A graph's nodes in bytes: whole frame pixels, tangents in 256ths of a half turn, and the learned features. */
export interface Sketch {
  readonly x: Uint8Array;
  readonly y: Uint8Array;
  readonly tangent: Uint8Array;
  readonly features: Int8Array;
}

/** For each node of a sketch, the probe's most similar node and the cosine of their features. */
export interface NearestNodes {
  readonly node: readonly number[];
  readonly cosine: readonly number[];
}

const PLACE_BYTES = 3;
const TANGENT_STEP = Math.PI / 256;

export function packSketch({ x, y, tangent }: VeinGraph, features: Int8Array): Uint8Array {
  const bytes = new Uint8Array(PLACE_BYTES * x.length + features.length);
  bytes.set([...x, ...y, ...tangent.map((angle) => angle / TANGENT_STEP)].map(Math.round));
  bytes.set(features, PLACE_BYTES * x.length);
  return bytes;
}

export function unpackSketch(bytes: Uint8Array, width: number): Sketch {
  const nodes = bytes.length / (PLACE_BYTES + width);
  if (!(Number.isInteger(nodes) && nodes > 0)) throw new InputError('A sketch was made by another model.');
  const part = (k: number): Uint8Array => bytes.subarray(k * nodes, (k + 1) * nodes);
  const features = new Int8Array(bytes.buffer, bytes.byteOffset + PLACE_BYTES * nodes, nodes * width);
  return { x: part(0), y: part(1), tangent: part(2), features };
}

/** Each of this many best pairs fixes a shift and, by its tangents, two opposite turns. */
const PROPOSERS = 8;

/** Unrelated nodes reach this cosine, so a pair counts by its excess. */
const CHANCE_COSINE = 0.4;

/** A pair agrees if its tangents do, within about 25°, and it lands within these pixels plus this share of its distance. */
const TOLERANCE = { tangentSine: 0.42, pixels: 10, share: 0.2 };

export function rigidAgreement(probe: VeinGraph, sketch: Sketch, { node, cosine }: NearestNodes): number {
  const pairs: number[] = [];
  for (let j = 0; j < node.length; j++) if (cosine[j] > CHANCE_COSINE) pairs.push(j);
  pairs.sort((j, k) => cosine[k] - cosine[j]);
  const turns = pairs.map((j) => sketch.tangent[j] * TANGENT_STEP - probe.tangent[node[j]]);
  const [coss, sins] = [turns.map(Math.cos), turns.map(Math.sin)];
  let best = 0;
  for (let p = 0; p < Math.min(PROPOSERS, pairs.length); p++) {
    const lead = pairs[p];
    const cos = coss[p];
    const sin = sins[p];
    let straight = 0;
    let opposite = 0;
    for (let q = 0; q < pairs.length; q++) {
      if (Math.abs(sins[q] * cos - coss[q] * sin) > TOLERANCE.tangentSine) continue;
      const j = pairs[q];
      const ax = probe.x[node[j]] - probe.x[node[lead]];
      const ay = probe.y[node[j]] - probe.y[node[lead]];
      const bx = sketch.x[j] - sketch.x[lead];
      const by = sketch.y[j] - sketch.y[lead];
      const squares = ax * ax + ay * ay;
      // |b ∓ Ra|² = |a|² + |b|² ∓ 2 b·Ra.
      const slack = (TOLERANCE.pixels + TOLERANCE.share * Math.sqrt(squares)) ** 2 - squares - bx * bx - by * by;
      const overlap = 2 * (bx * (ax * cos - ay * sin) + by * (ax * sin + ay * cos));
      if (slack + overlap > 0) straight += cosine[j] - CHANCE_COSINE;
      if (slack - overlap > 0) opposite += cosine[j] - CHANCE_COSINE;
    }
    best = Math.max(best, straight, opposite);
  }
  return best;
}
