/**
 * A recogniser with no pixels, for testing the gallery's logic quickly and with chosen scores. An "image" is a few
 * numbers: one `hand` is one identity. Plain JavaScript, so that child processes can load it too.
 */
import { createHash } from 'node:crypto';

export const GENUINE = 120;
export const IMPOSTOR = 20;

/**
 * `score` caps what this capture scores against its own hand; it also scores against the hand `alsoLike`. Its
 * embedding lies near that of the hand `near`. Two captures of any hands score the lesser of their `pattern`s.
 */
export const image = (
  hand,
  shot = 0,
  { score = GENUINE, alsoLike = -1, quality = 80.5, near = hand, pattern = 0 } = {},
) => Buffer.from(JSON.stringify({ marker: 'stand-in pixels', hand, shot, score, alsoLike, quality, near, pattern }));

const noise = (length, key) => createHash('shake256', { outputLength: length }).update(key).digest();

function agreement([hand, score, alsoLike, pattern], [otherHand, otherScore, , otherPattern]) {
  return hand === otherHand || alsoLike === otherHand
    ? Math.min(score, otherScore)
    : Math.max(IMPOSTOR - ((hand + otherHand) % 7), Math.min(pattern, otherPattern));
}

function unit(direction) {
  const length = Math.hypot(...direction);
  return direction.map((value) => value / length);
}

/** The numbers that are compared, as a template's graph and as its features, with which a sketch ends. */
function identity(hand, score, alsoLike, pattern = 0) {
  const x = Float32Array.of(hand, score, alsoLike, pattern);
  return { graph: { x, y: x, tangent: x, edges: Uint8Array.of(0, 1) }, features: new Int8Array(x.slice().buffer) };
}

/** `bulk` is the size of a sample and of a template, as the real ones have about 12,000 bytes. */
export function standIn({ id = 'a1', embeddingSize = 32, bulk = 64 } = {}) {
  const restore = async (sample) => {
    const { hand, shot, score, alsoLike, quality, near, pattern } = JSON.parse(
      Buffer.from(sample.subarray(0, -bulk)).toString(),
    );
    const [base, jitter] = [noise(embeddingSize, `${id} ${near}`), noise(embeddingSize, `${id} ${hand} ${shot}`)];
    return {
      modelId: id,
      quality,
      descriptors: new Int8Array(0),
      traits: [],
      coarse: new Int8Array(0),
      placement: { x: 0, y: 0, scale: 1 },
      embedding: unit(Float32Array.from(base, (value, i) => value - 127.5 + 0.2 * (jitter[i] - 127.5))),
      ...identity(hand, score, alsoLike, pattern),
      pooled: new Float32Array(1),
      veins: Int8Array.from(noise(bulk, `veins ${hand} ${shot}`)),
    };
  };
  const capture = async (presentation) => {
    const [bytes, ...others] = [presentation].flat();
    const sample = Buffer.concat([bytes, noise(bulk, bytes)]);
    const fingerprint = createHash('sha256').update(bytes).digest('hex');
    return { sample, template: await restore(sample), fingerprint, frames: { given: 1 + others.length, used: 1 } };
  };
  const trainedOn = { pixels: [], names: [] };
  return {
    model: {
      name: `stand-in-${id}`,
      id,
      calibrationId: 'c1',
      recalibrated: false,
      embeddingSize,
      measuredUpTo: 50,
      trainedOn,
      calibratedOn: trainedOn,
    },
    // As with the shipped model, the level of usual impostors is a raw score of 1, and the threshold about twice that.
    scale: { knots: [[0, 0], [1, IMPOSTOR], [2, 50]] }, // prettier-ignore
    threads: 2,
    capture,
    extract: capture,
    restore,
    /** A fused template is as good as the best of its parts. */
    async fuse(templates) {
      const [first] = templates;
      const sum = first.embedding.map((_, i) => templates.reduce((total, { embedding }) => total + embedding[i], 0));
      const score = Math.max(...templates.map(({ graph }) => graph.x[1]));
      return { ...first, embedding: unit(sum), ...identity(first.graph.x[0], score, -1) };
    },
    async rank(probe, sketches) {
      const numbersOf = (sketch) => new Float32Array(Uint8Array.from(sketch.subarray(-probe.features.length)).buffer);
      return sketches.map((sketch) => agreement(probe.graph.x, numbersOf(sketch)));
    },
    async compare(probe, references) {
      if ([probe, ...references].some(({ modelId }) => modelId !== id)) throw new Error('Compared across models.');
      return references.map((reference) => {
        const score = agreement(probe.graph.x, reference.graph.x);
        return { score, fmr: 10 ** (-score / 10), evidence: score, pairs: [[0, 0]], rotation: 0 };
      });
    },
    async close() {},
  };
}
