/** As many hands as a bench asks for, from a few hundred real ones. */
import { PLACES } from '../../db/crypto/encrypted.js';
import { indexVector } from '../../db/crypto/index-vector.js';
import { idRanges, type IndexedVector, insertRows } from '../../db/store.js';
import { updateState, type Vault } from '../../db/vault.js';
import { sketchOf } from '../../src/engine/template-codec.js';
import type { Capture } from '../../src/engine/types.js';
import { Random } from '../../research/random.js';

/** Enough for a nearly normal distribution. Near copies of one embedding would make the index's work too easy. */
const PARENTS = 32;

const HANDS_PER_COMMIT = 1000;

/** Draws unit vectors with the mean and covariance of these: the mean, plus some deviations with random signs. */
function vectorsLike(originals: readonly Float32Array[], random: Random): () => Float32Array {
  const centre = originals[0].map((_, i) => originals.reduce((sum, vector) => sum + vector[i], 0) / originals.length);
  const deviations = [1, -1].flatMap((sign) =>
    originals.map((vector) => vector.map((value, i) => (sign * (value - centre[i])) / Math.sqrt(PARENTS))),
  );
  return () => {
    const mixed = centre.slice();
    for (let parent = 0; parent < PARENTS; parent++) {
      const deviation = random.pick(deviations);
      for (let i = 0; i < mixed.length; i++) mixed[i] += deviation[i];
    }
    const length = Math.sqrt(mixed.reduce((sum, value) => sum + value * value, 0));
    return mixed.map((value) => value / length);
  };
}

/**
 * Adds hands that have only what a search reads of every hand: a vector of their own, and an encrypted sketch. They
 * share the samples of the originals, which must be all that is enrolled, as `sampleIds`. Such a gallery is searched
 * as any other and is quick to make, but fails `check`.
 */
export async function addCrowd(
  vault: Vault,
  originals: readonly Capture[],
  sampleIds: readonly number[],
  count: number,
): Promise<void> {
  const { keys, store } = vault;
  const random = new Random('crowd');
  const { modelId } = originals[0].template;
  const shared = originals.map(({ template }, i) => ({ sampleId: sampleIds[i], sketch: sketchOf(template) }));
  const { hands, last_reference: first, dimensions } = await vault.state();
  const batches = [...idRanges(first + count, HANDS_PER_COMMIT, first)].map(([after, upTo]) =>
    Array.from({ length: upTo - after }, (_, i) => after + 1 + i),
  );
  for (const ids of batches) {
    const rows = ids.map((id) => {
      const { sampleId, sketch } = random.pick(shared);
      const encrypted = keys.encrypt(PLACES.sketch(id), sketch);
      return { id, sample_id: sampleId, model_id: modelId, samples: 1, of_hand: 1, sketch: encrypted };
    });
    await store.write((tx) => insertRows(tx, 'hand_references', rows));
  }

  // The keyed transform is linear, so mixing after it gives the same as mixing before.
  const draw = vectorsLike(
    originals.map(({ template }) => indexVector(keys, template, dimensions as number)),
    random,
  );
  const enrolled = await store.vectors(store, 0, first);
  function* vectors(): Generator<IndexedVector[]> {
    yield enrolled;
    for (const ids of batches) yield ids.map((referenceId) => ({ referenceId, vector: draw() }));
  }
  await vault.change(async (tx) => {
    await tx.replaceVectors(dimensions as number, vectors());
    await updateState(tx, { hands: hands + count, last_reference: first + count });
  });
}
