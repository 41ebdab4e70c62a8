/** As many hands as a bench asks for, from a few hundred real ones. */
import { openVault, type GalleryPlace } from '../../db/open-vault.js';
import { PLACES } from '../../db/crypto/encrypted.js';
import { idRanges, insertRows } from '../../db/store.js';
import { updateState } from '../../db/vault.js';
import type { UncheckedItem } from '../../enroll/unchecked.js';
import type { Gallery } from '../../gallery/gallery.js';
import { sketchOf } from '../../src/engine/template-codec.js';
import type { Capture } from '../../src/engine/types.js';
import { Random } from '../../src/util/random.js';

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

/** Makes subjects who each have a copy of one original's sample and graph, and an embedding of their own. */
function copiesOf(originals: readonly Capture[]): (number: number) => UncheckedItem {
  const random = new Random('crowd');
  const draw = vectorsLike(
    originals.map(({ template }) => template.embedding),
    random,
  );
  return (number) => {
    const { template, ...stored } = random.pick(originals);
    return { subject: `crowd-${number}`, capture: { ...stored, template: { ...template, embedding: draw() } } };
  };
}

/** Lengthens a list of hands to `count`. */
export function crowdOf(hands: readonly UncheckedItem[], count: number): UncheckedItem[] {
  const copy = copiesOf(hands.map(({ capture }) => capture));
  return Array.from({ length: count }, (_, number) => hands[number] ?? copy(number));
}

/** Adds `count` copies, without holding them all in memory. */
export async function addCrowd(gallery: Gallery, originals: readonly Capture[], count: number): Promise<void> {
  const copy = copiesOf(originals);
  for (const [after, upTo] of idRanges(count, HANDS_PER_COMMIT)) {
    await gallery.addUnchecked(Array.from({ length: upTo - after }, (_, i) => copy(after + i)));
  }
}

/**
 * Adds hands that have only what a search reads of every hand: a vector and an encrypted sketch. They share the
 * originals' samples, which must be enrolled as `sampleIds`. Such a gallery is searched as any other, but fails `check`.
 */
export async function addSharingCrowd(
  place: GalleryPlace,
  originals: readonly Capture[],
  sampleIds: readonly number[],
  count: number,
): Promise<void> {
  const vault = await openVault(place);
  const { modelId } = originals[0].template;
  const random = new Random('crowd');
  // The transform is linear, so mixing after it gives the same.
  const draw = vectorsLike(
    originals.map(({ template }) => vault.keys.rotate(modelId, template.embedding)),
    random,
  );
  const shared = originals.map(({ template }, i) => ({ sampleId: sampleIds[i], sketch: sketchOf(template) }));
  try {
    for (const [after, upTo] of idRanges(count, HANDS_PER_COMMIT)) {
      await vault.change(async (tx, { hands, last_reference }) => {
        const ids = Array.from({ length: upTo - after }, (_, i) => last_reference + 1 + i);
        const rows = ids.map((id) => {
          const { sampleId, sketch } = random.pick(shared);
          const encrypted = vault.keys.encrypt(PLACES.sketch(id), sketch);
          return { id, sample_id: sampleId, model_id: modelId, samples: 1, of_hand: 1, sketch: encrypted };
        });
        await insertRows(tx, 'hand_references', rows);
        await tx.addVectors(ids.map((referenceId) => ({ referenceId, vector: draw() })));
        await updateState(tx, { hands: hands + ids.length, last_reference: last_reference + ids.length });
      });
    }
  } finally {
    await vault.store.close();
  }
}
