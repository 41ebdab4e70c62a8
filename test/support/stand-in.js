/**
 * A recogniser with no pixels, for testing the gallery's logic quickly and with chosen scores. An "image" is a few
 * numbers: one `hand` is one identity. Plain JavaScript, so that child processes can load it too.
 */
import { createHash } from 'node:crypto';

export const GENUINE = 120;
export const IMPOSTOR = 20;

/** `score` caps what this capture scores against its own hand; it also scores against the hand `alsoLike`. */
export const image = (hand, shot = 0, { score = GENUINE, alsoLike = -1 } = {}) =>
  Buffer.from(JSON.stringify({ marker: 'stand-in pixels', hand, shot, score, alsoLike }));

const noise = (length, key) => createHash('shake256', { outputLength: length }).update(key).digest();

function agreement([hand, score, alsoLike], [otherHand, otherScore]) {
  return hand === otherHand || alsoLike === otherHand
    ? Math.min(score, otherScore)
    : IMPOSTOR - ((hand + otherHand) % 7);
}

/** `bulk` is the size of a sample and of a template, as the real ones have about 12,000 bytes. */
export function standIn({ id = 'a1', embeddingSize = 32, bulk = 64 } = {}) {
  const restore = async (sample) => {
    const { hand, shot, score, alsoLike } = JSON.parse(Buffer.from(sample.subarray(0, -bulk)).toString());
    const [base, jitter] = [noise(embeddingSize, `${id} ${hand}`), noise(embeddingSize, `${id} ${hand} ${shot}`)];
    const direction = Float32Array.from(base, (value, i) => value - 127.5 + 0.2 * (jitter[i] - 127.5));
    const length = Math.hypot(...direction);
    const x = Float32Array.of(hand, score, alsoLike);
    return {
      modelId: id,
      quality: 80.5,
      fineness: 1,
      placement: { x: 0, y: 0, scale: 1 },
      embedding: direction.map((value) => value / length),
      graph: { x, y: x, tangent: x, edges: Uint8Array.of(0, 1) },
      features: new Int8Array(3),
      pooled: new Float32Array(1),
      veins: Int8Array.from(noise(bulk, `veins ${hand} ${shot}`)),
    };
  };
  const capture = async (bytes) => {
    const sample = Buffer.concat([bytes, noise(bulk, bytes)]);
    return { sample, template: await restore(sample), fingerprint: createHash('sha256').update(bytes).digest('hex') };
  };
  return {
    model: { name: `stand-in-${id}`, id, embeddingSize, measuredUpTo: 50, trainedOn: { pixels: [], names: [] } },
    threads: 2,
    capture,
    extract: capture,
    restore,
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
